// Host memory on a page boundary, as O_DIRECT needs. It is not cleared.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

#include "driver/abi/units.hpp"

namespace omniflash {

class HostPages {
 public:
  explicit HostPages(std::size_t pages) {
    constexpr std::size_t kHugePageBytes = 2U << 20U;
    if (pages == 0) return;
    const std::size_t bytes = pages * kPageBytes;
    const bool huge = bytes >= 4 * kHugePageBytes;
    void* memory = nullptr;
    if (posix_memalign(&memory, huge ? kHugePageBytes : kPageBytes, bytes) != 0) {
      throw std::bad_alloc();
    }
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);  // random hits would miss the TLB otherwise
    data_.reset(static_cast<std::byte*>(memory));
  }

  std::byte* data() const { return data_.get(); }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };
  std::unique_ptr<std::byte, Free> data_;
};

}  // namespace omniflash
