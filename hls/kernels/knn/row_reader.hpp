// Cuts one message into pieces of up to a beat, so that every row starts at byte 0 of a piece.
#pragma once

#include <cstdint>
#include <cstring>

#include "hls/common/kernel.hpp"

namespace omniflash {
namespace kernels {

using KnnPiece = std::uint8_t[kBeatBytes];

class KnnRowReader {
 public:
  bool at_end(BeatStream& in) {
    if (left_ == 0) refill(in);
    return left_ == 0;
  }

  // Gives the next `bytes` bytes and then zeros, or false if the message has fewer.
  bool take(BeatStream& in, unsigned bytes, KnnPiece& piece) {
#pragma HLS INLINE
    if (left_ < bytes) refill(in);
    if (left_ < bytes) return false;
    std::memcpy(piece, window_ + first_, kBeatBytes);
    if (bytes < kBeatBytes) {
      for (unsigned i = 0; i < kBeatBytes; ++i) {
#pragma HLS UNROLL
        if (i >= bytes) piece[i] = 0;
      }
    }
    first_ += bytes;
    left_ -= bytes;
    return true;
  }

  void discard_rest(BeatStream& in) {
    while (!saw_last_) {
#pragma HLS LOOP_TRIPCOUNT avg = 1
      saw_last_ = in.read().last;
    }
  }

 private:
  // What is left always lies in the newer beat, which now becomes the older one.
  void refill(BeatStream& in) {
#pragma HLS ARRAY_PARTITION variable = window_ complete
    if (saw_last_) return;
    const Beat beat = in.read();
    std::memcpy(window_, window_ + kBeatBytes, kBeatBytes);
    std::memcpy(window_ + kBeatBytes, beat.data, kBeatBytes);
    first_ -= kBeatBytes;
    left_ += kept_bytes(beat.keep);
    saw_last_ = beat.last;
  }

  std::uint8_t window_[3 * kBeatBytes] = {};  // two beats, and room to read past them
  unsigned first_ = 2 * kBeatBytes;
  unsigned left_ = 0;
  bool saw_last_ = false;
};

}  // namespace kernels
}  // namespace omniflash
