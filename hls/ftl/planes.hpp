// What a plane's array does next. Every flash queue is here, and an operation is issued only when
// what it needs is free.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// A long operation lets this many reads in, and then runs to its end.
constexpr std::uint32_t kReadsPerSuspension = 16;
// Reads go first, but once writers wait for the buffer, one flush operation follows this many.
constexpr std::uint32_t kReadsBeforeStarvedWrite = 32;

// Starts an array operation if it can, or asks for the channel if the next work needs it. Returns
// whether that took long.
bool schedule_plane(Ftl& ftl, Plane& plane);
// What the plane would do with its channel now: kProgram, kCollect or kNothing.
Work channel_work(Ftl& ftl, const Plane& plane);
// The channel is free, and the plane gets it for that work.
void start_load(Ftl& ftl, Plane& plane);
void collect(Ftl& ftl, Plane& plane);
// Programs the page that register `reg` has been loaded with.
void start_program(Ftl& ftl, Plane& plane, std::uint32_t reg);
// One of the responses that the plane awaits has come.
void take_awaited(Ftl& ftl, Plane& plane);

// A register that can take a page now, or kNone.
std::uint32_t usable_register(const Ftl& ftl, const Plane& plane);

inline void occupy_array(const Ftl& ftl, Plane& plane, ArrayUse use, Nanos duration) {
  plane.array = use;
  plane.array_until = ftl.now + duration;
}

inline void begin_transfer(const Ftl& ftl, Channel& channel) {
  channel.transferring = true;
  channel.transfer_until = ftl.now + ftl.config.timing.transfer_ns;
}

inline void note_long_operation(const Ftl& ftl, Plane& plane, Group& group, Nanos duration,
                                bool collects) {
  group.long_until = later(group.long_until, ftl.now + duration);
  plane.just_collected = collects;
}

// Asks again the planes of the group that put work off.
inline void retry_put_off_work(Ftl& ftl, std::uint32_t number, Group& group) {
  for (const auto offset : each(group.putting_off))
    ftl.planes_to_schedule.mark(number * ftl.striping.width + offset);
  group.putting_off = 0;
  group.retry_at = kNever;
}

inline bool a_retry_is_due(const Ftl& ftl) {
  return ftl.retry_at <= ftl.now || ftl.next_retry != 0;
}
// Does that for each group whose time has come, in a slice of the groups.
void retry_due_groups(Ftl& ftl);

}  // namespace ftl
}  // namespace omniflash
