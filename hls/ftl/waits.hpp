// How long operations take, and how long a new read would wait.
#pragma once

#include "hls/ftl/blocks.hpp"

namespace omniflash {
namespace ftl {

inline Nanos clocks_in_ns(const Ftl& ftl, std::uint32_t clocks) {
  // A nanosecond is taken as 1,024 picoseconds, which is near enough and needs no division.
  return Nanos{clocks} * ftl.config.clock_ps / 1024;
}

// From the end of a flash operation until the controller has begun the next: a usual step.
inline Nanos step_time(const Ftl& ftl) { return clocks_in_ns(ftl, 36); }

// The same, when a response from card memory must come in between.
inline Nanos parked_time(const Ftl& ftl) {
  return clocks_in_ns(ftl, ftl.config.memory_latency_clocks) + 2 * step_time(ftl);
}

inline bool is_slow(const Ftl& ftl, PhysicalPage page) {
  return is_slow_page(ftl.by_block.split(raw(page)).remainder);
}

inline Nanos sense_time(const Ftl& ftl, PhysicalPage page) {
  const FlashTiming& timing = ftl.config.timing;
  const bool slow = timing.slow_read_ns != timing.read_ns && is_slow(ftl, page);
  return slow ? timing.slow_read_ns : timing.read_ns;
}

inline Nanos program_time(const Ftl& ftl, PhysicalPage page) {
  const FlashTiming& timing = ftl.config.timing;
  const bool slow = timing.slow_program_ns != timing.program_ns && is_slow(ftl, page);
  return slow ? timing.slow_program_ns : timing.program_ns;
}

inline Nanos array_remaining(const Ftl& ftl, const Plane& plane) {
  return plane.array != ArrayUse::kIdle && plane.array_until > ftl.now ? plane.array_until - ftl.now
                                                                       : 0;
}

// Whether a read can get in before the collection ends.
inline bool collection_yields(const Ftl& ftl, const Plane& plane) {
  return ftl.traits.yields && !is_forced(ftl, plane) && ftl.now < plane.gc.yields_until;
}

// Whether a read can get in before the running operation ends.
inline bool can_suspend(const Ftl& ftl, const Plane& plane) {
  if (!ftl.config.suspend) return false;
  if (plane.array == ArrayUse::kProgram) return true;
  const bool in_gc = plane.array == ArrayUse::kCopyback || plane.array == ArrayUse::kErase;
  return in_gc && collection_yields(ftl, plane) && !ftl.traits.blocks_channel;
}

// Until the plane's collection ends, if nothing comes between its pages.
Nanos gc_remaining(const Ftl& ftl, const Plane& plane);
MemberView view_member(const Ftl& ftl, const Plane& plane);

}  // namespace ftl
}  // namespace omniflash
