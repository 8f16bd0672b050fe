#include "hls/ftl/forecast.hpp"

#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {
namespace {

// Transfers that are played out one by one. Beyond them, the channel or a plane is the bottleneck.
constexpr std::uint32_t kTransfersPlayed = 32;
constexpr std::uint32_t kTransfersPerStep = 6;

// Each with the step in which the controller hears of its end.
Nanos usual_sense(const Ftl& ftl) {
  return (Nanos{ftl.config.timing.read_ns} + ftl.config.timing.slow_read_ns) / 2 + step_time(ftl);
}
Nanos usual_transfer(const Ftl& ftl) { return ftl.config.timing.transfer_ns + step_time(ftl); }

bool is_in_gc_operation(const Plane& plane) {
  return plane.array == ArrayUse::kCopyback || plane.array == ArrayUse::kErase;
}

// How long GC would keep a read from this plane.
Nanos gc_wait(const Ftl& ftl, const Plane& plane) {
  if (!is_collecting(plane) || ftl.traits.untimed_gc) return 0;
  if (!collection_yields(ftl, plane)) return gc_remaining(ftl, plane);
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
    return (loading ? channel_free_at : 0) + program + step_time(ftl);
  }
  if (plane.array == ArrayUse::kIdle) return 0;
  const Nanos remaining = array_remaining(ftl, plane);
  return (can_suspend(ftl, plane) ? earlier(remaining, timing.suspend_ns) : remaining) +
         step_time(ftl);
}

// For a plane with no reads, which is `free` then.
Nanos flush_wants_channel_at(const Ftl& ftl, const Plane& plane, const Channel& channel,
                             Nanos free) {
  if ((channel.wanting & plane.channel_bit) != 0) return free;
  if (!plane.flush_reads.empty()) return free + usual_sense(ftl);
  if (plane.programs.empty()) return kNever;
  const Group& group = ftl.groups[plane.group];
  const bool idle = plane.array == ArrayUse::kIdle && plane.reg[0].use == RegisterUse::kFree;
  if (group.putting_off == 0) return idle ? kNever : free;
  // The planes take turns, and the first of those that wait has the next.
  const bool is_next = bit(lowest(group.putting_off)) == plane.group_bit;
  return is_next && group.retry_at != kNever ? later(group.retry_at, ftl.now) - ftl.now : kNever;
}

// A flush's page in a register must leave before a read's can come in, so it counts as one ahead.
Supply supply_of(const Ftl& ftl, const Plane& plane, const Channel& channel, std::uint32_t own,
                 Nanos behind_gc, Nanos channel_free_at) {
  Supply supply{kNever, 0, kNever, plane.host_reads.length, own};
  const Nanos array_free = array_free_at(ftl, plane, channel_free_at);
  const bool is_wanted = supply.pages() != 0;
  for (const PageRegister& reg : plane.reg) {
#pragma HLS UNROLL
    if (reg.use == RegisterUse::kUnloading) supply.unloaded = channel_free_at;
    if (reg.use != RegisterUse::kSensing && reg.use != RegisterUse::kSensed) continue;
    const Nanos sensed = reg.use == RegisterUse::kSensing ? array_free : 0;
    if (reg.for_host || is_wanted) {
      supply.ready = earlier(supply.ready, sensed);
      ++supply.ahead;
    } else {
      supply.loads_at = sensed;
    }
  }
  const Nanos free =
      later(later(array_free, behind_gc), ftl.config.registers == 1 ? supply.unloaded : 0);
  if (supply.ready == kNever) supply.ready = free + usual_sense(ftl);
  if (supply.pages() == 0 && supply.loads_at == kNever) {
    supply.loads_at = flush_wants_channel_at(ftl, plane, channel, free);
  }
  return supply;
}

// As the channel chooses: earlier reads first, then this one, then a flush. Returns a depth.
std::uint32_t choose_next(const Ftl& ftl, const Outlook& outlook) {
  std::uint32_t best = kNone;
  Nanos best_start = kNever;
  std::uint64_t best_rank = 0;
  for (const auto depth : upto<kMaxPlanesPerChannel>(ftl.config.planes_per_channel)) {
#pragma HLS PIPELINE II = 1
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
    outlook.free_at = later(plane.loads_at, outlook.free_at) + usual_transfer(ftl);
    plane.loads_at = kNever;
    return;
  }
  outlook.free_at = later(plane.ready, outlook.free_at) + usual_transfer(ftl);
  const bool overlaps = ftl.config.registers == 2;
  plane.ready =
      (overlaps ? later(plane.ready, plane.unloaded) : outlook.free_at) + usual_sense(ftl);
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
  const Nanos cycle = ftl.config.registers == 2 ? later(usual_sense(ftl), usual_transfer(ftl))
                                                : usual_sense(ftl) + usual_transfer(ftl);
  Nanos slowest = 0;
  Nanos pages = 0;
  for (const auto depth : upto<kMaxPlanesPerChannel>(ftl.config.planes_per_channel)) {
    const Supply& plane = outlook.planes[depth];
    if (plane.own != 0) {
      slowest = later(slowest, plane.ready + (plane.pages() - 1) * cycle + usual_transfer(ftl));
    }
    if (plane.ready <= outlook.free_at + cycle + ftl.config.timing.program_ns)
      pages += plane.pages();
  }
  return later(slowest, outlook.free_at + pages * usual_transfer(ftl));
}

}  // namespace

void look_at_channel(Ftl& ftl, std::uint32_t number, std::uint32_t pages) {
  Judge& judge = ftl.judge;
  Outlook& outlook = judge.outlook;
  const Channel& channel = ftl.channels[number];
  const auto depths = upto<kMaxPlanesPerChannel>(ftl.config.planes_per_channel);
  Nanos held = 0;
  for (const auto depth : upto<kMaxPlanesPerChannel>(channel.held_by_gc ? depths.limit : 0)) {
    const Plane& plane = ftl.plane(plane_at(ftl, number, depth));
    if (is_in_gc_operation(plane)) held = gc_wait(ftl, plane);
  }
  const Nanos transfer_left = later(channel.transfer_until, ftl.now) - ftl.now + step_time(ftl);
  outlook.free_at = later(channel.transferring ? transfer_left : 0, held);
  outlook.own = pages;
  outlook.played = 0;
  judge.meets_gc = judge.meets_gc || held != 0;
  for (const auto depth : depths) {
    const Plane& plane = ftl.plane(plane_at(ftl, number, depth));
    std::uint16_t& own = judge.on_plane.edit(raw(plane.id));
    const Nanos behind_gc = gc_wait(ftl, plane);
    judge.meets_gc = judge.meets_gc || (own != 0 && behind_gc != 0);
    outlook.planes.replace(depth) =
        supply_of(ftl, plane, channel, own, later(held, behind_gc), outlook.free_at);
    own = 0;
  }
}

Nanos play_channel(Ftl& ftl) {
  Outlook& outlook = ftl.judge.outlook;
  if (outlook.played == kTransfersPlayed) return estimate_rest(ftl, outlook);
  for (const Turn turn : upto<kTransfersPerStep>(kTransfersPlayed - outlook.played)) {
    play_transfer(ftl, outlook.planes.edit(choose_next(ftl, outlook)), outlook);
    ++outlook.played;
    if (outlook.own == 0) return outlook.free_at;
  }
  return kNever;
}

}  // namespace ftl
}  // namespace omniflash
