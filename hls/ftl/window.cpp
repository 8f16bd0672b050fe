#include "hls/ftl/window.hpp"

#include "hls/ftl/planes.hpp"

namespace omniflash {
namespace ftl {
namespace {

// Allowed for the controller's own steps between one flash operation and the next.
constexpr Nanos kStepAllowanceNs = 2000;
constexpr std::uint32_t kPlanesWokenPerStep = 32;

// At most, if nothing comes between its pages.
Nanos collection_time(const FlashTiming& timing, std::uint32_t copies) {
  const Nanos copy = Nanos{timing.slow_read_ns} + timing.slow_program_ns + kStepAllowanceNs;
  return copies * copy + timing.erase_ns + kStepAllowanceNs;
}

// A whole block, on a plane that had just begun a program when the window opened.
std::uint32_t own_window_us(const Config& config) {
  const Nanos program = Nanos{config.timing.transfer_ns} + config.timing.slow_program_ns;
  const Nanos us = (program + collection_time(config.timing, config.pages_per_block) + 999) / 1000;
  return static_cast<std::uint32_t>(earlier(us, kNone));
}

// Since the latest of this drive's windows opened.
Nanos since_opening(const Ftl& ftl) {
  return remainder_of(ftl.now + ftl.window.phase, ftl.window.period);
}

}  // namespace

std::uint32_t set_window(Ftl& ftl, const GcWindow& turns) {
  ftl.window = {0, 0, 0, ftl.now};  // the planes that wait are asked again
  if (turns.drives == 0) return 0;
  const std::uint32_t window_us =
      turns.window_us != 0 ? turns.window_us : own_window_us(ftl.config);
  const Nanos length = Nanos{window_us} * 1000;
  const Nanos period = length * turns.drives;
  const Nanos since = remainder_of(turns.elapsed_ns, period) + period - length * turns.position;
  ftl.window = {length, period, since + period - remainder_of(ftl.now, period), ftl.now};
  return window_us;
}

bool fits_window(const Ftl& ftl, const Plane& plane, std::uint32_t copies) {
  // A lone drive's window never closes.
  if (ftl.window.length == ftl.window.period || is_forced(ftl, plane)) return true;
  const Nanos needed = ftl.traits.untimed_gc ? 0 : collection_time(ftl.config.timing, copies);
  return since_opening(ftl) + needed < ftl.window.length;
}

// What it last gave way to may be a program, or the reads of one suspension.
Nanos last_chance_to_yield(const Ftl& ftl, std::uint32_t copies) {
  if (ftl.window.length == ftl.window.period) return kNever;
  const FlashTiming& timing = ftl.config.timing;
  const Nanos interruption =
      timing.slow_program_ns +
      kReadsPerSuspension * (Nanos{timing.slow_read_ns} + timing.transfer_ns);
  const Nanos spoken_for = since_opening(ftl) + collection_time(timing, copies) + interruption;
  return ftl.now + ftl.window.length - earlier(spoken_for, ftl.window.length);
}

void note_copy_in_window(const Ftl& ftl, Collection& gc) {
  const FlashTiming& timing = ftl.config.timing;
  if (gc.yields_until != kNever) gc.yields_until += Nanos{timing.read_ns} + timing.program_ns;
}

Nanos next_opening(const Ftl& ftl) { return ftl.now + ftl.window.period - since_opening(ftl); }

void wake_waiting_planes(Ftl& ftl) {
  const std::uint32_t first = ftl.window.next_plane;
  if (first == 0) ftl.window.wake_at = kNever;
  for (const auto turn : upto<kPlanesWokenPerStep>(ftl.striping.planes - first)) {
    Plane& plane = ftl.planes.edit(first + turn);
    if (plane.gc.awaits_window) ftl.planes_to_schedule.mark(first + turn);
    plane.gc.awaits_window = false;
  }
  const std::uint32_t next = first + kPlanesWokenPerStep;
  ftl.window.next_plane = next < ftl.striping.planes ? next : 0;
}

}  // namespace ftl
}  // namespace omniflash
