#include "hls/kernels/lz4_compress/lz4_compress.hpp"

#include "hls/kernels/lz4_compress/block_writer.hpp"
#include "hls/kernels/lz4_compress/parser.hpp"
#include "hls/kernels/lz4_compress/verifier.hpp"

namespace omniflash {
namespace kernels {

bool Lz4Compress::load(BeatStream& in) {
  unsigned size = 0;
  bool fits = true;
  for (bool last = false; !last;) {
#pragma HLS PIPELINE II = 1
    const Beat beat = in.read();
    last = beat.last;
    if (size == kLz4BlockBytes) {
      fits = fits && beat.keep == 0;
      continue;
    }
    for (unsigned index = 0; index < kBeatBytes; ++index) {
#pragma HLS UNROLL
      (message_.bytes + size)[index] = beat.data[index];
    }
    size += kept_bytes(beat.keep);
  }
  for (unsigned index = 0; index < lz4c::kReachBytes + lz4c::kWindowBytes; ++index) {
#pragma HLS UNROLL
    (message_.bytes + size)[index] = 0;
  }
  message_.size = size;
  return fits;
}

void Lz4Compress::run(KernelPorts& ports) {
#pragma HLS ARRAY_PARTITION variable = message_.bytes type = cyclic factor = 64
  ports.params.read();
  const bool fits = load(ports.in);

  finder_.clear();
  lz4c::Verifier verifier;
  lz4c::Parser parser;
  lz4c::BlockWriter writer;
  for (unsigned window = 0; window < message_.size; window += lz4c::kWindowBytes) {
#pragma HLS LOOP_TRIPCOUNT max = 8192
    const lz4c::Candidate candidate = finder_.find(message_, window);
    const lz4c::Match match = verifier.verify(message_, window, candidate);
    writer.write(message_, parser.offer(window, message_.size, match), ports.out);
  }
  writer.write(message_, parser.held(), ports.out);
  const unsigned length = writer.finish(message_, ports.out);
  ports.status.write({fits ? KernelCode::kOk : KernelCode::kBadParams, fits ? length : 0});
}

}  // namespace kernels
}  // namespace omniflash
