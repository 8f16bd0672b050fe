#include "hls/ftl/log/stripes.hpp"

#include "hls/ftl/health.hpp"
#include "hls/ftl/jobs.hpp"
#include "hls/ftl/log/entries.hpp"
#include "hls/ftl/log/slots.hpp"
#include "hls/ftl/log/space.hpp"
#include "hls/ftl/log/wounds.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kUnitsPerStep = 8;

std::uint32_t units_per_step(const Log& ftl) {
  return fewer(kUnitsPerStep, ftl.geometry.sense_units);
}

// GC's groups go first, so that the host takes no free superblock that GC is waiting for.
void begin_stripe(Log& ftl, Tenant& tenant) {
  const std::uint32_t ready = ready_groups(tenant);
  const std::uint32_t group =
      31 - __builtin_clz((ready & kGcGroups) != 0 ? ready & kGcGroups : ready);
  const std::uint32_t queued = ftl.placement[group_at(tenant, group)].queued;
  if (queued == 0) return close_group(ftl, tenant, group);
  const Stripe stripe = claim_row(ftl, tenant, group);
  if (stripe.members == 0) return;
  if ((tenant.leaving_groups & bit(group)) != 0 &&
      queued <= ftl.geometry.data_units(stripe.members)) {
    close_group(ftl, tenant, group);
  }
  ftl.gathering = {ftl.free_in_flight.take(ftl.in_flight_links), 0};
  ftl.in_flight.replace(ftl.gathering.stripe) = stripe;
  ++tenant.stripes_in_flight;
}

// Pages may be overwritten while the stripe is gathered, and zeros then make up the number.
void gather_unit(Log& ftl, const Stripe& stripe, std::uint32_t first, std::uint32_t offset) {
  const std::uint32_t number =
      ftl.placement[group_at(ftl.tenants[stripe.tenant], stripe.group)].oldest;
  std::uint32_t crc = kCrcOfZeros;
  std::uint32_t logical = kNone;
  ftl.positions.replace(first + offset) = number;
  if (number != kNone) {
    BufferedPage& slot = ftl.buffered.edit(number);
    dequeue(ftl, slot);
    ++slot.holds;
    crc = slot.crc;
    logical = raw(slot.page);
  }
  if (!ftl.config.check_spares) return;
  const std::uint64_t stamp = stamp_for(unit_in(ftl, stripe, offset), stripe.erases);
  ftl.memory.write_line(spare_at(ftl, kUnitReads + first + offset),
                        {{raw(PageKind::kData), crc, low_word(stamp), high_word(stamp), logical, 0,
                          0, low_word(ftl.sequence), high_word(ftl.sequence)}});
}

void fold_column(Log& ftl, Stripe& stripe, std::uint32_t first, std::uint32_t column) {
  const std::uint32_t columns = ftl.geometry.columns;
  const std::uint32_t parity = first + stripe.parity * columns + column;
  const Members data = stripe.members & ~bit(stripe.parity);
  XorJob job(count_of(data), scratch_at(ftl, kUnitReads + parity), JobFor::kParity, parity);
  std::uint32_t crcs = 0;
  for (const auto member : each(data)) {
    const std::uint32_t slot = ftl.positions[first + member * columns + column];
    job.add(ftl, slot == kNone ? ftl.at.zero_page : slot_page(ftl, slot));
    if (ftl.config.check_spares) crcs ^= slot == kNone ? kCrcOfZeros : ftl.buffered[slot].crc;
  }
  ftl.positions.replace(parity) = crcs;
  if (column == 0) stripe.pending = columns;
}

// A page that has been overwritten meanwhile is stale at once. One of a failed stripe is queued
// again.
void commit_units(Log& ftl, const Stripe& stripe, std::uint32_t first, std::uint32_t offset) {
  const Unit unit = unit_in(ftl, stripe, offset);
  Line owners{};
  WordSet named = 0;
  for (const auto turn : upto<kUnitsPerStep>(units_per_step(ftl))) {
    const std::uint32_t number = ftl.positions[first + offset + turn];
    if (number == kNone) continue;
    BufferedPage& slot = ftl.buffered.edit(number);
    if (slot.mapped && stripe.failed) {
      ++ftl.tenants[slot.tenant].unplaced;
      enqueue(ftl, number, slot);
    } else if (slot.mapped) {
      const std::uint32_t word = (raw(unit) + turn) % kLineWords;
      store_entry(ftl, slot.page, entry_for(on_flash(Unit(raw(unit) + turn)), slot.heat));
      owners.word[word] = raw(slot.page) + 1;
      named |= bit(word);
      unmap_slot(ftl, number, slot);
    }
    release_slot(ftl, number, slot);
  }
  if (named == 0) return;
  ftl.memory.write_line(owner_address(ftl.at, unit), owners, named);
  add_valid(ftl, ftl.superblocks.edit(stripe.superblock), count_of(named));
}

}  // namespace

