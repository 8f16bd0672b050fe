// Predicts how long a read will take, and refuses one that would miss its deadline. One read is
// judged at a time, a stripe or a channel in each step.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

inline bool can_judge(const Ftl& ftl) {
  const Judge& judge = ftl.judge;
  if (judge.phase != JudgePhase::kIdle) return !judge.live.awaited;
  return (ftl.first_read_is_judged && ftl.opening_reads == 0) || !judge.early.empty();
}

// Ends by putting the prediction in the read's result, and by refusing it or letting it go on.
OMNIFLASH_SELDOM void continue_judging(Ftl& ftl);

}  // namespace ftl
}  // namespace omniflash
