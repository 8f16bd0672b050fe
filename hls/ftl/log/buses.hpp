// What each channel moves next, a unit at a time: the host's pages, then GC's, then a program's.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

void await_unload(Log& ftl, const Die& die, std::uint32_t reg, bool for_gc);
void want_load(Log& ftl, Die& die, bool wants);
void schedule_bus(Log& ftl, std::uint32_t channel);
void transfer_done(Log& ftl, const FlashDone& done);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
