#include "hls/ftl/log/unit_reads.hpp"

#include "hls/ftl/log/host_reads.hpp"
#include "hls/ftl/log/sorting.hpp"
#include "hls/ftl/log/space.hpp"
#include "hls/ftl/log/wounds.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

void queue_host_read(Log& ftl, std::uint32_t id, Die& die) {
  const std::uint32_t tenant =
      is_divided(ftl) ? ftl.superblocks[ftl.unit_reads[id].superblock].kept.tenant : 0;
  if (tenant == 0) {
    die.host_reads.push(ftl.read_links, id);
  } else {
    ftl.tenant_reads.edit(die.number * kMaxTenants + tenant).push(ftl.read_links, id);
  }
  ++die.waiting_reads;
  die.readers |= bit(tenant);
}

void queue_at_die(Log& ftl, std::uint32_t id, Die& die, bool for_gc) {
  if (for_gc) {
    die.gc_reads.push(ftl.read_links, id);
  } else {
    queue_host_read(ftl, id, die);
  }
  ftl.planes_to_schedule.mark(die.number);
}

std::uint32_t helper_of(const Log& ftl, std::uint32_t rebuild, std::uint32_t member) {
  return kFirstHelper + rebuild * ftl.geometry.width + member;
}

void end_read(Log& ftl, std::uint32_t id, const UnitRead& read, bool succeeded, std::uint32_t crc) {
  Superblock& superblock = ftl.superblocks.edit(read.superblock);
  --superblock.readers;
  erase_if_drained(ftl, read.superblock, superblock);
  if (read.reader == Reader::kHost) {
    end_host_page(ftl, read.owner, succeeded);
    return ftl.free_host_reads.give_back(ftl.read_links, id);
  }
  BufferedPage& slot = ftl.buffered.edit(read.owner);
  slot.crc = crc;
  slot.is_lost = !succeeded;
  if (succeeded && read.is_bad) ++faults(ftl).repaired_pages;
  slot.is_sorted ? sorted_page_arrived(ftl) : ftl.filled.push(ftl.slot_links, read.owner);
  ftl.free_gc_reads.give_back(ftl.read_links, id);
  --ftl.gc_reads;
  --ftl.tenants[slot.tenant].collector.reads;
}

// A rebuild that was only meant to save time leaves the page's own copy to try.
void end_rebuild(Log& ftl, std::uint32_t number, const Rebuild& rebuild, bool succeeded) {
  UnitRead& read = ftl.unit_reads.edit(rebuild.read);
  ftl.free_rebuilds.give_back(ftl.rebuild_links, number);
  if (!succeeded && !read.is_bad) return read_directly(ftl, rebuild.read, read);
  if (succeeded) ++ftl.counters.regenerated_pages;
  end_read(ftl, rebuild.read, read, succeeded, rebuild.crc);
}

bool is_sound(const Log& ftl, const UnitRead& read, const FlashDone& done) {
  if (done.status != FlashStatus::kOk) return false;
  if (!ftl.config.check_spares) return true;
  const SpareHeader& spare = done.spare;
  const bool is_right = read.reader == Reader::kHelper ||
                        (spare.kind == PageKind::kData && spare.logical == raw(read.logical));
  return is_right &&
         spare.sequence == stamp_for(read.unit, ftl.superblocks[read.superblock].kept.erases);
}

void helper_arrived(Log& ftl, std::uint32_t number, bool sound, const SpareHeader& spare) {
  Rebuild& rebuild = ftl.rebuilding.edit(number);
  rebuild.failed = rebuild.failed || !sound;
  rebuild.crc ^= spare.kind == PageKind::kParity ? spare.members : spare.crc;
  if (--rebuild.pending != 0) return;
  if (rebuild.failed) return end_rebuild(ftl, number, rebuild, false);
  ftl.to_fold.push(ftl.rebuild_links, number);
}

}  // namespace

void read_directly(Log& ftl, std::uint32_t id, UnitRead& read) {
  Die& die = ftl.dies.edit(read.die);
  if (!die.dead) return queue_at_die(ftl, id, die, read.reader == Reader::kGc);
  read.is_bad = true;
  ftl.to_rebuild.push(ftl.read_links, id);
}

void begin_rebuild(Log& ftl, std::uint32_t id, const UnitRead& read) {
  const std::uint32_t number = ftl.free_rebuilds.take(ftl.rebuild_links);
  const Die& own_die = ftl.dies[read.die];
  const std::uint32_t own = own_die.member;
  const Members helpers = ftl.superblocks[read.superblock].kept.members & ~bit(own);
  ftl.rebuilding.replace(number) = {id, count_of(helpers), 0, helpers, false};
  for (const auto member : each(helpers)) {
    const std::uint32_t helper = helper_of(ftl, number, member);
    const auto die = static_cast<std::uint8_t>(ftl.geometry.die_at(own_die.set, member));
    const Unit unit = Unit(raw(read.unit) + (member - own) * ftl.geometry.columns);
    ftl.unit_reads.replace(helper) = {
        scratch_at(ftl, helper), unit,         read.page, read.logical,   number,
        read.superblock,         read.in_page, die,       Reader::kHelper};
    queue_at_die(ftl, helper, ftl.dies.edit(die), read.reader == Reader::kGc);
  }
}

void unit_arrived(Log& ftl, std::uint32_t id, const FlashDone& done) {
  UnitRead& read = ftl.unit_reads.edit(id);
  const bool sound = is_sound(ftl, read, done);
  const bool is_weak = sound && 2 * done.spare.bit_errors > ftl.config.ecc_bits;
  if (!sound || is_weak) distrust(ftl, read.superblock, 0);
  if (is_weak && read.reader == Reader::kGc) ++faults(ftl).refreshed_pages;
  if (read.reader == Reader::kHelper) return helper_arrived(ftl, read.owner, sound, done.spare);
  if (sound) return end_read(ftl, id, read, true, done.spare.crc);
  read.is_bad = true;
  ftl.to_rebuild.push(ftl.read_links, id);
}

void unit_rebuilt(Log& ftl, std::uint32_t number, const KernelStatus& status) {
  const Rebuild& rebuild = ftl.rebuilding[number];
  const bool matches = !ftl.config.check_spares || status.value == rebuild.crc;
  end_rebuild(ftl, number, rebuild, status.code == KernelCode::kOk && matches);
}

void advance_rebuild(Log& ftl) {
  if (ftl.to_fold.empty() || !lane_has_room(ftl)) {
    const std::uint32_t id = ftl.to_rebuild.pop(ftl.read_links);
    return begin_rebuild(ftl, id, ftl.unit_reads[id]);
  }
  const std::uint32_t number = ftl.to_fold.pop(ftl.rebuild_links);
  const Rebuild& rebuild = ftl.rebuilding[number];
  XorJob job(count_of(rebuild.helpers), ftl.unit_reads[rebuild.read].target, JobFor::kRegeneration,
             number);
  for (const auto member : each(rebuild.helpers)) {
    job.add(ftl, scratch_at(ftl, helper_of(ftl, number, member)));
  }
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
