// What the LZ4 decompressor's twin takes for one block. That depends on every sequence, so this
// walks the block and follows the twin's rules for time, though it moves no data.
#pragma once

#include <cstdint>
#include <span>

#include "sim/model/kernels/harness.hpp"

namespace omniflash::sim {

std::uint64_t lz4_decompress_cycles(const KernelParams& params, std::span<const Bytes> input,
                                    const KernelResult& result);

}  // namespace omniflash::sim
