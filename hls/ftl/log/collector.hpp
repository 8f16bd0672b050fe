// GC's walk through its victim, one NAND page at a time. What is valid there is read into the
// buffer and then written like the host's data.
#pragma once

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/log/space.hpp"
#include "hls/ftl/window.hpp"

namespace omniflash {
namespace ftl {
namespace log {

constexpr std::uint32_t kCreditPerPage = 16;

inline bool has_windows(const Log& ftl) { return ftl.window.length != ftl.window.period; }

// Whether it could go on, if it is this drive's turn.
inline bool wants_to_collect(const Log& ftl) {
  const Collector& collector = ftl.collector;
  const std::uint32_t units = ftl.geometry.sense_units;
  return collector.victim != kNone && !collector.awaits_owners &&
         (collector.is_repair || is_behind(ftl)) && !is_read_only(ftl) &&
         usable_slots(ftl) >= units && ftl.gc_slots + units <= ftl.most_gc_slots &&
         ftl.gc_reads + units <= kGcReads;
}

inline bool is_in_window(const Log& ftl) {
  return !has_windows(ftl) || is_forced(ftl) ||
         ftl.now + ftl.window.period - next_opening(ftl) < ftl.window.length;
}

void continue_collecting(Log& ftl);
void take_victim_owners(Log& ftl, const MemoryResponse& response);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
