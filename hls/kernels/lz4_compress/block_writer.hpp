// Writes a message's matches, and the literals between them, as the beats of an LZ4 block.
#pragma once

#include <cstdint>

#include "hls/common/kernel.hpp"
#include "hls/kernels/lz4_compress/window.hpp"

namespace omniflash {
namespace kernels {
namespace lz4c {

class BlockWriter {
 public:
  // Matches must come in order. Ignores one whose offset is 0.
  void write(const Message& message, const Match& match, BeatStream& out) {
    if (match.offset == 0) return;
    const unsigned length_code = match.end - match.start - kLz4MinMatch;
    put_literals(message, match.start, length_code, out);
    put(match.offset, out);
    put(match.offset >> 8, out);
    put_length_bytes(length_code, out);
    anchor_ = match.end;
  }

  // Writes the closing literals and the last beat. Returns the block's length.
  unsigned finish(const Message& message, BeatStream& out) {
    put_literals(message, message.size, 0, out);
    beat_.keep = keep_first(length_ % kBeatBytes);
    beat_.last = true;
    out.write(beat_);
    return length_;
  }

 private:
  static constexpr unsigned kNibbleMax = 15;
  static constexpr unsigned kByteMax = 255;

  static unsigned nibble(unsigned length) { return length < kNibbleMax ? length : kNibbleMax; }

  void put(unsigned byte, BeatStream& out) {
    beat_.data[length_ % kBeatBytes] = static_cast<std::uint8_t>(byte);
    if (++length_ % kBeatBytes == 0) out.write(beat_);
  }

  // The part of a length that does not fit its nibble of the token.
  void put_length_bytes(unsigned length, BeatStream& out) {
    if (length < kNibbleMax) return;
    for (length -= kNibbleMax; length >= kByteMax; length -= kByteMax) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT max = 256
      put(kByteMax, out);
    }
    put(length, out);
  }

  // The token, and the literals up to `end`.
  void put_literals(const Message& message, unsigned end, unsigned length_code, BeatStream& out) {
    put(nibble(end - anchor_) << 4 | nibble(length_code), out);
    put_length_bytes(end - anchor_, out);
    for (unsigned position = anchor_; position < end; ++position) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT max = 65536
      put(message.bytes[position], out);
    }
  }

  Beat beat_ = {{}, keep_first(kBeatBytes), false};
  unsigned length_ = 0;
  unsigned anchor_ = 0;  // the first byte of the message that is not yet written
};

}  // namespace lz4c
}  // namespace kernels
}  // namespace omniflash
