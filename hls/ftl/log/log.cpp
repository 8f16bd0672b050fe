#include "hls/ftl/log/log.hpp"

#include "hls/ftl/health.hpp"
#include "hls/ftl/log/buses.hpp"
#include "hls/ftl/log/choice.hpp"
#include "hls/ftl/log/collector.hpp"
#include "hls/ftl/log/die_queues.hpp"
#include "hls/ftl/log/handles.hpp"
#include "hls/ftl/log/host_reads.hpp"
#include "hls/ftl/log/host_writes.hpp"
#include "hls/ftl/log/restart.hpp"
#include "hls/ftl/log/sizing.hpp"
#include "hls/ftl/log/stripes.hpp"
#include "hls/ftl/log/unit_reads.hpp"
#include "hls/ftl/log/wounds.hpp"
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
  if (tag.purpose == MemoryFor::kRecovered) ftl.mode = Mode::kServing;
}

// Tables that cannot be read or written are no basis for another change to flash.
void take_response(Log& ftl, const MemoryResponse& response) {
  const auto tag = MemoryTag<MemoryFor>::unpack(response.tag);
  if (response.failed) turn_read_only(ftl, ReadOnly::kDataPathFault);
  if (tag.purpose == MemoryFor::kMap) return take_map_response(ftl, tag.number, response, true);
  if (tag.purpose == MemoryFor::kOwners) return take_victim_owners(ftl, response);
  if (tag.purpose == MemoryFor::kRun) return ftl.recovery.reader.take(tag.number, response);
  take_confirmation(ftl, tag, response);
}

// In blocks, each of which stands for its share of parity too.
void count_free_blocks(Log& ftl) {
  ftl.counters.free_blocks = divide(ftl.room * ftl.geometry.width, ftl.geometry.superblock_data);
  ftl.counted_room = ftl.room;
}

