// What the model charges for one message through the LZ4 compressor: the clocks that the twin takes
// for that message alone, from its first beat in to its last beat out.
#pragma once

#include <cstdint>
#include <span>

#include "sim/model/kernels/harness.hpp"

namespace omniflash::sim {

// `result` must be the compressor's own, since the charge follows the block's sequences.
std::uint64_t lz4_compress_cycles(const KernelParams& params, std::span<const Bytes> input,
                                  const KernelResult& result);

}  // namespace omniflash::sim
