// What a plane's array does next. Every flash queue is here, and an operation is issued only when
// what it needs is free.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Starts an array operation if it can, or asks for the channel if the next work needs it.
void schedule_plane(Ftl& ftl, FtlPorts& ports, PlaneId plane);
// What the plane would do with its channel now: kProgram, kCollect or kNothing.
Work channel_work(const Ftl& ftl, PlaneId plane);
// The channel is free, and the plane gets it for that work.
void start_load(Ftl& ftl, FtlPorts& ports, PlaneId plane);
void start_collection_op(Ftl& ftl, FtlPorts& ports, PlaneId plane);

// Reads go first, but once writers wait for the buffer, one flush operation follows this many.
constexpr std::uint32_t kReadsBeforeStarvedWrite = 32;

// Keeps count of the planes in each group on which a read could wait for long.
inline void update_long_operation(Ftl& ftl, Plane& plane) {
  const bool programming =
      plane.reg[0].use >= RegisterUse::kLoading || plane.reg[1].use >= RegisterUse::kLoading;
  const bool in_long = programming || is_collecting(plane);
  if (in_long == plane.in_long_operation) return;
  plane.in_long_operation = in_long;
  ftl.groups[plane.group].long_operations += in_long ? 1U : ~0U;
}

}  // namespace ftl
}  // namespace omniflash
