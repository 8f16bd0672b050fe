#include "hls/ftl/forecast.hpp"

#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {
namespace {

// Transfers that are played out one by one. Beyond them, the channel or a plane is the bottleneck.
constexpr std::uint32_t kTransfersPlayed = 32;

// What a plane has for its channel. Times count from now.
struct Supply {
  std::uint32_t pages() const { return ahead + own; }

  Nanos ready;          // when its next page is in a register
  Nanos unloaded;       // when the one before that has left its own
  Nanos loads_at;       // when it wants the channel for a flush; kNever if it does not
  std::uint32_t ahead;  // pages of earlier reads
  std::uint32_t own;
};

struct Outlook {
  Supply planes[kMaxPlanesPerChannel];
  Nanos free_at;
  std::uint32_t own;
  // Each with the step in which the controller hears of its end.
  Nanos sense_ns;
  Nanos transfer_ns;
  bool meets_gc;
};

bool is_in_gc_operation(const Plane& plane) {
  return plane.array == ArrayUse::kCopyback || plane.array == ArrayUse::kErase;
}

// How long GC would keep a read from this plane.
Nanos gc_wait(const Ftl& ftl, PlaneId id) {
  const Plane& plane = ftl.plane(id);
  if (!is_collecting(plane) || ftl.traits.untimed_gc) return 0;
  if (!collection_yields(ftl, plane)) return gc_remaining(ftl, id);
  const bool waits = is_in_gc_operation(plane) && !can_suspend(ftl, plane);
  return waits ? array_remaining(ftl, plane) : 0;
}

// When the array could start to sense, if a register is free.
Nanos array_free_at(const Ftl& ftl, const Plane& plane, Nanos channel_free_at) {
  const FlashTiming& timing = ftl.config.timing;
  const PageRegister& first = plane.reg[0];
  const bool loading = first.use == RegisterUse::kLoading;
  if (ftl.config.registers == 1 && (loading || first.use == RegisterUse::kLoaded)) {
    const Nanos program = ftl.config.suspend ? timing.suspend_ns : program_time(ftl, first.page);
    return (loading ? channel_free_at : 0) + program + ftl.pace.step_ns;
  }
  if (plane.array == ArrayUse::kIdle) return 0;
  const Nanos remaining = array_remaining(ftl, plane);
  return (can_suspend(ftl, plane) ? earlier(remaining, timing.suspend_ns) : remaining) +
         ftl.pace.step_ns;
}

// For a plane with no reads, which is `free` then.
Nanos flush_wants_channel_at(const Ftl& ftl, PlaneId id, Nanos free, Nanos sense_ns) {
  const Plane& plane = ftl.plane(id);
  if ((ftl.channels[plane.channel].wanting & plane.channel_bit) != 0) return free;
  if (!plane.flush_reads.empty()) return free + sense_ns;
  if (plane.programs.empty()) return kNever;
  const Group& group = ftl.groups[plane.group];
  const bool idle = plane.array == ArrayUse::kIdle && plane.reg[0].use == RegisterUse::kFree;
  if (group.putting_off == 0) return idle ? kNever : free;
  // The planes take turns, and the first of those that wait has the next.
  const bool is_next = lowest(group.putting_off) == raw(id) - plane.group * ftl.striping.width;
  return is_next && group.retry_at != kNever ? later(group.retry_at, ftl.now) - ftl.now : kNever;
}

// A flush's page in a register must leave before a read's can come in, so it counts as one ahead.
Supply supply_of(const Ftl& ftl, PlaneId id, std::uint32_t own, Nanos held,
                 const Outlook& outlook) {
  const Plane& plane = ftl.plane(id);
  Supply supply{kNever, 0, kNever, plane.host_reads.length, own};
  const Nanos array_free = array_free_at(ftl, plane, outlook.free_at);
  const bool is_wanted = supply.pages() != 0;
  for (const PageRegister& reg : plane.reg) {
    if (reg.use == RegisterUse::kUnloading) supply.unloaded = outlook.free_at;
    if (reg.use != RegisterUse::kSensing && reg.use != RegisterUse::kSensed) continue;
    const Nanos sensed = reg.use == RegisterUse::kSensing ? array_free : 0;
    if (reg.for_host || is_wanted) {
      supply.ready = earlier(supply.ready, sensed);
      ++supply.ahead;
    } else {
      supply.loads_at = sensed;
    }
  }
  const Nanos free = later(later(array_free, later(held, gc_wait(ftl, id))),
                           ftl.config.registers == 1 ? supply.unloaded : 0);
  if (supply.ready == kNever) supply.ready = free + outlook.sense_ns;
  if (supply.pages() == 0 && supply.loads_at == kNever) {
    supply.loads_at = flush_wants_channel_at(ftl, id, free, outlook.sense_ns);
  }
  return supply;
}

void look_at(const Ftl& ftl, std::uint32_t number, const Fetches& fetches, Outlook& outlook) {
  const Channel& channel = ftl.channels[number];
  const FlashTiming& timing = ftl.config.timing;
  outlook.sense_ns = (Nanos{timing.read_ns} + timing.slow_read_ns) / 2 + ftl.pace.step_ns;
  outlook.transfer_ns = timing.transfer_ns + ftl.pace.step_ns;
  outlook.own = fetches.on_channel(number);
  outlook.free_at = channel.transferring
                        ? later(channel.transfer_until, ftl.now) - ftl.now + ftl.pace.step_ns
                        : 0;
  Nanos held = 0;
  outlook.meets_gc = false;
  for (std::uint32_t depth = 0; depth < ftl.config.planes_per_channel; ++depth) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxPlanesPerChannel
    const PlaneId id = plane_at(ftl, number, depth);
    const bool holds = channel.held_by_gc && is_in_gc_operation(ftl.plane(id));
    if (holds) held = gc_wait(ftl, id);
    if (holds || fetches.on_plane(id) != 0)
      outlook.meets_gc = outlook.meets_gc || gc_wait(ftl, id) != 0;
  }
  outlook.free_at = later(outlook.free_at, held);
  for (std::uint32_t depth = 0; depth < ftl.config.planes_per_channel; ++depth) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxPlanesPerChannel
    const PlaneId id = plane_at(ftl, number, depth);
    outlook.planes[depth] = supply_of(ftl, id, fetches.on_plane(id), held, outlook);
  }
}

