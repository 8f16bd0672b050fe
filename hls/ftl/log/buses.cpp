#include "hls/ftl/log/buses.hpp"

#include "hls/ftl/log/die_queues.hpp"
#include "hls/ftl/log/stripes.hpp"
#include "hls/ftl/log/unit_reads.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

// The register keeps its place in the queue until its last unit has set off.
void unload(Log& ftl, Queue& registers) {
  const Die& die = ftl.dies[registers.head / 2];
  const auto reg = static_cast<std::uint8_t>(registers.head % 2);
  const std::uint32_t id = die.sensed[reg].head;
  const UnitRead& read = ftl.unit_reads[id];
  ftl.flash.ops.push(unload_op(die.number, reg, read.in_page, read.target, spare_at(ftl, id)));
  if (die.sensed[reg].length == 1) registers.pop(ftl.register_links);
}

// One die's buffer is filled before the next, so that its program can begin.
void load(Log& ftl, std::uint32_t channel, Bus& bus) {
  const std::uint32_t onwards = bus.loaders & ~first_members(bus.last_loader);
  bus.last_loader = lowest(onwards != 0 ? onwards : bus.loaders);
  bus.loaders &= ~bit(bus.last_loader);
  Die& die = ftl.dies.edit(bus.last_loader * ftl.config.channels + channel);
  const std::uint32_t id = die.programs.head / kMaxStripeWidth;
  const std::uint32_t position =
      id * ftl.geometry.stripe_units + die.member * ftl.geometry.columns + die.loaded;
  const Stripe& stripe = ftl.in_flight[id];
  ftl.flash.ops.push(load_op(die.number, ftl.geometry.program_unit(stripe.superblock, stripe.row),
                             die.loaded, source_of(ftl, stripe, die.member, position),
                             spare_at(ftl, kUnitReads + position)));
  die.wants_load = false;
  die.loading = true;
}

}  // namespace

void await_unload(Log& ftl, const Die& die, std::uint32_t reg, bool for_gc) {
  Bus& bus = ftl.buses.edit(die.channel);
  if (for_gc) {
    bus.for_gc.push(ftl.register_links, die.number * 2 + reg);
  } else {
    bus.for_host.push(ftl.register_links, die.number * 2 + reg);
  }
  ftl.channels_to_schedule.mark(die.channel);
}

void want_load(Log& ftl, Die& die, bool wants) {
  if (wants == die.wants_load) return;
  die.wants_load = wants;
  ftl.buses.edit(die.channel).loaders ^= die.channel_bit;
  if (wants) ftl.channels_to_schedule.mark(die.channel);
}

void schedule_bus(Log& ftl, std::uint32_t channel) {
  Bus& bus = ftl.buses.edit(channel);
  const bool others_wait = !bus.for_gc.empty() || bus.loaders != 0;
  if (bus.transferring || (bus.for_host.empty() && !others_wait)) return;
  bus.transferring = true;
  if (!bus.for_host.empty() && (!others_wait || bus.overtaken < kMostOvertaken)) {
    if (others_wait && ftl.writers_stalled) ++bus.overtaken;
    return unload(ftl, bus.for_host);
  }
  bus.overtaken = 0;
  bus.for_gc.empty() ? load(ftl, channel, bus) : unload(ftl, bus.for_gc);
}

void transfer_done(Log& ftl, const FlashDone& done) {
  Die& die = ftl.dies.edit(done.plane);
  ftl.buses.edit(die.channel).transferring = false;
  ftl.channels_to_schedule.mark(die.channel);
  if (done.kind == FlashOpKind::kLoad) {
    die.loading = false;
    ++die.loaded;
    return schedule_die(ftl, die);
  }
  const std::uint32_t id = die.sensed[done.reg].pop(ftl.read_links);
  if (die.sensed[done.reg].empty()) ftl.planes_to_schedule.mark(die.number);
  unit_arrived(ftl, id, done);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
