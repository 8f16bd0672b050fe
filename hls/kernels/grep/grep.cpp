#include "hls/kernels/grep/grep.hpp"

namespace omniflash {
namespace kernels {
namespace {

constexpr unsigned kTableBeats = sizeof(GrepTable) / kBeatBytes;
constexpr unsigned kRowWords = sizeof(GrepTable::Row) / 8;
constexpr unsigned kLastCell = 64 - kGrepSlots;  // its place in either half of Cells
constexpr std::uint32_t kEverySlot = (1U << kGrepSlots) - 1;

}  // namespace

// Returns whether the message held all of it.
bool Grep::load_table(BeatStream& in, bool& last) {
  std::uint64_t words[sizeof(GrepTable) / 8] = {};
  unsigned bytes = 0;
  for (unsigned index = 0; index < kTableBeats && !last; ++index) {
    const Beat beat = in.read();
    for (unsigned lane = 0; lane < kBeatBytes; ++lane) {
#pragma HLS UNROLL
      words[8 * index + lane / 8] |= std::uint64_t{beat.data[lane]} << lane % 8 * 8;
    }
    bytes += kept_bytes(beat.keep);
    last = beat.last;
  }
  for (unsigned byte = 0; byte < 256; ++byte) {
#pragma HLS PIPELINE
    const unsigned low = byte % 16 * kRowWords;
    const unsigned high = byte / 16 * kRowWords + 2;
    accepting_[byte] = {words[low] & words[high], words[low + 1] & words[high + 1]};
  }
  return bytes == sizeof(GrepTable);
}

inline void Grep::send_byte(BeatStream& out, std::uint8_t byte) {
#pragma HLS INLINE
  sending_.data[sending_bytes_++] = byte;
  if (sending_bytes_ != kBeatBytes) return;
  out.write(sending_);
  sending_bytes_ = 0;
}

void Grep::send_line(BeatStream& out, std::uint32_t end) {
  if (end - line_start_ > kGrepLongestLine) {
    too_long_ = true;
    return;
  }
  if ((flags_ & (kGrepNumber | kGrepCount)) == kGrepNumber) {
    for (unsigned index = 0; index < kGrepNumberBytes; ++index) {
      send_byte(out, static_cast<std::uint8_t>(counted_ >> 8 * index));
    }
  }
  for (std::uint32_t at = line_start_; at != end; ++at) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT avg = 100
    send_byte(out, history_[at % kHistoryBytes]);
  }
}

void Grep::end_line(BeatStream& out, std::uint32_t end, bool found) {
  const bool first = line_start_ == 0;
  const bool selected = !first && found != ((flags_ & kGrepInvert) != 0);
  const bool counting = (flags_ & kGrepCount) != 0;
  if (first || (selected && !counting)) send_line(out, end);
  if (selected || !counting) ++counted_;
  line_start_ = end;
}

void Grep::run(KernelPorts& ports) {
#pragma HLS ARRAY_PARTITION variable = history_ cyclic factor = 64
  const KernelParams params = ports.params.read();
  const std::uint32_t starting = (~params.word[0] | 1U) & kEverySlot;
  const std::uint32_t ending = params.word[1] & kEverySlot;
  flags_ = params.word[2];
  line_start_ = counted_ = sending_bytes_ = 0;
  too_long_ = false;
  sending_ = {{}, keep_first(kBeatBytes), false};

  bool last = false;
  const bool has_table = load_table(ports.in, last);
  // A bit is set if the text so far ends in its string up to its cell. Anything may come before the
  // text, since its first line is selected in any case.
  Cells matched{~std::uint64_t{0}, ~std::uint64_t{0}};
  std::uint64_t found = 0;
  std::uint32_t position = 0;
  while (!last) {
#pragma HLS LOOP_TRIPCOUNT avg = 4096
    const Beat beat = ports.in.read();
    last = beat.last;
    for (unsigned lane = 0; lane < kBeatBytes; ++lane) {
#pragma HLS UNROLL
      history_[position % kHistoryBytes + lane] = beat.data[lane];
    }
    const unsigned bytes = kept_bytes(beat.keep);
    for (unsigned lane = 0; lane < bytes; ++lane) {
#pragma HLS LOOP_TRIPCOUNT max = 64
      const Cells accepting = accepting_[beat.data[lane]];
      const std::uint64_t entering = (matched.back >> kLastCell << 1U | starting) & kEverySlot;
      matched = {(matched.front << kGrepSlots | entering) & accepting.front,
                 (matched.back << kGrepSlots | matched.front >> kLastCell) & accepting.back};
      found |= matched.back;
      if (beat.data[lane] == '\n') {
        end_line(ports.out, position + lane + 1, (found >> kLastCell & ending) != 0);
        found = 0;
      }
    }
    position += bytes;
  }
  send_line(ports.out, position);

  sending_.keep = keep_first(sending_bytes_);
  sending_.last = true;
  ports.out.write(sending_);
  KernelCode code = too_long_ ? KernelCode::kOutputTooLarge : KernelCode::kOk;
  if (!has_table) code = KernelCode::kBadParams;
  ports.status.write({code, counted_});
}

}  // namespace kernels
}  // namespace omniflash