// As the channel chooses: earlier reads first, then this one, then a flush. Returns a depth.
std::uint32_t choose_next(const Ftl& ftl, const Outlook& outlook) {
  std::uint32_t best = kNone;
  Nanos best_start = kNever;
  std::uint64_t best_rank = 0;
  for (std::uint32_t depth = 0; depth < ftl.config.planes_per_channel; ++depth) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT max = kMaxPlanesPerChannel
    const Supply& plane = outlook.planes[depth];
    const Nanos start = later(plane.pages() != 0 ? plane.ready : plane.loads_at, outlook.free_at);
    // The reads' order is not known here. The longest queue most likely has the oldest.
    const std::uint64_t rank = std::uint64_t{plane.ahead} << 32U | plane.own;
    if (start < best_start || (start == best_start && rank > best_rank)) {
      best = depth;
      best_start = start;
      best_rank = rank;
    }
  }
  return best;
}

void play_transfer(const Ftl& ftl, Supply& plane, Outlook& outlook) {
  if (plane.pages() == 0) {
    outlook.free_at = later(plane.loads_at, outlook.free_at) + outlook.transfer_ns;
    plane.loads_at = kNever;
    return;
  }
  outlook.free_at = later(plane.ready, outlook.free_at) + outlook.transfer_ns;
  const bool overlaps = ftl.config.registers == 2;
  plane.ready =
      (overlaps ? later(plane.ready, plane.unloaded) : outlook.free_at) + outlook.sense_ns;
  plane.unloaded = outlook.free_at;
  if (plane.ahead != 0) {
    --plane.ahead;
  } else {
    --plane.own;
    --outlook.own;
  }
}

// The slowest of the read's planes, or all that the channel has to carry before that is done.
Nanos estimate_rest(const Ftl& ftl, const Outlook& outlook) {
  const Nanos cycle = ftl.config.registers == 2 ? later(outlook.sense_ns, outlook.transfer_ns)
                                                : outlook.sense_ns + outlook.transfer_ns;
  Nanos slowest = 0;
  Nanos pages = 0;
  for (std::uint32_t depth = 0; depth < ftl.config.planes_per_channel; ++depth) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxPlanesPerChannel
    const Supply& plane = outlook.planes[depth];
    if (plane.own != 0) {
      slowest = later(slowest, plane.ready + (plane.pages() - 1) * cycle + outlook.transfer_ns);
    }
    if (plane.ready <= outlook.free_at + cycle + ftl.config.timing.program_ns)
      pages += plane.pages();
  }
  return later(slowest, outlook.free_at + pages * outlook.transfer_ns);
}

}  // namespace

Forecast forecast_channel(const Ftl& ftl, std::uint32_t channel, const Fetches& fetches) {
  Outlook outlook;
  look_at(ftl, channel, fetches, outlook);
  for (std::uint32_t i = 0; i < kTransfersPlayed && outlook.own != 0; ++i) {
    play_transfer(ftl, outlook.planes[choose_next(ftl, outlook)], outlook);
  }
  return {outlook.own == 0 ? outlook.free_at : estimate_rest(ftl, outlook), outlook.meets_gc};
}

}  // namespace ftl
}  // namespace omniflash
