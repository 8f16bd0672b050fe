#include "hls/ftl/log/die_queues.hpp"

#include "hls/ftl/log/buses.hpp"
#include "hls/ftl/log/space.hpp"
#include "hls/ftl/log/stripes.hpp"
#include "hls/ftl/log/unit_reads.hpp"
#include "hls/ftl/log/wounds.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kReadsPerPause = 16;

Pausing pausing_of(const Log& ftl, const Die& die) {
  const DieTiming& timing = ftl.settings.timing;
  if (die.long_work == ArrayUse::kErase) return timing.erase;
  return timing.program;
}

Nanos duration_of(const Log& ftl, const Die& die) {
  return die.long_work == ArrayUse::kErase ? ftl.config.timing.erase_ns
                                           : ftl.config.timing.program_ns;
}

Nanos time_until(const Log& ftl, Nanos time) { return later(time, ftl.now) - ftl.now; }

// Until the running program or erase has ended, or has been suspended at its next chance.
Nanos until_paused(const Log& ftl, const Die& die) {
  const Nanos left = time_until(ftl, die.long_until);
  if (die.suspends_left == 0 && die.pause == Pause::kRunning) return left;
  if (die.pause == Pause::kRequested) return time_until(ftl, die.sense_until);
  const Nanos every = pausing_of(ftl, die).every_ns;
  const Nanos done = duration_of(ftl, die) - earlier(left, duration_of(ftl, die));
  const Nanos to_chance = every == 0 ? 0 : every - remainder_of(done, every);
  return earlier(left, to_chance + ftl.config.timing.suspend_ns);
}

// Reads that follow each other in the queue and share a NAND page share a sense.
Queue take_page(Log& ftl, Queue& waiting, NandPage& page, std::uint32_t& units) {
  Queue taken;
  for (const Turn turn : upto<kMaxSenseUnits>(waiting.length)) {
    const UnitRead& read = ftl.unit_reads[waiting.head];
    if (!taken.empty() && (read.page != page || (units & bit(read.in_page)) != 0)) break;
    page = read.page;
    units |= bit(read.in_page);
    taken.push(ftl.read_links, waiting.pop(ftl.read_links));
  }
  return taken;
}

// Tenants that share a die take turns, so each gets as many senses however much it has queued.
Queue take_hosts_page(Log& ftl, Die& die, NandPage& page, std::uint32_t& units) {
  const std::uint32_t tenant = next_in_turn(die.readers, die.last_reader);
  const std::uint32_t place = die.number * kMaxTenants + tenant;
  Queue waiting = die.host_reads;
  if (tenant != 0) waiting = ftl.tenant_reads[place];
  const Queue taken = take_page(ftl, waiting, page, units);
  if (tenant == 0) {
    die.host_reads = waiting;
  } else {
    ftl.tenant_reads.replace(place) = waiting;
  }
  die.waiting_reads -= taken.length;
  die.last_reader = tenant;
  if (waiting.empty()) die.readers &= ~bit(tenant);
  return taken;
}

void sense(Log& ftl, Die& die, bool for_gc) {
  const std::uint8_t reg = die.sensed[0].empty() ? 0 : 1;
  if (reg == ftl.config.registers || !die.sensed[reg].empty()) return;
  NandPage page{};
  std::uint32_t units = 0;
  if (for_gc) {
    die.sensed[reg] = take_page(ftl, die.gc_reads, page, units);
  } else {
    die.sensed[reg] = take_hosts_page(ftl, die, page, units);
    ++die.reads_in_pause;
    if (ftl.writers_stalled) ++die.overtaken;
  }
  ftl.flash.ops.push(sense_op(die.number, reg, page, units));
  die.array = ArrayUse::kSense;
  die.senses_for_gc = for_gc;
  die.sense_until = ftl.now + (count_of(units) == 1 ? ftl.settings.timing.partial_read_ns
                                                    : ftl.config.timing.read_ns);
}

