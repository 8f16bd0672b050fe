#include "hls/ftl/log/tenancy.hpp"

#include <cstddef>

#include "hls/ftl/log/collector.hpp"
#include "hls/ftl/log/entries.hpp"
#include "hls/ftl/log/handover.hpp"
#include "hls/ftl/log/host_writes.hpp"
#include "hls/ftl/log/restart.hpp"
#include "hls/ftl/log/shares.hpp"
#include "hls/ftl/log/stripes.hpp"
#include "hls/ftl/requests.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kAdoptedPerStep = 8;
constexpr std::uint32_t kReportLines = sizeof(TenancyReport) / kLineBytes;
constexpr std::uint32_t kUsesLine = offsetof(TenancyReport, uses) / kLineBytes;
constexpr std::uint32_t kErasesLine = offsetof(TenancyReport, set_erases) / kLineBytes;
constexpr std::uint32_t kUsesPerLine = kLineBytes / sizeof(TenantUse);

void enter(Log& ftl, Dividing stage) {
  ftl.dividing.stage = stage;
  ftl.dividing.next = 0;
}

Line line_at(const TenancyReader& reader, std::uint32_t number) {
  const auto words = reader.record<kLineWords>(number * kLineBytes);
  Line line;
  for (unsigned i = 0; i < kLineWords; ++i) {
#pragma HLS UNROLL
    line.word[i] = words.word[i];
  }
  return line;
}

bool names_only_tenants(const Partition& partition, const Line& owners) {
  bool is_sound = true;
  for (unsigned offset = 0; offset < kLineBytes; ++offset) {
#pragma HLS UNROLL
    const std::uint32_t owner = byte_in(owners, offset);
    is_sound =
        is_sound && (owner == 0 || (owner < kMaxTenants && partition.terms[owner].pages != 0));
  }
  return is_sound;
}

Line report_line(const Log& ftl, std::uint32_t number) {
  const Geometry& geometry = ftl.geometry;
  if (number < kTenancyLines) return ftl.tenancy[number];
  if (number == kTenancyLines) return set_owners_line(ftl.partition);
  if (number < kUsesLine)
    return {{geometry.sets, geometry.width, geometry.depth, geometry.along ? 1U : 0U, ftl.swaps}};
  Line line{};
  if (number >= kErasesLine) {
    for (const auto word : upto<kLineWords>())
      line.word[word] = ftl.sets[(number - kErasesLine) * kLineWords + word].erases;
    return line;
  }
  for (const auto turn : upto<kUsesPerLine>()) {
    const Tenant& tenant = ftl.tenants[(number - kUsesLine) * kUsesPerLine + turn];
    line.word[4 * turn] = static_cast<std::uint32_t>(held_pages(tenant));
    line.word[4 * turn + 1] = tenant.share.slots;
    line.word[4 * turn + 2] = tenant.superblocks;
    line.word[4 * turn + 3] = tenant.strays;
  }
  return line;
}

// The writes that waited go to their tenants, who may be new, and the command then ends.
void continue_refiling(Log& ftl) {
  TenancyWork& work = ftl.dividing;
  if (!work.held_writes.empty()) {
    const std::uint32_t id = work.held_writes.pop(ftl.request_links);
    return file_change(ftl, id, ftl.requests[id].rest);
  }
  const std::uint32_t id = work.requests.pop(ftl.request_links);
  settle_request(ftl, id, ftl.requests.edit(id));
  enter(ftl, Dividing::kIdle);
}

void answer(Log& ftl, Status status, Refusal refusal = Refusal::kNone) {
  Request& request = ftl.requests.edit(ftl.dividing.requests.head);
  request.status = status;
  request.result = raw(refusal);
  enter(ftl, Dividing::kRefile);
}

bool is_quiet(const Log& ftl) {
  const auto is_busy = [](const Tenant& tenant) {
    return tenant.stripes_in_flight != 0 || ready_groups(tenant) != 0 || tenant.returning != 0 ||
           tenant.filling_slots != 0 || tenant.collector.awaits_owners;
  };
  return tenants_that(ftl, is_busy) == 0 && ftl.gc_reads == 0 && ftl.promised_reads == 0 &&
         ftl.filled.empty() && map_ops_waiting(ftl) == 0 && ftl.repair.waiting.empty();
}

