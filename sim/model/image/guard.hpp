// Notices a stray write to the controller's tables, as Kumar et al. do in WAFL (FAST '17). Each
// line has a checksum that only the controller's own writes keep up, and that is checked before the
// line is read or changed. So nothing that is made from a damaged line reaches the image.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "driver/abi/memory.hpp"
#include "sim/model/nand/mapping.hpp"

namespace omniflash::sim::image {

class Guard {
 public:
  // `tables` holds zeros.
  explicit Guard(std::span<const std::byte> tables)
      : tables_(tables), sums_(tables.size() / kLineBytes * sizeof(std::uint32_t)) {}

  bool is_intact(std::uint64_t line) const { return sums_.at<std::uint32_t>()[line] == sum(line); }
  void accept(std::uint64_t line) { sums_.at<std::uint32_t>()[line] = sum(line); }

 private:
  // Zero for a line of zeros, so that the sums take memory only where the tables do.
  std::uint32_t sum(std::uint64_t line) const {
    constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
    std::uint64_t total = 0;
    std::uint64_t weight = kOdd;
#pragma GCC unroll 8
    for (std::size_t at = 0; at < kLineBytes; at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, &tables_[line * kLineBytes + at], sizeof word);
      total += (word ^ word >> 32U) * (weight *= kOdd);
    }
    return static_cast<std::uint32_t>(total >> 32U ^ total);
  }

  std::span<const std::byte> tables_;
  Mapping sums_;
};

}  // namespace omniflash::sim::image
