// The size of a message that comes in pieces.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "sim/model/kernels/harness.hpp"

namespace omniflash::sim {

// An empty message is still one beat.
inline std::uint64_t message_beats(std::span<const Bytes> pieces) {
  std::uint64_t bytes = 0;
  for (const Bytes piece : pieces) bytes += piece.size();
  return std::max<std::uint64_t>(1, (bytes + kBeatBytes - 1) / kBeatBytes);
}

}  // namespace omniflash::sim
