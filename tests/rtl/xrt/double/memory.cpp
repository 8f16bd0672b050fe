#include "tests/rtl/xrt/double/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "tests/rtl/xrt/double/bench.hpp"

namespace omniflash::xrt_double {
namespace {

// Stores through a peer-to-peer window cannot be seen, so a new buffer gets these marks to lose.
constexpr std::uint64_t kMark = 0x0DD5'EC0C'A5A5'5A5A;
constexpr std::uint64_t kMarkEveryBytes = 64U << 10U;

constexpr const char* kEccRule = "ECC error: card memory is read before it has been written";

}  // namespace

void require(bool condition, const char* rule) {
  if (!condition) throw std::runtime_error(rule);
}

Memory::Memory(std::span<std::byte> bytes) : bytes_(bytes), written_pages_(kBytes / kPageBytes) {
  require(mmap(bytes.data(), kBytes, PROT_READ | PROT_WRITE,
               MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED,
          "cannot map the bank");
}

std::byte* Memory::at(std::uint64_t address) const {
  require(address - kAddress < kBytes, "a bus address lies outside the bank");
  return &bytes_[address - kAddress];
}

std::uint64_t Memory::allocate(std::uint64_t bytes, bool peer_to_peer) {
  const std::uint64_t address =
      buffers_.empty() ? kAddress : buffers_.rbegin()->first + buffers_.rbegin()->second.bytes;
  bytes = pages_for(bytes) * kPageBytes;
  require(bytes <= kAddress + kBytes - address, "std::bad_alloc");
  buffers_[address] = {bytes, peer_to_peer};
  std::fill_n(written_pages_.begin() + static_cast<long>((address - kAddress) / kPageBytes),
              bytes / kPageBytes, peer_to_peer);
  for (std::uint64_t offset = 0; peer_to_peer && offset < bytes; offset += kMarkEveryBytes) {
    std::memcpy(at(address + offset), &kMark, sizeof kMark);
  }
  ++bench().buffers;
  return address;
}

void Memory::release(std::uint64_t address) {
  bench().buffers -= static_cast<int>(buffers_.erase(address));
}

void Memory::release_all() {
  while (!buffers_.empty()) release(buffers_.begin()->first);
}

void Memory::note_written(std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t end = (address - kAddress + bytes) / kPageBytes;
  for (std::uint64_t page = pages_for(address - kAddress); page < end; ++page) {
    written_pages_[page] = true;
  }
}

void Memory::require_written(std::uint64_t address, std::uint64_t bytes) const {
  const std::uint64_t end = pages_for(address - kAddress + bytes);
  for (std::uint64_t page = (address - kAddress) / kPageBytes; page < end; ++page) {
    require(written_pages_[page], kEccRule);
  }
}

void Memory::require_all_written() const {
  for (const auto& [address, buffer] : buffers_) {
    require_written(address, buffer.bytes);
    for (std::uint64_t offset = 0; buffer.peer_to_peer && offset < buffer.bytes;
         offset += kMarkEveryBytes) {
      require(std::memcmp(at(address + offset), &kMark, sizeof kMark) != 0, kEccRule);
    }
  }
}

void Memory::store(std::uint64_t address, std::span<const std::byte> data) const {
  static const std::array<std::byte, kPageBytes> kZeros{};
  std::size_t zeros = 0;
  while (address % kPageBytes == 0 && data.size() - zeros >= kPageBytes &&
         std::memcmp(&data[zeros], kZeros.data(), kPageBytes) == 0) {
    zeros += kPageBytes;
  }
  require(zeros == 0 || madvise(at(address), zeros, MADV_REMOVE) == 0, "cannot clear the bank");
  std::ranges::copy(data.subspan(zeros), at(address) + zeros);
}

}  // namespace omniflash::xrt_double
