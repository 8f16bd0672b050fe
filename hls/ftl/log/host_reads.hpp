// The host's reads, from their arrival to the buffer or the dies, and the forecast for one that has
// a deadline.
#pragma once

#include "hls/ftl/log/entries.hpp"

namespace omniflash {
namespace ftl {
namespace log {

constexpr std::uint32_t kPagesPerLookUp = 4;

// Whether the first in line could start, once the firmware has let go of it.
inline bool can_look_up(const Log& ftl) {
  return !ftl.reads.empty() && !holds_host(ftl) && map_ops_waiting(ftl) < kMapOps &&
         ftl.promised_reads + kPagesPerLookUp <= kHostReads &&
         (!ftl.first_read_is_judged || ftl.judge.rest.pages != 0);
}

void accept_host_read(Log& ftl, std::uint32_t id, const Request& request);
void look_up_next(Log& ftl);
void route_reads(Log& ftl, const MapOp& op, const Line& entries);
OMNIFLASH_SELDOM void judge_reads(Log& ftl, const MapOp& op, const Line& entries);
void end_host_page(Log& ftl, std::uint32_t id, bool succeeded);
// A copy out of the buffer, or of zeros, has ended.
void page_copied_out(Log& ftl, std::uint32_t id, const KernelStatus& status);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
