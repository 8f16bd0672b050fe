#include "hls/ftl/log/log.hpp"

#include "hls/ftl/health.hpp"
#include "hls/ftl/log/buses.hpp"
#include "hls/ftl/log/collector.hpp"
#include "hls/ftl/log/die_queues.hpp"
#include "hls/ftl/log/duties.hpp"
#include "hls/ftl/log/handles.hpp"
#include "hls/ftl/log/host_reads.hpp"
#include "hls/ftl/log/host_writes.hpp"
#include "hls/ftl/log/midas.hpp"
#include "hls/ftl/log/restart.hpp"
#include "hls/ftl/log/stalls.hpp"
#include "hls/ftl/log/stripes.hpp"
#include "hls/ftl/log/tenancy.hpp"
#include "hls/ftl/log/unit_reads.hpp"
#include "hls/ftl/requests.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kResponsesTaken = 4;
constexpr std::uint32_t kDiesPerStep = 3;
constexpr std::uint32_t kBusesPerStep = 2;
// GC stops and starts at any page, so a window need only be long beside an erase.
constexpr std::uint32_t kErasesPerWindow = 32;

void take_confirmation(Log& ftl, const MemoryTag<MemoryFor>& tag, const MemoryResponse& response) {
  ftl.lost_a_write = ftl.lost_a_write || response.failed;
  if (!ftl.lost_a_write) release_cooled_slots(ftl);
  if (tag.purpose == MemoryFor::kReply) {
    Request request = ftl.requests[tag.number];
    if (ftl.lost_a_write && request.status == Status::kSuccess) {
      request.status = Status::kDataTransferError;
    }
    return reply(ftl, tag.number, request);
  }
  if (tag.purpose == MemoryFor::kContents) take_map_response(ftl, tag.number, response, false);
  if (tag.purpose == MemoryFor::kSpares) queue_programs(ftl, tag.number);
  if (tag.purpose == MemoryFor::kClaim) queue_erase(ftl, tag.number);
  if (tag.purpose == MemoryFor::kCheckpoint) ftl.dividing.awaits_landing = false;
  if (tag.purpose == MemoryFor::kRecovered) ftl.mode = Mode::kServing;
}

// Tables that cannot be read or written are no basis for another change to flash.
void take_response(Log& ftl, const MemoryResponse& response) {
  const auto tag = MemoryTag<MemoryFor>::unpack(response.tag);
  if (response.failed) turn_read_only(ftl, ReadOnly::kDataPathFault);
  if (tag.purpose == MemoryFor::kMap) return take_map_response(ftl, tag.number, response, true);
  if (tag.purpose == MemoryFor::kOwners)
    return take_victim_owners(ftl.tenants[tag.number].collector, response);
  if (tag.purpose == MemoryFor::kRun) return ftl.recovery.reader.take(tag.number, response);
  take_confirmation(ftl, tag, response);
}

// In blocks, each of which stands for its share of parity too.
void count_free_blocks(Log& ftl, std::int64_t room) {
  ftl.counters.free_blocks = divide(room * ftl.geometry.width, ftl.geometry.superblock_data);
  ftl.counted_room = room;
}

void take_request(Log& ftl, const FtlRequest& incoming) {
  const std::uint32_t id = ftl.free_requests.take();
  Request& request = ftl.requests.replace(id);
  request = {incoming, ftl.next_order++, 1, Status::kSuccess, 0, ftl.now};
  ++ftl.open_requests;
  if (incoming.kind == FtlRequestKind::kRead) {
    accept_host_read(ftl, id, request);
    note_read(ftl, incoming);
  } else if (incoming.kind == FtlRequestKind::kCounters) {
    store_counters(ftl, incoming.data);
    settle_request(ftl, id, request);
  } else if (incoming.kind == FtlRequestKind::kPlacementStatus) {
    store_placement(ftl, ftl.tenants[owner_of(ftl, LogicalPage(incoming.first_page))],
                    incoming.data);
    settle_request(ftl, id, request);
  } else if (incoming.kind == FtlRequestKind::kUpdateHandle) {
    update_handle(ftl.tenants[owner_of(ftl, LogicalPage(incoming.first_page))], incoming.handle);
    reply(ftl, id, request);
  } else if (incoming.kind == FtlRequestKind::kSetTenancy ||
             incoming.kind == FtlRequestKind::kTenancy) {
    accept_tenancy_command(ftl, id);
  } else if (incoming.kind == FtlRequestKind::kSetGcWindow) {
    GcWindow turns = incoming.turns;
    if (turns.window_us == 0) {
      turns.window_us = kErasesPerWindow * (ftl.config.timing.erase_ns / 1000 + 1);
    }
    request.result = set_window(ftl, turns);
    reply(ftl, id, request);
  } else {
    accept_change(ftl, id, incoming);
  }
}

