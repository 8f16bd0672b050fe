#include "hls/ftl/log/host_reads.hpp"

#include "hls/ftl/log/die_queues.hpp"
#include "hls/ftl/log/slots.hpp"
#include "hls/ftl/log/unit_reads.hpp"
#include "hls/ftl/requests.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kAdmittedPerStep = 4;

struct Route {
  Nanos wait;
  bool is_rebuilt;
  bool meets_gc;
};

// The policy is asked only about a read that would wait for other work than the host's reads.
Route choose_route(const Log& ftl, const Place& place, const Die& die, Members members) {
  const bool is_blocked = die.long_work != ArrayUse::kIdle || die.senses_for_gc;
  const Route direct{wait_at(ftl, die), false, die.works_for_gc || die.senses_for_gc};
  if (!is_blocked || !ftl.policy.rebuilds || ftl.free_rebuilds.exhausted()) return direct;
  const Members helpers = members & ~bit(place.member);
  RebuildView view{direct.wait, 0, ftl.rebuild_ns};
  bool meets_gc = false;
  for (const auto member : each(helpers)) {
    const Die& helper = ftl.dies[ftl.geometry.die_at(place.set, member)];
    view.helpers_wait = later(view.helpers_wait, wait_at(ftl, helper));
    meets_gc = meets_gc || helper.works_for_gc || helper.senses_for_gc;
    if (helper.dead || view.helpers_wait >= direct.wait) return direct;
  }
  if (!rebuilds(ftl.config.policy, view)) return direct;
  return {view.helpers_wait + view.extra_ns, true, meets_gc};
}

void read_from_flash(Log& ftl, std::uint32_t id, UnitRead& read, Request& request) {
  const Place place = ftl.geometry.locate(read.unit);
  Superblock& superblock = ftl.superblocks.edit(place.superblock);
  ++superblock.readers;
  read.page = place.page;
  read.superblock = place.superblock;
  read.in_page = static_cast<std::uint8_t>(place.in_page);
  read.die = static_cast<std::uint8_t>(place.die);
  const Route route = choose_route(ftl, place, ftl.dies[place.die], superblock.kept.members);
  if (route.meets_gc) request.result |= kResultMetGc;
  route.is_rebuilt ? begin_rebuild(ftl, id, read) : read_directly(ftl, id, read);
}

// Its `superblock` is the slot, or kNone for zeros.
void read_from_ram(Log& ftl, std::uint32_t id, UnitRead& read, Location where) {
  read.superblock = where == kNowhere ? kNone : slot_of(where);
  if (where != kNowhere) {
    ++ftl.buffered.edit(slot_of(where)).holds;
    ++ftl.counters.buffer_hits;
  }
  copy_page(ftl, where == kNowhere ? ftl.at.zero_page : slot_page(ftl, slot_of(where)), read.target,
            JobFor::kTask, id);
}

void join_line(Log& ftl, std::uint32_t id, const Request& request) {
  if (ftl.reads.empty()) ftl.first_read_at = request.accepted_at + ftl.settings.firmware_ns;
  ftl.reads.push(static_cast<std::uint16_t>(id));
}

// Reads are looked up in order, so a tenant that took all of kHostReads would hold up the others.
// Each has its part of them, or else one read.
void admit_reads(Log& ftl, std::uint32_t tenant) {
  ReadLine& line = ftl.read_lines[tenant];
  const std::uint32_t tenants =
      count_of(tenants_that(ftl, [](const Tenant& other) { return !other.empties; }));
  for (const Turn turn : upto<kAdmittedPerStep>(line.waiting.length)) {
    const Request& request = ftl.requests[line.waiting.head];
    const std::uint32_t pages = line.admitted_pages + request.rest.pages;
    if (line.admitted_pages != 0 && pages * tenants > kHostReads) return;
    const std::uint32_t id = line.waiting.pop(ftl.request_links);
    ftl.admissions.replace(id) = {static_cast<std::uint16_t>(tenant), request.rest.pages};
    line.admitted_pages = pages;
    ++ftl.admitted_reads;
    join_line(ftl, id, request);
  }
}

// The read is about to be answered.
void end_admission(Log& ftl, std::uint32_t id) {
  if (ftl.admitted_reads == 0) return;
  const Admission admission = ftl.admissions[id];
  if (admission.pages == 0) return;
  ftl.admissions.replace(id) = {};
  ftl.read_lines[admission.tenant].admitted_pages -= admission.pages;
  --ftl.admitted_reads;
  admit_reads(ftl, admission.tenant);
}

void drop_first_read(Log& ftl) {
  ftl.reads.drop();
  if (ftl.reads.empty()) return;
  ftl.first_read_at = ftl.requests[ftl.reads.front()].accepted_at + ftl.settings.firmware_ns;
}

void give_verdict(Log& ftl, std::uint32_t id, Request& request) {
  const Deadline deadline = request.rest.deadline;
  request.rest.deadline.within_ns = 0;
  ftl.first_read_is_judged = false;
  // Its map is to be fetched again, and its completion posted.
  const Nanos own_ns = Nanos{4} * ftl.config.memory_latency_clocks * ftl.config.clock_ps / 1000;
  const Nanos needs = ftl.now - request.accepted_at + ftl.judge.needs + own_ns;
  const Nanos us = earlier((needs + 999) / 1000, kNone >> kResultRemainingShift);
  request.result = low_word(us) << kResultRemainingShift;
  const bool excused = (deadline.flags & kDeadlineOnlyGc) != 0 && !ftl.judge.meets_gc;
  if (needs <= deadline.within_ns || excused) return;
  request.result |= kResultLate;
  if ((deadline.flags & kDeadlineAdvisory) != 0) return;
  request.status = Status::kBusy;
  ++ftl.counters.busy_reads;
  drop_first_read(ftl);
  end_admission(ftl, id);
  reply(ftl, id, request);
}