void continue_gathering(Log& ftl, Tenant& tenant) {
  StripeCursor& cursor = ftl.gathering;
  if (cursor.stripe == kNone) return begin_stripe(ftl, tenant);
  const Geometry& geometry = ftl.geometry;
  Stripe& stripe = ftl.in_flight.edit(cursor.stripe);
  const std::uint32_t first = cursor.stripe * geometry.stripe_units;
  if (cursor.next >= geometry.stripe_units) {
    fold_column(ftl, stripe, first, cursor.next - geometry.stripe_units);
    if (++cursor.next == geometry.stripe_units + geometry.columns) cursor.stripe = kNone;
  } else if (!skip_member(geometry, stripe, cursor.next)) {
    for (const Turn turn : upto<kUnitsPerStep>(units_per_step(ftl))) {
      gather_unit(ftl, stripe, first, cursor.next++);
    }
  }
}

// If the lane fails, the stripe never ends, so its pages stay in the buffer.
void parity_folded(Log& ftl, std::uint32_t position, const KernelStatus& status) {
  if (status.code != KernelCode::kOk) return turn_read_only(ftl, ReadOnly::kDataPathFault);
  const Division where = ftl.geometry.by_stripe.split(position);
  Stripe& stripe = ftl.in_flight.edit(where.quotient);
  if (ftl.config.check_spares) {
    store_spare(ftl, spare_at(ftl, kUnitReads + position), PageKind::kParity, status.value,
                stamp_for(unit_in(ftl, stripe, where.remainder), stripe.erases), kNone,
                ftl.positions[position]);
  }
  if (--stripe.pending == 0) confirm(ftl, MemoryFor::kSpares, where.quotient);
}

void queue_programs(Log& ftl, std::uint32_t id) {
  if (ftl.read_only == ReadOnly::kDataPathFault) return;
  Stripe& stripe = ftl.in_flight.edit(id);
  stripe.pending = count_of(stripe.members);
  for (const auto member : each(stripe.members)) {
    const std::uint32_t die = ftl.geometry.die_at(stripe.set, member);
    ftl.dies.edit(die).programs.push(ftl.program_links, id * kMaxStripeWidth + member);
    ftl.planes_to_schedule.mark(die);
  }
}

CardAddress source_of(const Log& ftl, const Stripe& stripe, std::uint32_t member,
                      std::uint32_t position) {
  if (member == stripe.parity) return scratch_at(ftl, kUnitReads + position);
  const std::uint32_t slot = ftl.positions[position];
  return slot == kNone ? ftl.at.zero_page : slot_page(ftl, slot);
}

void member_programmed(Log& ftl, std::uint32_t id, std::uint32_t member, bool succeeded) {
  Stripe& stripe = ftl.in_flight.edit(id);
  const std::uint32_t units = ftl.geometry.columns;
  if (member == stripe.parity) {
    ftl.counters.parity_programs += units;
    traffic(ftl).parity_programs += units;
  } else if (!is_gc_group(stripe.group)) {
    ftl.counters.host_programs += units;
    traffic(ftl).host_programs += units;
  } else {
    ftl.counters.gc_programs += units;
    traffic(ftl).gc_programs += units;
  }
  if (!succeeded) {
    stripe.failed = true;
    ++faults(ftl).failed_programs;
    distrust(ftl, stripe.superblock, bit(member));
  }
  if (--stripe.pending == 0) ftl.programmed.push(ftl.in_flight_links, id);
}

void continue_commit(Log& ftl) {
  StripeCursor& cursor = ftl.committing;
  const Geometry& geometry = ftl.geometry;
  if (cursor.stripe == kNone) cursor = {ftl.programmed.pop(ftl.in_flight_links), 0};
  const Stripe& stripe = ftl.in_flight[cursor.stripe];
  if (!skip_member(geometry, stripe, cursor.next)) {
    commit_units(ftl, stripe, cursor.stripe * geometry.stripe_units, cursor.next);
    cursor.next += units_per_step(ftl);
  }
  if (cursor.next != geometry.stripe_units) return;
  end_stripe(ftl, stripe);
  ftl.free_in_flight.give_back(ftl.in_flight_links, cursor.stripe);
  --ftl.tenants[stripe.tenant].stripes_in_flight;
  cursor.stripe = kNone;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