void take_job(Log& ftl, const JobDone& done) {
  const JobTag tag = JobTag::unpack(done.tag);
  ftl.lane_descriptors -= tag.descriptors;
  if (tag.purpose == JobFor::kSlot) return slot_copied(ftl, tag.number, done.status);
  if (tag.purpose == JobFor::kTask) return page_copied_out(ftl, tag.number, done.status);
  if (tag.purpose == JobFor::kParity) return parity_folded(ftl, tag.number, done.status);
  unit_rebuilt(ftl, tag.number, done.status);
}

bool can_apply_map_op(const Log& ftl) { return ftl.map_op_is_ready && lane_has_room(ftl); }

// Dies first, so that a channel sees those who want it.
void issue_ops(Log& ftl) {
  for (const Turn turn : upto<kDiesPerStep>(ftl.planes_to_schedule.size())) {
    schedule_die(ftl, ftl.dies.edit(ftl.planes_to_schedule.take()));
  }
  for (const Turn turn : upto<kBusesPerStep>(ftl.channels_to_schedule.size())) {
    schedule_bus(ftl, ftl.channels_to_schedule.take());
  }
}

// Writers wait, and nothing that is under way can make room for them.
bool is_out_of_room(const Log& ftl) {
  if (!ftl.writers_stalled || holds_host(ftl)) return false;
  const auto is_busy = [](const Tenant& tenant) {
    return tenant.stripes_in_flight != 0 || tenant.returning != 0 || tenant.collector.awaits_owners;
  };
  return tenants_that(ftl, is_busy) == 0 && ftl.gc_reads == 0 && ftl.lane_descriptors == 0 &&
         map_ops_waiting(ftl) == 0 && ftl.promised_reads == 0 && ftl.free_slots.cooling.empty() &&
         ftl.free_slots.freed.empty();
}

void review_tenants(Log& ftl) {
  std::int64_t room = 0;
  ftl.writers_stalled = false;
  for (unsigned number = 0; number < kMaxTenants; ++number) {
#pragma HLS UNROLL
    if (number == ftl.tenant_count) break;
    Tenant& tenant = ftl.tenants[number];
    tenant.writers_stalled = !tenant.writes.empty() && !tenant.first_write_is_trim &&
                             !is_read_only(ftl) && !host_may_write(ftl, tenant);
    ftl.writers_stalled = ftl.writers_stalled || tenant.writers_stalled;
    room += tenant.room;
  }
  if (room != ftl.counted_room) count_free_blocks(ftl, room);
}

Nanos next_duty_at(Log& ftl, std::uint32_t due) {
  if (due != 0 || !ftl.planes_to_schedule.empty() || !ftl.channels_to_schedule.empty() ||
      can_apply_map_op(ftl) || (!ftl.filled.empty() && map_has_room(ftl))) {
    return ftl.now;
  }
  const Nanos read_at =
      earlier(can_look_up(ftl) ? later(ftl.first_read_at, ftl.now) : kNever, next_sorting_at(ftl));
  const auto awaits_window = [&](const Tenant& tenant) { return wants_to_collect(ftl, tenant); };
  if (has_windows(ftl) && tenants_that(ftl, awaits_window) != 0)
    return earlier(read_at, next_opening(ftl));
  if (!is_out_of_room(ftl)) return read_at;
  turn_read_only(ftl, ReadOnly::kOutOfSpares);
  return ftl.now;
}

