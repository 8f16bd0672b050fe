// Turns a candidate into the exact match around it, by comparing with the message's history.
//
// A comparison ends kReachWindows ahead, which is as long as the twin takes to make it. So an
// offset that holds to the end is tried again in the window where it left off, in place of that
// window's own candidate, and a match of any length is followed without a stall.
#pragma once

#include <cstdint>

#include "hls/kernels/lz4_compress/window.hpp"

namespace omniflash {
namespace kernels {
namespace lz4c {

class Verifier {
 public:
  // Windows must come in order. The match may be shorter than LZ4 allows, or even empty.
  Match verify(const Message& message, unsigned window, Candidate candidate) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable = retries_ type = complete
    unsigned& retry = retries_[window / kWindowBytes % kReachWindows];
    if (retry != 0) candidate = {window, retry};
    retry = 0;
    const unsigned offset = candidate.offset;
    if (offset == 0) return {};

    // Window 0 has no candidates, so there is always a window behind.
    const unsigned behind = window - kWindowBytes;
    const unsigned floor = behind > offset ? behind : offset;
    unsigned start = candidate.position;
    while (start > floor && message.bytes[start - 1] == message.bytes[start - 1 - offset]) {
#pragma HLS LOOP_TRIPCOUNT max = 15
      --start;
    }

    const unsigned reach = window + kReachBytes;
    const unsigned next = window + kWindowBytes;
    const unsigned limit = message.size - kLz4LastLiterals;
    const unsigned later_end = repeat_end(message, next, reach, offset);
    if (later_end == reach && reach <= limit) retry = offset;
    const unsigned own_end = repeat_end(message, candidate.position, next, offset);
    const unsigned end = own_end == next ? later_end : own_end;
    return {start, end < limit ? end : limit, offset};
  }

 private:
  // The first position from `from` whose byte differs from the one `offset` before it, or `to`.
  static unsigned repeat_end(const Message& message, unsigned from, unsigned to, unsigned offset) {
    for (unsigned position = from; position < to; position += kWindowBytes) {
#pragma HLS LOOP_TRIPCOUNT max = 5
      const std::uint64_t differing =
          message.word_at(position) ^ message.word_at(position - offset);
      if (differing != 0) {
        const unsigned end = position + __builtin_ctzll(differing) / 8;
        return end < to ? end : to;
      }
    }
    return to;
  }

  unsigned retries_[kReachWindows] = {};
};

}  // namespace lz4c
}  // namespace kernels
}  // namespace omniflash
