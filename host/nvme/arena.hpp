// Memory for the data of commands in flight: one block, so that RDMA registers it once.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include "host/nvme/protocol.hpp"

namespace omniflash::nvme {

// A large block takes memory only where it is written.
class ZeroedMemory {
 public:
  explicit ZeroedMemory(std::size_t bytes)
      : data_(static_cast<std::byte*>(std::calloc(bytes, 1)), std::free), bytes_(bytes) {
    if (!data_) throw std::bad_alloc();
  }

  Buffer bytes() const { return {data_.get(), bytes_}; }

 private:
  std::unique_ptr<std::byte, void (*)(void*)> data_;
  std::size_t bytes_;
};

// For one thread at a time.
class Arena {
 public:
  explicit Arena(std::size_t bytes) : memory_(bytes), taken_(bytes / kPageBytes) {}

  Buffer all() const { return memory_.bytes(); }

  // Empty if there is no room now.
  Buffer take(std::size_t bytes) {
    const auto first = std::search_n(taken_.begin(), taken_.end(), pages_for(bytes), 0);
    if (first == taken_.end()) return {};
    std::fill_n(first, pages_for(bytes), 1);
    return all().subspan((first - taken_.begin()) * kPageBytes, bytes);
  }

  void give_back(Buffer buffer) {
    if (buffer.empty()) return;
    const auto first = taken_.begin() + (buffer.data() - all().data()) / kPageBytes;
    std::fill_n(first, pages_for(buffer.size()), 0);
  }

 private:
  ZeroedMemory memory_;
  std::vector<std::uint8_t> taken_;
};

}  // namespace omniflash::nvme
