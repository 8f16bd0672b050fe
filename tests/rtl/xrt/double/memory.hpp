// The double's memory bank, with ECC: what has not been written must not be read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace omniflash::xrt_double {

// Throws std::runtime_error with the rule, unless it holds.
void require(bool condition, const char* rule);

// Addresses are bus addresses. The bytes are shared with child processes, and all else is not.
class Memory {
 public:
  // Not zero, so that a card address cannot pass for a bus address.
  static constexpr std::uint64_t kAddress = std::uint64_t{0x40} << 32U;
  static constexpr std::uint64_t kBytes = std::uint64_t{8} << 30U;  // a U50's
  // Its banks come first in an xclbin's topology, and a buffer must ask for their group.
  static constexpr int kGroup = 3;

  explicit Memory(std::span<std::byte> bytes);

  std::byte* at(std::uint64_t address) const;
  // The first buffer is the one that the design's ports must be pointed at. XRT may give out any
  // part of the bank, so each starts unwritten.
  std::uint64_t allocate(std::uint64_t bytes, bool peer_to_peer);
  void release(std::uint64_t address);
  void release_all();

  void note_written(std::uint64_t address, std::uint64_t bytes);
  void require_written(std::uint64_t address, std::uint64_t bytes) const;
  // Stricter than a card, where it matters only what the design goes on to read.
  void require_all_written() const;

  // The DMA itself. Pages of zeros take no memory.
  void store(std::uint64_t address, std::span<const std::byte> data) const;

 private:
  struct Buffer {
    std::uint64_t bytes;
    bool peer_to_peer;
  };

  std::span<std::byte> bytes_;
  std::map<std::uint64_t, Buffer> buffers_;
  std::vector<bool> written_pages_;
};

}  // namespace omniflash::xrt_double