Nanos serve_log(Log& ftl) {
  if (!ftl.flash.done.empty()) {
    const FlashDone& done = ftl.flash.done.pop();
    const bool is_transfer = done.kind == FlashOpKind::kLoad || done.kind == FlashOpKind::kUnload;
    is_transfer ? transfer_done(ftl, done) : array_done(ftl, done);
  }
  if (!ftl.lane.done.empty()) take_job(ftl, ftl.lane.done.pop());
  if (!ftl.dispatch.requests.empty()) take_request(ftl, ftl.dispatch.requests.pop());
  if (ftl.first_read_at <= ftl.now && can_look_up(ftl)) look_up_next(ftl);
  // One step has no time for both a duty and an operation on several pages of the map.
  const bool was_long = !ftl.duty_goes_first && can_apply_map_op(ftl) && apply_map_op(ftl) > 1;
  if (!ftl.filled.empty()) offer_filled_slots(ftl);
  std::uint32_t due = duties_due(ftl);
  ftl.duty_goes_first = due != 0 && was_long;
  if (due != 0 && !was_long) {
    do_duty(ftl, due);
    due = duties_due(ftl);
  }
  review_tenants(ftl);
  issue_ops(ftl);
  const FreeSlots& slots = ftl.free_slots;
  if (slots.usable.length < kMaxSenseUnits && slots.cooling.empty() && !slots.freed.empty()) {
    confirm(ftl, MemoryFor::kSlots);
  }
  const std::uint32_t stuck = stuck_tenants(ftl);
  if (stuck == 0) return next_duty_at(ftl, due);
  refuse_change(ftl, ftl.tenants[lowest(stuck)], Status::kCapacityExceeded);
  return ftl.now;
}

void fit_log_rams(Log& ftl) {
  ftl.superblocks.fit(ftl.geometry.superblocks);
  ftl.superblock_links.fit(ftl.geometry.superblocks);
  ftl.open.fit(kOpenPlaces);
  ftl.buffered.fit(ftl.config.buffer_pages);
  ftl.slot_links.fit(ftl.config.buffer_pages);
  ftl.positions.fit(kPositions);
  ftl.program_links.fit(kMaxStripes * kMaxStripeWidth);
  ftl.unit_reads.fit(kUnitReads);
  ftl.read_links.fit(kUnitReads);
  ftl.rebuilding.fit(kMaxRebuilds);
  ftl.rebuild_links.fit(kMaxRebuilds);
  ftl.tenant_reads.fit(ftl.geometry.dies * kMaxTenants);
  ftl.midas.samples.fit(kSamples);
}

// The helpers that share a channel cross it in turn, and the lane then folds a beat a clock.
Nanos time_to_rebuild(const Config& config) {
  const std::uint32_t helpers = config.stripe_width - 1;
  const Nanos clocks = helpers * (kPageBytes / kBeatBytes + 16) + 4 * config.memory_latency_clocks;
  return divide(helpers - 1, config.channels) * config.timing.transfer_ns +
         clocks * config.clock_ps / 1000;
}

}  // namespace

void start(Log& ftl, const Config& config, const Settings& settings, const Layout& layout) {
  ftl.config = config;
  ftl.settings = settings;
  ftl.at = layout;
  ftl.striping = Striping(config);
  ftl.geometry = Geometry(config, settings.shape);
  ftl.policy = log_traits(config.policy);
  const Geometry& geometry = ftl.geometry;
  ftl.free_in_flight = {0, fewer(kMaxStripes, geometry.by_stripe.split(kPositions).quotient)};
  ftl.free_host_reads = {0, kHostReads};
  ftl.free_gc_reads = {kHostReads, kFirstHelper};
  ftl.free_rebuilds = {0, geometry.by_width.split(kUnitReads - kFirstHelper).quotient};
  ftl.rebuild_ns = time_to_rebuild(config);
  fit_log_rams(ftl);
  ftl.midas.sample_shift = bits_of((config.capacity_pages - 1) / kSamples);
  ftl.partition.sets[0] = first_sets(geometry.sets);
  start_tenants(ftl);
}

OMNIFLASH_ONE_PIECE Nanos step(Log& ftl, Nanos now) {
  count_clocks(kStepFloorClocks);
  ftl.now = now;
  if (!ftl.memory.has_room()) return now;
  for (const Turn turn : upto<kResponsesTaken>(ftl.memory.responses.size())) {
    take_response(ftl, ftl.memory.take_response());
  }
  if (ftl.memory.is_saturated()) return kNever;
  if (ftl.mode == Mode::kRecovering) return step_restart(ftl) ? now : kNever;
  const Nanos next = serve_log(ftl);
  if (ftl.traffic_changed || ftl.faults_changed) store_header(ftl);
  return next;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
