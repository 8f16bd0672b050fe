#include "hls/ftl/channels.hpp"

#include "hls/ftl/planes.hpp"
#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {
namespace {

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
Unloads find_unloads(const Ftl& ftl, std::uint32_t channel) {
  Unloads found;
  for (const auto depth : each(ftl.channels[channel].sensed)) {
    const PlaneId id = plane_at(ftl, channel, depth);
    const Plane& plane = ftl.plane(id);
    for (std::uint32_t number = 0; number < 2; ++number) {
      const PageRegister& reg = plane.reg[number];
      if (reg.use != RegisterUse::kSensed) continue;
      const bool inherits = !reg.for_host && !plane.host_reads.empty();
      const std::uint64_t order =
          inherits ? ftl.tables.tasks[task_of(plane.host_reads.head)].order : reg.order;
      Unload& best = reg.for_host || inherits ? found.for_host : found.for_flush;
      if (order < best.order) best = {id, number, order};
    }
  }
  return found;
}

void begin_transfer(const Ftl& ftl, Channel& channel) {
  channel.transferring = true;
  channel.transfer_until = ftl.now + ftl.config.timing.transfer_ns;
}

void start_unload(Ftl& ftl, FtlPorts& ports, const Unload& unload) {
  Plane& plane = ftl.plane(unload.plane);
  Channel& channel = ftl.channels[plane.channel];
  PageRegister& reg = plane.reg[unload.reg];
  reg.use = RegisterUse::kUnloading;
  if (plane.reg[1 - unload.reg].use != RegisterUse::kSensed) channel.sensed &= ~plane.channel_bit;
  begin_transfer(ftl, channel);
  ports.flash.ops.write({FlashOpKind::kUnload, static_cast<std::uint8_t>(unload.reg), false,
                         static_cast<std::uint16_t>(raw(unload.plane)), 0, 0,
                         landing_page(ftl, reg.op), spare_address(ftl, reg.op)});
}

struct Grants {
  std::uint32_t load = kNone;
  std::uint32_t collect = kNone;
  // A plane will collect before it serves its reads, so waiting for them would never end.
  bool reads_wait_for_gc = false;
};

// Loads go round the planes. Of those that would collect, one that has begun goes first, and then
// the one with the least space.
Grants find_grants(Ftl& ftl, std::uint32_t number) {
  Channel& channel = ftl.channels[number];
  Grants found;
  std::uint32_t least_space = kNone;
  for (const auto depth : each(channel.wanting)) {
    const PlaneId id = plane_at(ftl, number, depth);
    const Work work = channel_work(ftl, id);
    if (work == Work::kProgram) {
      const bool sooner = found.load <= channel.last_granted && depth > channel.last_granted;
      if (found.load == kNone || sooner) found.load = depth;
    } else if (work == Work::kCollect) {
      const std::uint32_t space = is_collecting(ftl.plane(id)) ? 0 : ftl.plane(id).free_blocks + 1;
      if (space < least_space) found.collect = depth;
      if (space < least_space) least_space = space;
      if (!ftl.plane(id).host_reads.empty()) found.reads_wait_for_gc = true;
    } else {
      channel.wanting &= ~bit(depth);
      // What it wanted has changed, perhaps to something that needs no channel.
      if (ftl.plane(id).array == ArrayUse::kIdle) ftl.planes_to_schedule.mark(raw(id));
    }
  }
  return found;
}

bool start_background(Ftl& ftl, FtlPorts& ports, std::uint32_t number, const Unload& for_flush,
                      bool starved) {
  Channel& channel = ftl.channels[number];
  const Grants grants = find_grants(ftl, number);
  if (grants.collect != kNone && (channel.host_reads == 0 || starved || grants.reads_wait_for_gc)) {
    channel.wanting &= ~bit(grants.collect);
    start_collection_op(ftl, ports, plane_at(ftl, number, grants.collect));
    if (!channel.held_by_gc) ftl.channels_to_schedule.mark(number);  // it found no victim
  } else if (for_flush.found()) {
    start_unload(ftl, ports, for_flush);
  } else if (grants.load != kNone) {
    channel.wanting &= ~bit(grants.load);
    channel.last_granted = grants.load;
    begin_transfer(ftl, channel);
    start_load(ftl, ports, plane_at(ftl, number, grants.load));
  } else {
    return false;
  }
  channel.overtaken = 0;
  return true;
}

}  // namespace

void schedule_channel(Ftl& ftl, FtlPorts& ports, std::uint32_t number) {
  Channel& channel = ftl.channels[number];
  if (channel.transferring || channel.held_by_gc || (channel.sensed | channel.wanting) == 0) return;
  const Unloads unloads = find_unloads(ftl, number);
  const bool starved = ftl.writers_stalled && channel.overtaken >= kReadsBeforeStarvedWrite;
  const bool background_first = starved || !unloads.for_host.found();
  if (background_first && start_background(ftl, ports, number, unloads.for_flush, starved)) return;
  if (!unloads.for_host.found()) return;
  if (ftl.writers_stalled) ++channel.overtaken;
  start_unload(ftl, ports, unloads.for_host);
}

}  // namespace ftl
}  // namespace omniflash