void suspend(Log& ftl, Die& die) {
  die.sense_until = ftl.now + until_paused(ftl, die);
  die.pause = Pause::kRequested;
  die.awaits_suspend = true;
  --die.suspends_left;
  ftl.flash.ops.push(pause_op(die.number, FlashOpKind::kSuspend));
}

void resume(Log& ftl, Die& die) {
  die.pause = Pause::kRunning;
  die.long_until += ftl.now + ftl.settings.timing.resume_ns;
  ftl.flash.ops.push(pause_op(die.number, FlashOpKind::kResume));
}

// The tenant whose program is next.
std::uint32_t writer_of(const Log& ftl, const Die& die) {
  return is_divided(ftl) ? ftl.in_flight[die.programs.head / kMaxStripeWidth].tenant : 0;
}

// A program whose buffer is loaded goes before an erase. Returns whether it wants a load.
bool begin_long_work(Log& ftl, Die& die) {
  const Geometry& geometry = ftl.geometry;
  DieSet& set = ftl.sets.edit(die.set);
  const bool erases = (set.unerased & bit(die.member)) != 0 && die.loaded == 0;
  if (!erases && die.loaded != geometry.columns) return !die.programs.empty();
  const Tenant& tenant = ftl.tenants[erases ? set.erasing_for : writer_of(ftl, die)];
  if (!has_turn(ftl.config.policy,
                {set.running, tenant.slots, tenant.share.slots, tenant.writers_stalled})) {
    set.awaiting_turn |= bit(die.member);
    return false;
  }
  if (erases) {
    const std::uint32_t block = geometry.by_sets.split(set.erasing).quotient;
    ftl.flash.ops.push(erase_op(die.number, DieUnit(block * ftl.config.pages_per_block)));
    die.works_for_gc = true;
  } else {
    const Stripe& stripe = ftl.in_flight[die.programs.head / kMaxStripeWidth];
    ftl.flash.ops.push(
        program_op(die.number, geometry.program_unit(stripe.superblock, stripe.row)));
    die.works_for_gc = is_gc_group(stripe.group);
  }
  ++set.running;
  die.long_work = erases ? ArrayUse::kErase : ArrayUse::kProgram;
  die.long_until = ftl.now + duration_of(ftl, die);
  die.suspends_left = ftl.config.suspend ? pausing_of(ftl, die).most : 0;
  die.overtaken = 0;
  return false;
}

// Returns whether it wants a load.
bool choose_work(Log& ftl, Die& die) {
  if (die.array == ArrayUse::kSense || die.loading || die.awaits_suspend) return false;
  const bool host_waits = die.waiting_reads != 0;
  if (die.pause == Pause::kPaused) {
    host_waits&& die.reads_in_pause < kReadsPerPause ? sense(ftl, die, false) : resume(ftl, die);
    return false;
  }
  if (die.long_work != ArrayUse::kIdle) {
    if (host_waits && die.suspends_left != 0) suspend(ftl, die);
    return false;
  }
  const bool is_owed = die.overtaken >= kMostOvertaken;
  if (host_waits && !is_owed) {
    sense(ftl, die, false);
    return false;
  }
  if (!die.gc_reads.empty()) {
    sense(ftl, die, true);
    if (die.array == ArrayUse::kSense) die.overtaken = 0;
    return false;
  }
  const bool wants_load = begin_long_work(ftl, die);
  if (host_waits && !wants_load && die.long_work == ArrayUse::kIdle) {
    die.overtaken = 0;
    sense(ftl, die, false);
  }
  return wants_load;
}

void begin_next_erase(Log& ftl, std::uint32_t number, DieSet& set) {
  if (set.erasing != kNone || set.to_erase.empty()) return;
  set.erasing = set.to_erase.pop(ftl.superblock_links);
  const SuperblockRecord& kept = ftl.superblocks[set.erasing].kept;
  set.erasing_for = kept.tenant;
  set.unerased = kept.members;
  for (const auto member : each(set.unerased)) {
    ftl.planes_to_schedule.mark(ftl.geometry.die_at(number, member));
  }
}

