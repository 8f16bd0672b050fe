// On-chip RAM, a record wide, that counts its accesses. A record stays in registers for as long as
// the function that took it runs.
#pragma once

#include "hls/common/count.hpp"

#ifndef __SYNTHESIS__
#include <cstdlib>
#include <memory>
#include <new>
#endif

namespace omniflash {

// Block RAM.
template <typename T, std::uint32_t Depth>
class Ram {
 public:
  Ram() {
#pragma HLS AGGREGATE variable = items_ compact = bit
#pragma HLS BIND_STORAGE variable = items_ type = ram_s2p impl = bram
  }

  const T& operator[](std::uint32_t index) const {
    count_clocks(1);
    return items_[index];
  }
  // The whole record is about to be replaced.
  T& replace(std::uint32_t index) {
    count_clocks(1);
    return items_[index];
  }
  // Reads a record, and writes it back.
  T& edit(std::uint32_t index) {
    count_clocks(2);
    return items_[index];
  }

 private:
  T items_[Depth] = {};
};

// UltraRAM, for what grows with the profile. It starts as zeros. A card has Depth records, and a
// simulator as many as `fit` asks for, so that it can run profiles that no card holds.
template <typename T, std::uint32_t Depth>
class LargeRam {
 public:
  const T& operator[](std::uint32_t index) const {
    count_clocks(1);
    return items_[index];
  }
  T& replace(std::uint32_t index) {
    count_clocks(1);
    return items_[index];
  }
  T& edit(std::uint32_t index) {
    count_clocks(2);
    return items_[index];
  }

#ifdef __SYNTHESIS__
  LargeRam() {
#pragma HLS AGGREGATE variable = items_ compact = bit
#pragma HLS BIND_STORAGE variable = items_ type = ram_s2p impl = uram
  }

  // The host refuses a profile that needs more than there is.
  void fit(std::uint32_t /*records*/) {}

 private:
  T items_[Depth] = {};
#else
  // Only the pages that are used take the host's memory.
  void fit(std::uint32_t records) {
    items_.reset(static_cast<T*>(std::calloc(records + std::size_t{1}, sizeof(T))));
    if (!items_) throw std::bad_alloc();
  }

 private:
  struct Free {
    void operator()(T* items) const { std::free(items); }
  };

  std::unique_ptr<T[], Free> items_;
#endif
};

}  // namespace omniflash
