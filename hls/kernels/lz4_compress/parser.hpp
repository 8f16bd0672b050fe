// Chooses, from each window's overlapping matches, those that the block will use. It holds the
// latest choice back, since the next match may lengthen it or prove better.
#pragma once

#include "hls/kernels/lz4_compress/window.hpp"

namespace omniflash {
namespace kernels {
namespace lz4c {

class Parser {
 public:
  // Takes the match of each window in order. Returns a match that has become final, if any.
  Match offer(unsigned window, unsigned message_size, const Match& match) {
#pragma HLS INLINE
    if (open_ && held_.end == window) {
      // The verifier has retried the held match's own offset.
      hold(window, held_.start, match);
      return {};
    }
    const unsigned last_lane = window + kWindowBytes - 1;
    if (match.offset == 0 || match.end < match.start + kLz4MinMatch ||
        last_lane + kLz4LastMatchMargin > message_size) {
      return {};
    }
    if (held_.offset != 0 && match.start < held_.start + kSequenceBytes && match.end > held_.end) {
      // What the held match alone covers costs less as literals than as a sequence.
      hold(window, later(match.start, anchor_), match);
      return {};
    }
    // A match that is held through this whole window leaves the choice to the next one.
    if (held_.end > last_lane || match.end < held_.end + kLz4MinMatch) return {};
    const Match done = held_;
    anchor_ = held_.end;
    hold(window, later(match.start, anchor_), match);
    return done;
  }

  // The match that is final once the last window has been offered, if any.
  const Match& held() const { return held_; }

 private:
  static constexpr unsigned kSequenceBytes = 3;  // a token and an offset

  static unsigned later(unsigned left, unsigned right) { return left > right ? left : right; }

  void hold(unsigned window, unsigned start, const Match& match) {
    held_ = {start, match.end, match.offset};
    open_ = match.end == window + kReachBytes;
  }

  Match held_ = {};
  bool open_ = false;    // the held match ran to the end of the verifier's reach
  unsigned anchor_ = 0;  // where the last final match ends
};

}  // namespace lz4c
}  // namespace kernels
}  // namespace omniflash