void member_erased(Log& ftl, Die& die, bool succeeded) {
  const std::uint32_t number = ftl.sets[die.set].erasing;
  note_outcome(ftl, die, number, succeeded);
  ++ftl.counters.erased_blocks;
  if (!succeeded) {
    ++faults(ftl).failed_erases;
    ftl.superblocks.edit(number).kept.bad |= bit(die.member);
  }
  DieSet& set = ftl.sets.edit(die.set);
  set.unerased &= ~bit(die.member);
  if (set.unerased != 0) return;
  set.erasing = kNone;
  begin_next_erase(ftl, die.set, set);
  finish_erase(ftl, number);
}

// The turn goes round, so that no member of a stripe is left for last again and again.
void end_long_work(Log& ftl, Die& die) {
  DieSet& set = ftl.sets.edit(die.set);
  const Members before = set.awaiting_turn & first_members(die.member);
  for (const auto member : each(set.awaiting_turn & ~before)) {
    ftl.planes_to_schedule.mark(ftl.geometry.die_at(die.set, member));
  }
  for (const auto member : each(before))
    ftl.planes_to_schedule.mark(ftl.geometry.die_at(die.set, member));
  set.awaiting_turn = 0;
  --set.running;
  die.long_work = ArrayUse::kIdle;
  die.pause = Pause::kRunning;
  die.works_for_gc = false;
}

void sense_ended(Log& ftl, Die& die, const FlashDone& done) {
  const bool for_gc = die.senses_for_gc;
  die.array = ArrayUse::kIdle;
  die.senses_for_gc = false;
  if (done.status == FlashStatus::kOk) return await_unload(ftl, die, done.reg, for_gc);
  bury(ftl, die);
  for (const Turn turn : upto<kMaxSenseUnits>(die.sensed[done.reg].length)) {
    unit_arrived(ftl, die.sensed[done.reg].pop(ftl.read_links), done);
  }
}

void suspend_ended(Log& ftl, Die& die, bool paused) {
  die.awaits_suspend = false;
  die.pause = paused ? Pause::kPaused : Pause::kRunning;
  if (!paused) {
    die.suspends_left = 0;
    return;
  }
  die.long_until = time_until(ftl, die.long_until + ftl.config.timing.suspend_ns);
  die.reads_in_pause = 0;
  ++ftl.counters.suspensions;
}

}  // namespace

Nanos wait_at(const Log& ftl, const Die& die) {
  const Nanos queued = Nanos{die.waiting_reads} * ftl.settings.timing.partial_read_ns;
  if (die.array == ArrayUse::kSense) return queued + time_until(ftl, die.sense_until);
  if (die.long_work == ArrayUse::kIdle || die.pause == Pause::kPaused) return queued;
  return queued + until_paused(ftl, die);
}

void schedule_die(Log& ftl, Die& die) { want_load(ftl, die, choose_work(ftl, die)); }

void queue_erase(Log& ftl, std::uint32_t superblock) {
  if (ftl.read_only == ReadOnly::kDataPathFault) return;
  const std::uint32_t number = ftl.superblocks[superblock].set;
  DieSet& set = ftl.sets.edit(number);
  set.to_erase.push(ftl.superblock_links, superblock);
  begin_next_erase(ftl, number, set);
}

void array_done(Log& ftl, const FlashDone& done) {
  Die& die = ftl.dies.edit(done.plane);
  const bool succeeded = done.status == FlashStatus::kOk;
  if (done.kind == FlashOpKind::kSense) {
    sense_ended(ftl, die, done);
  } else if (done.kind == FlashOpKind::kSuspend) {
    suspend_ended(ftl, die, succeeded);
  } else if (done.kind == FlashOpKind::kErase) {
    end_long_work(ftl, die);
    member_erased(ftl, die, succeeded);
  } else {
    const std::uint32_t stripe = die.programs.pop(ftl.program_links) / kMaxStripeWidth;
    end_long_work(ftl, die);
    die.loaded = 0;
    note_outcome(ftl, die, ftl.in_flight[stripe].superblock, succeeded);
    member_programmed(ftl, stripe, die.member, succeeded);
  }
  ftl.planes_to_schedule.mark(die.number);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
