// Owns a range of zeroed address space that takes memory only where it is written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace omniflash::sim {

class Mapping {
 public:
  explicit Mapping(std::uint64_t bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::span<std::byte> bytes() const { return {data_, size_}; }

  template <typename T>
  T* at(std::uint64_t offset = 0) const {
    return reinterpret_cast<T*>(data_ + offset);
  }

  // A hint that most of the range is about to be written.
  void expect_dense(std::uint64_t offset, std::uint64_t bytes) const;

 private:
  std::byte* data_ = nullptr;
  std::size_t size_;
};

}  // namespace omniflash::sim