// Whether the buffer could take all that is on flash.
bool can_empty_flash(const Log& ftl) {
  return tenants_that(ftl, [&](const Tenant& tenant) {
           return tenant.written_superblocks != 0 &&
                  !gc_has_slots(tenant, static_cast<std::uint32_t>(tenant.valid_pages) +
                                            ftl.geometry.sense_units);
         }) == 0;
}

Sets sound_sets(const Log& ftl, const Geometry& geometry) {
  Sets sound = first_sets(geometry.sets);
  for (const auto die : upto<kMaxDies>(geometry.dies)) {
    if (ftl.dies[die].dead) sound &= ~set_bit(geometry.seat_of(die).quotient);
  }
  return sound;
}

// A tenant whose terms stand keeps its sets, unless they are all formed anew.
Refusal place_tenants(const Log& ftl, Partition& proposed) {
  const Partition& present = ftl.partition;
  const bool regroups = proposed.along != present.along;
  proposed.sets[0] = first_sets(ftl.geometry.sets);
  bool holds_data =
      count_tenants(proposed) != 1 && held_pages(ftl.tenants[0]) > proposed.terms[0].pages;
  for (const auto number : each(first_members(kMaxTenants) & ~1U)) {
    const bool stands = proposed.terms[number].pages == present.terms[number].pages &&
                        proposed.terms[number].isolation == present.terms[number].isolation;
    holds_data = holds_data || (!stands && held_pages(ftl.tenants[number]) != 0);
    proposed.sets[number] = stands && !regroups ? present.sets[number] : 0;
    proposed.sets[0] &= ~proposed.sets[number];
  }
  const Geometry geometry(ftl.config, ftl.settings.shape, proposed.along);
  Shares shares;
  Refusal refusal = assign_sets(ftl.config, geometry, sound_sets(ftl, geometry), proposed);
  if (refusal == Refusal::kNone) refusal = share_out(ftl.config, geometry, proposed, shares);
  if (refusal != Refusal::kNone) return refusal;
  if (regroups && !can_empty_flash(ftl)) return Refusal::kRegrouping;
  return holds_data ? Refusal::kHoldsData : Refusal::kNone;
}

// Sets lie across the channels whenever they can, since a stripe then outlives a whole channel. But
// that must not cost a refusal, as it would if it spread dead dies over more sets.
Refusal propose(const Log& ftl, Partition& proposed) {
  if (!read_terms(ftl, ftl.recovery.reader, proposed)) return Refusal::kMalformed;
  proposed.along = needs_sets_along(ftl.geometry, proposed);
  const Refusal refusal = place_tenants(ftl, proposed);
  if (refusal == Refusal::kNone || proposed.along || !ftl.partition.along) return refusal;
  proposed.along = true;
  return place_tenants(ftl, proposed);
}

bool only_checks(const Log& ftl) {
  return (ftl.recovery.reader.record<2>(0).word[1] & kOnlyCheck) != 0;
}

void judge_proposal(Log& ftl) {
  Partition& proposed = ftl.dividing.proposed;
  const Refusal refusal = propose(ftl, proposed);
  if (refusal == Refusal::kMalformed) return answer(ftl, Status::kInvalidField, refusal);
  if (refusal != Refusal::kNone) return answer(ftl, Status::kCapacityExceeded, refusal);
  if (only_checks(ftl)) return answer(ftl, Status::kSuccess);
  if (proposed.along == ftl.partition.along) return enter(ftl, Dividing::kWrite);
  for (const auto number : each(all_tenants(ftl))) {
    ftl.tenants[number].empties = true;
    reconsider_victims(ftl.tenants[number]);
  }
  enter(ftl, Dividing::kEmpty);
}

void continue_reading(Log& ftl) {
  TenancyReader& reader = ftl.recovery.reader;
  if (reader.has_more_to_ask()) return reader.ask(ftl.memory, tag_for(MemoryFor::kRun, 0));
  if (reader.failed()) return answer(ftl, Status::kDataTransferError);
  only_checks(ftl) ? judge_proposal(ftl) : enter(ftl, Dividing::kQuiet);
}

