// What a plane's array does next. Every flash queue is here, and an operation is issued only when
// what it needs is free.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Starts an array operation if it can, or asks for the channel if the next work needs it.
void schedule_plane(Ftl& ftl, FtlPorts& ports, PlaneId plane);
// What the plane would do with its channel now: kProgram, kCollect or kNothing.
Work channel_work(Ftl& ftl, PlaneId plane);
// The channel is free, and the plane gets it for that work.
// Programs the page that register `reg` has been loaded with.
void start_program(Ftl& ftl, FtlPorts& ports, PlaneId plane, std::uint32_t reg);
void start_load(Ftl& ftl, FtlPorts& ports, PlaneId plane);
void start_collection_op(Ftl& ftl, FtlPorts& ports, PlaneId plane);

// A long operation lets this many reads in, and then runs to its end.
constexpr std::uint32_t kReadsPerSuspension = 16;
// Reads go first, but once writers wait for the buffer, one flush operation follows this many.
constexpr std::uint32_t kReadsBeforeStarvedWrite = 32;

// Asks again the planes of the group that put work off.
inline void retry_put_off_work(Ftl& ftl, std::uint32_t number) {
  Group& group = ftl.groups[number];
  for (const auto offset : each(group.putting_off))
    ftl.planes_to_schedule.mark(number * ftl.striping.width + offset);
  group.putting_off = 0;
  group.retry_at = kNever;
}

// Does that for each group whose time has come.
void retry_due_groups(Ftl& ftl);

}  // namespace ftl
}  // namespace omniflash
