// Compresses a message of 0 to 65,536 bytes into one independent LZ4 block, which depends on that
// message alone. The status value is the block's length. A longer message gives kBadParams, with
// the value 0 and the block of its first 65,536 bytes. docs/reference/lz4-compress.md describes the
// design.
#pragma once

#include "hls/common/kernel.hpp"
#include "hls/kernels/lz4_compress/finder.hpp"
#include "hls/kernels/lz4_compress/window.hpp"

namespace omniflash {
namespace kernels {

struct Lz4Compress {
  void run(KernelPorts& ports);

 private:
  // Returns whether the whole message fitted.
  bool load(BeatStream& in);

  lz4c::Message message_;
  lz4c::Finder finder_;
};

}  // namespace kernels
}  // namespace omniflash