// A new superblock is as worn as the most worn of its blocks. See as_grouped.
void prepare_regrouping(Log& ftl) {
  const Geometry& geometry = ftl.geometry;
  Geometry regrouped = geometry;
  regrouped.along = !geometry.along;
  const std::uint32_t number = ftl.dividing.next++;
  const std::uint32_t set = geometry.by_sets.split(number).remainder;
  std::uint64_t masks = 0;
  std::uint32_t erases = 0;
  for (const auto member : upto<kMaxStripeWidth>(geometry.width)) {
    const Division seat = geometry.seat_of(regrouped.die_at(set, member));
    const SuperblockRecord& old = ftl.superblocks[number - set + seat.quotient].kept;
    masks |= ((old.bad >> seat.remainder & 1U) |
              std::uint64_t{old.factory_bad >> seat.remainder & 1U} << 32U)
             << member;
    if (old.erases > erases) erases = old.erases;
  }
  Superblock& superblock = ftl.superblocks.edit(number);
  superblock.kept.opened_at = masks;
  if (erases > superblock.kept.erases) superblock.kept.erases = erases;
  store_superblock(ftl, number, superblock);
  if (ftl.dividing.next == geometry.superblocks) enter(ftl, Dividing::kWrite);
}

void await_landing(Log& ftl) {
  ftl.dividing.awaits_landing = true;
  confirm(ftl, MemoryFor::kCheckpoint);
}

// The sequence goes up, so that the drive is never again taken for a new one.
void continue_writing(Log& ftl) {
  const CardAddress copy = copy_address(ftl.at, 1 - ftl.tenancy_copy);
  const std::uint32_t number = ftl.dividing.next++;
  if (number != kTenancyLines) {
    return ftl.memory.write_line(copy + CardAddress{number} * kLineBytes,
                                 line_at(ftl.recovery.reader, number));
  }
  ftl.memory.write_line(copy + sizeof(Tenancy), set_owners_line(ftl.dividing.proposed));
  next_sequence(ftl);
  store_header(ftl);
  await_landing(ftl);
  enter(ftl, Dividing::kLand);
}

// No record may follow the new tenancy before that has landed.
void commit_tenancy(Log& ftl) {
  ftl.partition = ftl.dividing.proposed;
  ftl.tenancy_copy = 1 - ftl.tenancy_copy;
  ftl.memory.write_line(ftl.at.checkpoints,
                        {{ftl.tenancy_copy, ftl.partition.along ? 1U : 0U, ftl.swaps}});
  await_landing(ftl);
  enter(ftl, Dividing::kForget);
}

void continue_forgetting(Log& ftl) {
  TenancyWork& work = ftl.dividing;
  forget_group(ftl, work.next++);
  if (work.next != kMaxTenants * kMaxGroups) return;
  Queue waiting;
  for (const auto number : each(all_tenants(ftl)))
    waiting.append(ftl.request_links, ftl.tenants[number].writes);
  waiting.append(ftl.request_links, work.held_writes);
  work.held_writes = waiting;
  keep_tenancy(ftl, ftl.recovery.reader);
  start_tenants(ftl);
  enter(ftl, Dividing::kAdopt);
}

void continue_adopting(Log& ftl) {
  TenancyWork& work = ftl.dividing;
  for (const Turn turn : upto<kAdoptedPerStep>(ftl.geometry.superblocks - work.next)) {
    const Superblock was = ftl.superblocks[work.next];
    adopt_superblock(ftl, work.next++, was.kept, was.valid);
  }
  if (work.next == ftl.geometry.superblocks) enter(ftl, Dividing::kRequeue);
}

void continue_requeuing(Log& ftl) {
  TenancyWork& work = ftl.dividing;
  for (const Turn turn : upto<kAdoptedPerStep>(ftl.config.buffer_pages - work.next)) {
    BufferedPage& slot = ftl.buffered.edit(work.next);
    if (slot.mapped) adopt_buffered(ftl, work.next, slot, handle_of_group(slot.group));
    ++work.next;
  }
  if (work.next == ftl.config.buffer_pages) enter(ftl, Dividing::kSettle);
}

void begin_command(Log& ftl) {
  const FtlRequest& request = ftl.requests[ftl.dividing.requests.head].rest;
  if (request.kind == FtlRequestKind::kTenancy) return enter(ftl, Dividing::kReport);
  ftl.recovery.reader.begin(request.data, sizeof(Tenancy));
  enter(ftl, Dividing::kRead);
}

