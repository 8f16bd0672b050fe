// How long operations take, and how long a new read would wait.
#pragma once

#include "hls/ftl/blocks.hpp"

namespace omniflash {
namespace ftl {

inline bool is_slow(const Ftl& ftl, PhysicalPage page) {
  return is_slow_page(raw(page) % ftl.config.pages_per_block);
}

inline Nanos sense_time(const Ftl& ftl, PhysicalPage page) {
  return is_slow(ftl, page) ? ftl.config.timing.slow_read_ns : ftl.config.timing.read_ns;
}

inline Nanos program_time(const Ftl& ftl, PhysicalPage page) {
  return is_slow(ftl, page) ? ftl.config.timing.slow_program_ns : ftl.config.timing.program_ns;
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
Nanos gc_remaining(const Ftl& ftl, PlaneId plane);
MemberView view_member(const Ftl& ftl, PlaneId plane);

}  // namespace ftl
}  // namespace omniflash
