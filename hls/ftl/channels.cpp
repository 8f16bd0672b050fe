#include "hls/ftl/channels.hpp"

#include "hls/ftl/planes.hpp"
#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {
namespace {

// Planes whose policy is asked in one step, unless a collection could be among them.
constexpr std::uint32_t kLoadsAskedPerStep = 2;

struct Unload {
  PlaneId plane = PlaneId(kNone);
  std::uint32_t reg = 0;
  std::uint64_t order = ~std::uint64_t{0};

  bool found() const { return raw(plane) != kNone; }
};

struct Unloads {
  Unload for_host;
  Unload for_flush;
};

// A flush's page that holds up a host read on its plane takes that read's place in line.
Unloads find_unloads(const Ftl& ftl, std::uint32_t channel, std::uint32_t sensed) {
  Unloads found;
  for (const auto depth : each(sensed)) {
    const Plane& plane = ftl.plane(plane_at(ftl, channel, depth));
    for (std::uint32_t number = 0; number < 2; ++number) {
#pragma HLS UNROLL
      const PageRegister& reg = plane.reg[number];
      if (reg.use != RegisterUse::kSensed) continue;
      const bool inherits = !reg.for_host && !plane.host_reads.empty();
      Unload unload{plane.id, number, reg.order};
      if (inherits) unload.order = ftl.tasks[task_of(plane.host_reads.head)].order;
      if (reg.for_host || inherits) {
        if (unload.order < found.for_host.order) found.for_host = unload;
      } else if (unload.order < found.for_flush.order) {
        found.for_flush = unload;
      }
    }
  }
  return found;
}

void start_unload(Ftl& ftl, Channel& channel, const Unload& unload) {
  Plane& plane = ftl.edit_plane(unload.plane);
  PageRegister& reg = plane.reg[unload.reg];
  reg.use = RegisterUse::kUnloading;
  if (plane.reg[1 - unload.reg].use != RegisterUse::kSensed) channel.sensed &= ~plane.channel_bit;
  begin_transfer(ftl, channel);
  ftl.flash.ops.push({FlashOpKind::kUnload, static_cast<std::uint8_t>(unload.reg), false,
                      on_wire(unload.plane), 0, 0, reg.landing, spare_address(ftl, reg.op)});
}

// What the plane wanted has changed, perhaps to something that needs no channel.
void withdraw(Ftl& ftl, Channel& channel, const Plane& plane) {
  channel.wanting &= ~plane.channel_bit;
  if (plane.array == ArrayUse::kIdle) ftl.planes_to_schedule.mark(raw(plane.id));
}

// A search does not hold the channel, but the collection that follows it will.
bool is_spoken_for(const Ftl& ftl, std::uint32_t number) {
  for (const auto depth : upto<kMaxPlanesPerChannel>(ftl.config.planes_per_channel)) {
    if (ftl.plane(plane_at(ftl, number, depth)).gc.phase != GcPhase::kIdle) return true;
  }
  return false;
}

// Of the planes that would collect, one that has begun goes first, and then the one with the least
// space. It waits for the channel's reads, unless one of them waits for it in turn.
bool grant_collection(Ftl& ftl, std::uint32_t number, Channel& channel, bool starved) {
  auto chosen = PlaneId(kNone);
  std::uint32_t least_space = kNone;
  bool reads_wait_for_gc = false;
  for (const auto depth : each(channel.wanting)) {
    const Plane& plane = ftl.plane(plane_at(ftl, number, depth));
    const Work work = channel_work(ftl, plane);
    if (work == Work::kNothing) withdraw(ftl, channel, plane);
    if (work != Work::kCollect) continue;
    const std::uint32_t space = is_collecting(plane) ? 0 : plane.free_blocks + 1;
    if (space < least_space) chosen = plane.id;
    least_space = fewer(space, least_space);
    reads_wait_for_gc = reads_wait_for_gc || !plane.host_reads.empty();
  }
  if (least_space == kNone || (channel.host_reads != 0 && !starved && !reads_wait_for_gc)) {
    return false;
  }
  if (least_space != 0 && is_spoken_for(ftl, number)) return false;
  Plane& plane = ftl.edit_plane(chosen);
  channel.wanting &= ~plane.channel_bit;
  collect(ftl, plane);
  if (!channel.held_by_gc) ftl.channels_to_schedule.mark(number);  // it has only begun to search
  return true;
}

// Loads go round the planes.
bool grant_load(Ftl& ftl, std::uint32_t number, Channel& channel) {
  std::uint32_t unasked = channel.wanting;
  const std::uint32_t most =
      ftl.traits.blocks_channel ? count_of(unasked) : fewer(count_of(unasked), kLoadsAskedPerStep);
  for (const Turn turn : upto<kMaxPlanesPerChannel>(most)) {
    const std::uint32_t after = unasked & ~first_members(channel.last_granted + 1);
    const std::uint32_t depth = lowest(after != 0 ? after : unasked);
    unasked &= ~bit(depth);
    Plane& plane = ftl.edit_plane(plane_at(ftl, number, depth));
    const Work work = channel_work(ftl, plane);
    if (work == Work::kNothing) withdraw(ftl, channel, plane);
    if (work != Work::kProgram) continue;
    channel.wanting &= ~bit(depth);
    channel.last_granted = depth;
    begin_transfer(ftl, channel);
    start_load(ftl, plane);
    return true;
  }
  if (unasked != 0) ftl.channels_to_schedule.mark(number);
  return false;
}

bool start_background(Ftl& ftl, std::uint32_t number, Channel& channel, const Unload& for_flush,
                      bool starved) {
  if (ftl.traits.blocks_channel && grant_collection(ftl, number, channel, starved)) return true;
  if (!for_flush.found()) return grant_load(ftl, number, channel);
  start_unload(ftl, channel, for_flush);
  return true;
}

}  // namespace

void schedule_channel(Ftl& ftl, std::uint32_t number) {
  Channel& channel = ftl.channels.edit(number);
  if (channel.transferring || channel.held_by_gc || (channel.sensed | channel.wanting) == 0) return;
  const Unloads unloads = find_unloads(ftl, number, channel.sensed);
  const bool starved = ftl.writers_stalled && channel.overtaken >= kReadsBeforeStarvedWrite;
  const bool background_first = starved || !unloads.for_host.found();
  if (background_first && start_background(ftl, number, channel, unloads.for_flush, starved)) {
    channel.overtaken = 0;
  } else if (unloads.for_host.found()) {
    if (ftl.writers_stalled) ++channel.overtaken;
    start_unload(ftl, channel, unloads.for_host);
  }
}

}  // namespace ftl
}  // namespace omniflash