void continue_report(Log& ftl) {
  TenancyWork& work = ftl.dividing;
  const CardAddress report = ftl.requests[work.requests.head].rest.data;
  ftl.memory.write_line(report + CardAddress{work.next} * kLineBytes, report_line(ftl, work.next));
  if (++work.next == kReportLines) answer(ftl, Status::kSuccess);
}

}  // namespace

bool read_terms(const Log& ftl, const TenancyReader& reader, Partition& partition) {
  const auto head = reader.record<2>(0);
  bool is_sound = (head.word[1] & ~kOnlyCheck) == 0;
  for (const auto number : upto<kMaxTenants>()) {
    const auto words = reader.record<2>(kTermsLine * kLineBytes + number * sizeof(TenantTerms));
    TenantTerms& terms = partition.terms[number];
    terms = {words.word[0], static_cast<Isolation>(words.word[1] & 0xFFU)};
    is_sound = is_sound && terms.pages <= ftl.config.capacity_pages &&
               terms.isolation <= Isolation::kChannel &&
               (terms.isolation == Isolation::kNone) == (number == 0 || terms.pages == 0);
  }
  for (const auto turn : upto<kTenancyLines - kOwnersLine>()) {
    is_sound = is_sound && names_only_tenants(partition, line_at(reader, kOwnersLine + turn));
  }
  const std::uint32_t shift = head.word[0];
  return is_sound &&
         (count_tenants(partition) == 1 || (shift >= kLeastChunkShift && shift < 32 &&
                                            (ftl.config.capacity_pages - 1) >> shift < kMaxChunks));
}

void keep_tenancy(Log& ftl, const TenancyReader& reader) {
  for (const auto number : upto<kTenancyLines>())
    ftl.tenancy.replace(number) = line_at(reader, number);
  ftl.chunk_shift = reader.record<1>(0).word[0];
}

Line set_owners_line(const Partition& partition) {
  Line line{};
  for (const auto set : upto<kMaxSets>())
    line.word[set / 4] |= owner_of_set(partition, set) << set % 4 * 8;
  return line;
}

void accept_tenancy_command(Log& ftl, std::uint32_t id) {
  ftl.dividing.requests.push(ftl.request_links, id);
}

bool can_continue_tenancy(const Log& ftl) {
  const TenancyWork& work = ftl.dividing;
  const TenancyReader& reader = ftl.recovery.reader;
  if (work.requests.empty() || work.awaits_landing) return false;
  if (work.stage == Dividing::kRead) return reader.has_more_to_ask() || reader.has_arrived();
  if (work.stage == Dividing::kSettle) {
    return tenants_that(ftl, [&](const Tenant& tenant) { return can_hand_over(ftl, tenant); }) == 0;
  }
  if (is_read_only(ftl) || (work.stage != Dividing::kQuiet && work.stage != Dividing::kEmpty))
    return true;
  const std::uint32_t written =
      tenants_that(ftl, [](const Tenant& tenant) { return tenant.written_superblocks != 0; });
  return is_quiet(ftl) && (work.stage == Dividing::kQuiet || written == 0);
}

void continue_tenancy(Log& ftl) {
  const Dividing stage = ftl.dividing.stage;
  if (is_read_only(ftl) && stage >= Dividing::kQuiet && stage <= Dividing::kLand)
    return answer(ftl, Status::kWriteProtected);
  switch (stage) {
    case Dividing::kIdle:
      return begin_command(ftl);
    case Dividing::kReport:
      return continue_report(ftl);
    case Dividing::kRead:
      return continue_reading(ftl);
    case Dividing::kQuiet:
      return judge_proposal(ftl);
    case Dividing::kEmpty:
      return enter(ftl, Dividing::kRegroup);
    case Dividing::kRegroup:
      return prepare_regrouping(ftl);
    case Dividing::kWrite:
      return continue_writing(ftl);
    case Dividing::kLand:
      return commit_tenancy(ftl);
    case Dividing::kForget:
      return continue_forgetting(ftl);
    case Dividing::kAdopt:
      return continue_adopting(ftl);
    case Dividing::kRequeue:
      return continue_requeuing(ftl);
    case Dividing::kSettle:
      return answer(ftl, Status::kSuccess);
    case Dividing::kRefile:
      return continue_refiling(ftl);
  }
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
