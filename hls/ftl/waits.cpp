#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {
namespace {

bool is_loading(const PageRegister& reg) {
  return reg.use == RegisterUse::kLoading || reg.use == RegisterUse::kLoaded;
}

Nanos long_operation_wait(const Ftl& ftl, const Plane& plane, Nanos collection) {
  const FlashTiming& timing = ftl.config.timing;
  if (is_collecting(plane) && !collection_yields(ftl, plane)) return collection;
  const Nanos remaining = array_remaining(ftl, plane);
  if (can_suspend(ftl, plane) && remaining > timing.suspend_ns) return timing.suspend_ns;
  // With one register, a page on its way in must be programmed before anything else.
  if (ftl.config.registers == 1 && is_loading(plane.reg[0])) {
    return timing.transfer_ns / 2 + (ftl.config.suspend ? timing.suspend_ns : timing.program_ns);
  }
  return remaining;
}

}  // namespace

Nanos gc_remaining(const Ftl& ftl, const Plane& plane) {
  if (!is_collecting(plane) || ftl.traits.untimed_gc) return 0;
  const FlashTiming& timing = ftl.config.timing;
  Nanos remaining = array_remaining(ftl, plane);
  if (plane.suspension.state == Pause::kPaused) remaining += plane.suspension.remaining;
  if (plane.gc.phase == GcPhase::kErase) return remaining;
  std::uint32_t copies = block_at(ftl, plane.id, plane.gc.victim).valid;
  if (plane.array == ArrayUse::kCopyback && copies != 0) --copies;
  const Nanos fast = timing.read_ns + timing.program_ns;
  const Nanos slow = timing.slow_read_ns + timing.slow_program_ns;
  return remaining + copies * ((fast + slow) / 2 + parked_time(ftl)) + timing.erase_ns +
         parked_time(ftl);
}

MemberView view_member(const Ftl& ftl, const Plane& plane) {
  const Channel& channel = ftl.channels[plane.channel];
  const FlashTiming& timing = ftl.config.timing;
  MemberView view{};
  view.gc_remaining = gc_remaining(ftl, plane);
  view.collecting = view.gc_remaining != 0;
  view.channel_busy = channel.transferring || channel.host_reads != 0;
  view.plane_wait = long_operation_wait(ftl, plane, view.gc_remaining) +
                    Nanos{plane.host_reads.length} * (timing.read_ns + timing.transfer_ns);
  view.channel_wait = Nanos{channel.host_reads} * timing.transfer_ns;
  return view;
}

}  // namespace ftl
}  // namespace omniflash
