// A user's kernel, whole: it keeps the bytes that lie in a range and drops the rest. Copy this file
// to hls/user/ to start your own. examples/byte_filter.py calls it.
//
//   parameters  word[0] and word[1]: the lowest and the highest byte to keep
//   status      kBadParams, with no output, unless lowest <= highest <= 255; the value is the
//               number of bytes kept
#pragma once

#include <cstdint>

#include "hls/common/kernel.hpp"

namespace omniflash {
namespace kernels {

// The build finds the struct by the file's name: byte_filter.hpp holds ByteFilter.
struct ByteFilter {
  // Users' ids run from 16 to 31.
  static constexpr unsigned kId = 24;
  // What the model charges for each beat of input. The loop below takes a byte a clock.
  static constexpr unsigned kCyclesPerBeat = kBeatBytes;

  void run(KernelPorts& ports) {
    const KernelParams params = ports.params.read();
    const std::uint32_t lowest = params.word[0];
    const std::uint32_t highest = params.word[1];
    const bool valid = lowest <= highest && highest <= 0xFF;

    Beat out{{}, keep_first(kBeatBytes), false};
    std::uint32_t kept = 0;
    // Even a refused message is read to its end, so that the next one starts in the right place.
    for (bool last = false; !last;) {
      const Beat in = ports.in.read();
      last = in.last;
      for (unsigned index = 0; index < kBeatBytes; ++index) {
#pragma HLS PIPELINE II = 1
        const std::uint8_t byte = in.data[index];
        if (valid && (in.keep >> index & 1) != 0 && lowest <= byte && byte <= highest) {
          out.data[kept % kBeatBytes] = byte;
          if (++kept % kBeatBytes == 0) ports.out.write(out);
        }
      }
    }
    out.keep = keep_first(kept % kBeatBytes);
    out.last = true;
    ports.out.write(out);
    ports.status.write({valid ? KernelCode::kOk : KernelCode::kBadParams, kept});
  }
};

}  // namespace kernels
}  // namespace omniflash