void take_request(Log& ftl, const FtlRequest& incoming) {
  const std::uint32_t id = ftl.free_requests.take();
  Request& request = ftl.requests.replace(id);
  request = {incoming, ftl.next_order++, 1, Status::kSuccess, 0, ftl.now};
  ++ftl.open_requests;
  if (incoming.kind == FtlRequestKind::kRead) {
    accept_host_read(ftl, id);
  } else if (incoming.kind == FtlRequestKind::kCounters) {
    store_counters(ftl, incoming.data);
    settle_request(ftl, id, request);
  } else if (incoming.kind == FtlRequestKind::kPlacementStatus) {
    store_placement(ftl, incoming.data);
    settle_request(ftl, id, request);
  } else if (incoming.kind == FtlRequestKind::kUpdateHandle) {
    update_handle(ftl, incoming.handle);
    reply(ftl, id, request);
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

// The controller's own kinds of work. A step does a slice of one, and they take turns.
enum class Duty : std::uint8_t {
  kRebuild,
  kChange,
  kGather,
  kCommit,
  kCollect,
  kChoose,
  kSize,
  kMend
};

constexpr std::uint32_t duty_if(bool is_due, Duty duty) { return is_due ? bit(raw(duty)) : 0; }

std::uint32_t duties_due(const Log& ftl) {
  return duty_if(can_advance_rebuild(ftl), Duty::kRebuild) |
         duty_if(can_start_change(ftl), Duty::kChange) | duty_if(can_gather(ftl), Duty::kGather) |
         duty_if(can_commit_stripe(ftl), Duty::kCommit) |
         duty_if(wants_to_collect(ftl) && is_in_window(ftl), Duty::kCollect) |
         duty_if(wants_victim(ftl), Duty::kChoose) | duty_if(wants_sizing(ftl), Duty::kSize) |
         duty_if(!ftl.repair.waiting.empty(), Duty::kMend);
}

void do_duty(Log& ftl, std::uint32_t due) {
  const std::uint32_t after = due & ~first_members(ftl.last_chore + 1);
  ftl.last_chore = lowest(after != 0 ? after : due);
  switch (static_cast<Duty>(ftl.last_chore)) {
    case Duty::kRebuild:
      return advance_rebuild(ftl);
    case Duty::kChange:
      return start_change(ftl);
    case Duty::kGather:
      return continue_gathering(ftl);
    case Duty::kCommit:
      return continue_commit(ftl);
    case Duty::kCollect:
      return continue_collecting(ftl);
    case Duty::kChoose:
      return continue_choice(ftl);
    case Duty::kSize:
      return continue_sizing(ftl);
    case Duty::kMend:
      return distrust(ftl, raw(ftl.repair.waiting.pop()), 0);
  }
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
  return ftl.writers_stalled && ftl.stripes_in_flight == 0 && ftl.returning == 0 &&
         ftl.gc_reads == 0 && ftl.lane_descriptors == 0 && map_ops_waiting(ftl) == 0 &&
         ftl.promised_reads == 0 && !ftl.collector.awaits_owners &&
         ftl.free_slots.cooling.empty() && ftl.free_slots.freed.empty();
}

Nanos next_duty_at(Log& ftl, std::uint32_t due) {
  if (due != 0 || !ftl.planes_to_schedule.empty() || !ftl.channels_to_schedule.empty() ||
      can_apply_map_op(ftl) || (!ftl.filled.empty() && map_has_room(ftl))) {
    return ftl.now;
  }
  const Nanos read_at = can_look_up(ftl) ? later(ftl.first_read_at, ftl.now) : kNever;
  if (wants_to_collect(ftl)) return earlier(read_at, next_opening(ftl));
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
  if (can_apply_map_op(ftl)) apply_map_op(ftl);
  if (!ftl.filled.empty()) offer_filled_slots(ftl);
  std::uint32_t due = duties_due(ftl);
  if (due != 0) {
    do_duty(ftl, due);
    due = duties_due(ftl);
  }
  ftl.writers_stalled =
      !ftl.writes.empty() && !ftl.first_write_is_trim && !is_read_only(ftl) && !host_may_write(ftl);
  issue_ops(ftl);
  const FreeSlots& slots = ftl.free_slots;
  if (slots.usable.length < kMaxSenseUnits && slots.cooling.empty() && !slots.freed.empty()) {
    confirm(ftl, MemoryFor::kSlots);
  }
  if (ftl.room != ftl.counted_room) count_free_blocks(ftl);
  return next_duty_at(ftl, due);
}

void fit_log_rams(Log& ftl) {
  ftl.superblocks.fit(ftl.geometry.superblocks);
  ftl.superblock_links.fit(ftl.geometry.superblocks);
  ftl.buffered.fit(ftl.config.buffer_pages);
  ftl.slot_links.fit(ftl.config.buffer_pages);
  ftl.positions.fit(kPositions);
  ftl.program_links.fit(kMaxStripes * kMaxStripeWidth);
  ftl.unit_reads.fit(kUnitReads);
  ftl.read_links.fit(kUnitReads);
  ftl.rebuilding.fit(kMaxRebuilds);
  ftl.rebuild_links.fit(kMaxRebuilds);
}

void number_dies(Log& ftl) {
  const Divisor by_channels(ftl.config.channels);
  for (const auto number : upto<kMaxDies>(ftl.geometry.dies)) {
    const Division on_channel = by_channels.split(number);
    const Division in_set = ftl.geometry.by_width.split(number);
    Die& die = ftl.dies.edit(number);
    die.number = static_cast<std::uint16_t>(number);
    die.channel = static_cast<std::uint16_t>(on_channel.remainder);
    die.channel_bit = bit(on_channel.quotient);
    die.set = in_set.quotient;
    die.member = in_set.remainder;
  }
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
  ftl.most_groups = most_groups(config, geometry);
  ftl.handle_count = placement_handles(config, geometry);
  share_out_groups(ftl);
  ftl.free_in_flight = {0, fewer(kMaxStripes, geometry.by_stripe.split(kPositions).quotient)};
  ftl.free_host_reads = {0, kHostReads};
  ftl.free_gc_reads = {kHostReads, kFirstHelper};
  ftl.free_rebuilds = {0, geometry.by_width.split(kUnitReads - kFirstHelper).quotient};
  ftl.rebuild_ns = time_to_rebuild(config);
  fit_log_rams(ftl);
  number_dies(ftl);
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
