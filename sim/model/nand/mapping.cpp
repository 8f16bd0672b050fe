#include "sim/model/nand/mapping.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <cerrno>
#include <cstring>

#include "driver/base/error.hpp"

namespace omniflash::sim {

Mapping::Mapping(std::uint64_t bytes) : size_(bytes) {
  if (bytes == 0) return;
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) {
    throw Error(
        fmt::format("cannot reserve {} MiB of address space for the simulated card ({}); "
                    "raise `ulimit -v`, or use a smaller profile",
                    bytes >> 20U, std::strerror(errno)));
  }
  data_ = static_cast<std::byte*>(data);
  // Where huge pages are the default, one store into a sparse table would take 2 MiB.
  madvise(data, bytes, MADV_NOHUGEPAGE);
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, size_);
}

void Mapping::expect_dense(std::uint64_t offset, std::uint64_t bytes) const {
  madvise(data_ + offset, bytes, MADV_HUGEPAGE);
}

}  // namespace omniflash::sim