// The read's own pages on one die follow each other. Other reads' transfers are left out.
void judge_unit(Log& ftl, const Request& request, Unit unit) {
  const Place place = ftl.geometry.locate(unit);
  Die& die = ftl.dies.edit(place.die);
  const Route route = choose_route(ftl, place, die, ftl.superblocks[place.superblock].kept.members);
  const bool is_first = die.judged_order != request.order + 1;
  if (is_first) die.judged_ns = ftl.config.timing.transfer_ns;
  die.judged_ns += is_first || die.judged_page != place.page ? ftl.settings.timing.partial_read_ns
                                                             : ftl.config.timing.transfer_ns;
  die.judged_order = request.order + 1;
  die.judged_page = place.page;
  ftl.judge.needs = later(ftl.judge.needs, route.wait + die.judged_ns);
  ftl.judge.meets_gc = ftl.judge.meets_gc || route.meets_gc;
}

MapOp cut_look_up(FtlRequest& rest, MapFor purpose, std::uint32_t id) {
  const std::uint32_t pages =
      fewer(rest.pages, kPagesPerLookUp - rest.first_page % kPagesPerLookUp);
  const MapOp op{purpose, LogicalPage(rest.first_page), pages, id, rest.data};
  cut_pages(rest, pages);
  return op;
}

}  // namespace

void accept_host_read(Log& ftl, std::uint32_t id, const Request& request) {
  if (!is_divided(ftl)) return join_line(ftl, id, request);
  const std::uint32_t tenant = owner_of(ftl, LogicalPage(request.rest.first_page));
  ftl.read_lines[tenant].waiting.push(ftl.request_links, id);
  admit_reads(ftl, tenant);
}

// A read with a deadline goes through the map twice, and holds up the line in between.
void look_up_next(Log& ftl) {
  const std::uint32_t id = ftl.reads.front();
  Request& request = ftl.requests.edit(id);
  if (request.rest.deadline.within_ns != 0) {
    if (!ftl.first_read_is_judged) {
      ftl.first_read_is_judged = true;
      ftl.judge.rest = request.rest;
      ftl.judge.needs = 0;
      ftl.judge.meets_gc = false;
    }
    return push_map_op(ftl, cut_look_up(ftl.judge.rest, MapFor::kJudge, id));
  }
  const MapOp op = cut_look_up(request.rest, MapFor::kRead, id);
  push_map_op(ftl, op);
  ftl.promised_reads += op.pages;
  ftl.counters.read_pages += op.pages;
  request.pending += op.pages;
  if (request.rest.pages != 0) return;
  --request.pending;
  drop_first_read(ftl);
}

void route_reads(Log& ftl, const MapOp& op, const Line& entries) {
  for (const auto turn : upto<kPagesPerLookUp>(op.pages)) {
    const LogicalPage page = LogicalPage(raw(op.page) + turn);
    const Location where = location_in(entries.word[raw(page) % kLineWords]);
    if (op.failed || where == kLost) {
      end_host_page(ftl, op.owner, false);
      continue;
    }
    const std::uint32_t id = ftl.free_host_reads.take(ftl.read_links);
    UnitRead& read = ftl.unit_reads.replace(id);
    read = {op.data + CardAddress{turn} * kPageBytes, unit_of(where), {}, page, op.owner};
    if (is_on_flash(where)) {
      read_from_flash(ftl, id, read, ftl.requests.edit(op.owner));
    } else {
      read_from_ram(ftl, id, read, where);
    }
  }
}

void judge_reads(Log& ftl, const MapOp& op, const Line& entries) {
  Request& request = ftl.requests.edit(op.owner);
  for (const auto turn : upto<kPagesPerLookUp>(op.failed ? 0 : op.pages)) {
    const Location where = location_in(entries.word[(raw(op.page) + turn) % kLineWords]);
    if (is_on_flash(where)) judge_unit(ftl, request, unit_of(where));
  }
  if (raw(op.page) + op.pages == request.rest.first_page + request.rest.pages) {
    give_verdict(ftl, op.owner, request);
  }
}

void end_host_page(Log& ftl, std::uint32_t id, bool succeeded) {
  Request& request = ftl.requests.edit(id);
  --ftl.promised_reads;
  if (!succeeded) {
    request.status = Status::kUnrecoveredRead;
    ++faults(ftl).unrecovered_reads;
  }
  if (request.pending == 1) end_admission(ftl, id);
  settle_request(ftl, id, request);
}

void page_copied_out(Log& ftl, std::uint32_t id, const KernelStatus& status) {
  const UnitRead& read = ftl.unit_reads[id];
  std::uint32_t crc = kCrcOfZeros;
  if (read.superblock != kNone) {
    BufferedPage& slot = ftl.buffered.edit(read.superblock);
    crc = slot.crc;
    release_slot(ftl, read.superblock, slot);
  }
  const bool copied = status.code == KernelCode::kOk;
  if (!copied) ftl.requests.edit(read.owner).status = Status::kDataTransferError;
  end_host_page(ftl, read.owner, !copied || !ftl.config.check_spares || status.value == crc);
  ftl.free_host_reads.give_back(ftl.read_links, id);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
