#include "hls/kernels/lz4_decompress/lz4_decompress.hpp"

#include <cstddef>

namespace omniflash {
namespace kernels {
namespace {

constexpr std::uint32_t kLengthGoesOn = 15;
constexpr std::uint32_t kLengthByteGoesOn = 255;
// Lengths and positions stop here, above every limit and offset, so that no sum wraps.
constexpr std::uint32_t kSaturated = 1U << 31U;

constexpr std::uint32_t smaller(std::uint32_t a, std::uint32_t b) { return a < b ? a : b; }

constexpr std::uint32_t saturating_add(std::uint32_t a, std::uint32_t b) {
  return a + smaller(b, kSaturated - a);
}

// Reads every byte before it writes any, as hardware does, so the two ranges may overlap. It
// takes whole arrays so that a sanitizer checks every index against its own array.
template <unsigned Bytes, typename To, typename From>
void move_bytes(To& to, std::size_t to_index, const From& from, std::size_t from_index) {
#pragma HLS INLINE
  std::uint8_t lanes[Bytes];
#pragma HLS ARRAY_PARTITION variable = lanes complete
  for (unsigned lane = 0; lane < Bytes; ++lane) {
#pragma HLS UNROLL
    lanes[lane] = from[from_index + lane];
  }
  for (unsigned lane = 0; lane < Bytes; ++lane) {
#pragma HLS UNROLL
    to[to_index + lane] = lanes[lane];
  }
}

}  // namespace

// Fetches the next beat when this one is used up.
inline bool Lz4Decompress::at_end(BeatStream& in) {
#pragma HLS INLINE
  if (beat_position_ != beat_bytes_) return false;
  if (beat_is_last_) return true;
  const Beat beat = in.read();
  move_bytes<kBeatBytes>(beat_, 0, beat.data, 0);
  beat_bytes_ = kept_bytes(beat.keep);
  beat_position_ = 0;
  beat_is_last_ = beat.last;
  return beat_bytes_ == 0;
}

inline bool Lz4Decompress::read_byte(BeatStream& in, std::uint32_t& value) {
#pragma HLS INLINE
  if (at_end(in)) return false;
  value = beat_[beat_position_++];
  return true;
}

// Adds to a token's nibble the length bytes that follow it, if any do.
inline bool Lz4Decompress::read_length(BeatStream& in, std::uint32_t& length) {
  if (length != kLengthGoesOn) return true;
  for (std::uint32_t more = kLengthByteGoesOn; more == kLengthByteGoesOn;) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT max = 257
    if (!read_byte(in, more)) return false;
    length = saturating_add(length, more);
  }
  return true;
}

inline void Lz4Decompress::skip_output(std::uint32_t length) {
  decoded_ = saturating_add(decoded_, length);
}

// After a copy to the ring at decoded_.
inline void Lz4Decompress::wrap_history() {
#pragma HLS INLINE
  const std::uint32_t place = decoded_ % kHistoryBytes;
  if (place < kLanes) move_bytes<kLanes>(history_, kHistoryBytes, history_, 0);
  if (place > kHistoryBytes - kLanes) move_bytes<kLanes>(history_, 0, history_, kHistoryBytes);
}

// The last beat waits for the end of the block.
inline void Lz4Decompress::send_whole_beats(BeatStream& out) {
  while (sent_ + kBeatBytes < smaller(decoded_, limit_)) {
#pragma HLS LOOP_TRIPCOUNT max = 1
    send(out, kBeatBytes, false);
  }
}

inline bool Lz4Decompress::copy_literals(KernelPorts& ports, std::uint32_t length) {
  while (length != 0) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT max = 4096
    if (at_end(ports.in)) return false;
    const std::uint32_t step = smaller(smaller(length, kLanes), beat_bytes_ - beat_position_);
    if (decoded_ < limit_) {
      move_bytes<kLanes>(history_, decoded_ % kHistoryBytes, beat_, beat_position_);
      wrap_history();
    }
    beat_position_ += step;
    length -= step;
    skip_output(step);
    send_whole_beats(ports.out);
  }
  return true;
}

inline void Lz4Decompress::copy_match(BeatStream& out, std::uint32_t offset, std::uint32_t length) {
  while (length != 0 && decoded_ < limit_) {
#pragma HLS PIPELINE
#pragma HLS LOOP_TRIPCOUNT max = 4100
    const std::uint32_t step = smaller(smaller(length, kLanes), offset);
    move_bytes<kLanes>(history_, decoded_ % kHistoryBytes, history_,
                       (decoded_ - offset) % kHistoryBytes);
    wrap_history();
    decoded_ += step;
    length -= step;
    send_whole_beats(out);
    // A match that overlaps itself repeats, so after one period it may reach back two.
    if (offset < kLanes) offset *= 2;
  }
  skip_output(length);
}

void Lz4Decompress::send(BeatStream& out, unsigned bytes, bool last) {
  Beat beat;
  move_bytes<kBeatBytes>(beat.data, 0, history_, sent_ % kHistoryBytes);
  beat.keep = keep_first(bytes);
  beat.last = last;
  out.write(beat);
  sent_ += bytes;
}

// Returns whether the block is well formed.
bool Lz4Decompress::parse_block(KernelPorts& ports) {
  std::uint32_t match = 0;
  for (;;) {
#pragma HLS LOOP_TRIPCOUNT max = 16384
    std::uint32_t token = 0;
    if (!read_byte(ports.in, token)) return false;
    std::uint32_t literals = token >> 4U;
    if (!read_length(ports.in, literals) || literals > kLz4LongestRun) return false;
    if (!copy_literals(ports, literals)) return false;
    if (at_end(ports.in)) {
      return match == 0 || (literals >= kLz4LastLiterals &&
                            saturating_add(match, literals) >= kLz4LastMatchMargin);
    }

    std::uint32_t low = 0;
    std::uint32_t high = 0;
    match = token & 0xFU;
    if (!read_byte(ports.in, low) || !read_byte(ports.in, high)) return false;
    if (!read_length(ports.in, match)) return false;
    const std::uint32_t offset = high << 8U | low;
    if (offset == 0 || offset > decoded_) return false;
    match = saturating_add(match, kLz4MinMatch);
    copy_match(ports.out, offset, match);
  }
}

void Lz4Decompress::run(KernelPorts& ports) {
#pragma HLS ARRAY_PARTITION variable = beat_ complete
#pragma HLS ARRAY_PARTITION variable = history_ cyclic factor = 16
#pragma HLS BIND_STORAGE variable = history_ type = ram_s2p impl = bram
  limit_ = ports.params.read().word[0];
  beat_bytes_ = beat_position_ = 0;
  beat_is_last_ = false;
  decoded_ = sent_ = 0;

  KernelCode code = KernelCode::kOk;
  if (limit_ > kLz4LargestBlockBytes) {
    code = KernelCode::kBadParams;
  } else if (!parse_block(ports)) {
    code = KernelCode::kCorruptInput;
  } else if (decoded_ > limit_) {
    code = KernelCode::kOutputTooLarge;
  }
  while (!beat_is_last_) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT max = 1029
    beat_is_last_ = ports.in.read().last;
  }

  const bool ok = code == KernelCode::kOk;
  send(ports.out, ok ? decoded_ - sent_ : 0, true);
  ports.status.write({code, ok ? decoded_ : 0});
}

}  // namespace kernels
}  // namespace omniflash
