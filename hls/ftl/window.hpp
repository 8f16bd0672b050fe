// GC windows: the drives of an array take turns to collect, so that a read can always be rebuilt
// from the others. A plane whose GC is forced ignores them, so no write ever waits for a window.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Returns the window's length in microseconds.
std::uint32_t set_window(Ftl& ftl, const GcWindow& turns);
// Whether the plane may now start a collection that copies this many pages.
bool fits_window(const Ftl& ftl, const Plane& plane, std::uint32_t copies);
// Until when a collection that starts now can give way to other work, and still end in the window.
Nanos last_chance_to_yield(const Ftl& ftl, std::uint32_t copies);
// A page is copied, so that much less is left to fit.
void note_copy_in_window(const Ftl& ftl, Collection& gc);
Nanos next_opening(const Ftl& ftl);
inline bool window_has_opened(const Ftl& ftl) {
  return ftl.window.wake_at <= ftl.now || ftl.window.next_plane != 0;
}
// Takes a slice of the planes.
void wake_waiting_planes(Ftl& ftl);

}  // namespace ftl
}  // namespace omniflash
