#include "hls/kernels/xxh32/xxh32.hpp"

namespace omniflash {
namespace kernels {
namespace {

std::uint32_t word_at(const Beat& beat, unsigned at) {
#pragma HLS INLINE
  return std::uint32_t{beat.data[at]} | std::uint32_t{beat.data[at + 1]} << 8U |
         std::uint32_t{beat.data[at + 2]} << 16U | std::uint32_t{beat.data[at + 3]} << 24U;
}

}  // namespace

void Xxh32::run(KernelPorts& ports) {
  KernelParams accumulators = ports.params.read();
  Beat beat{};
  unsigned done = 0;
  while (!beat.last) {
#pragma HLS LOOP_TRIPCOUNT avg = 1024
    beat = ports.in.read();
    const unsigned bytes = kept_bytes(beat.keep);
    for (done = 0; done + kXxh32StripeBytes <= bytes; done += kXxh32StripeBytes) {
#pragma HLS LOOP_TRIPCOUNT max = 4
#pragma HLS PIPELINE
      for (unsigned lane = 0; lane < 4; ++lane) {
#pragma HLS UNROLL
        accumulators.word[lane] =
            xxh32_round(accumulators.word[lane], word_at(beat, done + 4 * lane));
      }
    }
  }

  const unsigned left = kept_bytes(beat.keep) - done;
  Beat result{{}, keep_first(kXxh32StripeBytes + left), true};
  for (unsigned index = 0; index < kXxh32StripeBytes; ++index) {
#pragma HLS UNROLL
    result.data[index] = static_cast<std::uint8_t>(accumulators.word[index / 4] >> index % 4 * 8);
    result.data[kXxh32StripeBytes + index] = beat.data[(done + index) % kBeatBytes];
  }
  ports.out.write(result);
  ports.status.write({KernelCode::kOk, kXxh32StripeBytes + left});
}

}  // namespace kernels
}  // namespace omniflash
