// LZ4 blocks on the host, by liblz4, and the checksum that LZ4 frames use. The functions may be
// called from any thread.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "driver/abi/lz4.hpp"

struct XXH32_state_s;

namespace omniflash::lz4 {

using Bytes = std::span<const std::byte>;
using MutableBytes = std::span<std::byte>;

// Returns the length of the block, or 0 if it does not fit. lz4_compress_bound() bytes always do.
std::size_t compress_block(Bytes content, MutableBytes block);

// Returns the length of the content, or nothing if the block is corrupt or does not fit. Matches
// may reach back into `history`, the bytes that came before the block.
std::optional<std::size_t> decompress_block(Bytes block, MutableBytes content, Bytes history = {});

// XXH32 with seed 0.
std::uint32_t checksum(Bytes bytes);

// The same, of bytes that come in pieces.
class Checksum {
 public:
  Checksum();
  void add(Bytes bytes);
  std::uint32_t value() const;

  // The card's kernel can take some of the pieces. It is given these two, and then the piece.
  std::array<std::uint32_t, 4> accumulators() const;
  Bytes left_over() const;
  // Goes on from the kernel's output for `bytes` more. False if that has the wrong length.
  bool resume(Bytes output, std::uint64_t bytes);

 private:
  struct Free {
    void operator()(XXH32_state_s* state) const;
  };
  std::unique_ptr<XXH32_state_s, Free> state_;
};

}  // namespace omniflash::lz4
