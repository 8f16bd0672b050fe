#include "hls/dispatch/dispatch.hpp"

#include "hls/dispatch/checks.hpp"
#include "hls/dispatch/jobs.hpp"

namespace omniflash {
namespace dispatch {
namespace {

constexpr std::uint32_t kItemsCheckedPerStep = 16;

enum class MemoryFor : std::uint8_t { kList, kCompletion };
using Tag = MemoryTag<MemoryFor>;

bool has_stage(const Slot& slot, Stage stage) {
  if (stage == Stage::kChecksum) {
    return (slot.fetched.command.compute.flags & kChecksumOutput) != 0 &&
           slot.record.output_bytes != 0;
  }
  if (stage > Stage::kKernel && stage < Stage::kChecksum) {
    return (slot.fetched.command.compute.flags & kVerifyOutput) != 0 &&
           slot.record.output_bytes != 0;
  }
  SegmentKind kind = SegmentKind::kInput;
  if (stage == Stage::kLoad) kind = SegmentKind::kLoad;
  if (stage == Stage::kStore) kind = SegmentKind::kStore;
  return (slot.segment_kinds & kind_bit(kind)) != 0;
}

void begin_stage(Dispatch& state, std::uint8_t id, Slot& slot, Stage stage) {
  slot.stage = stage;
  slot.stage_began = state.now;
  slot.cursor = 0;
  slot.pending = 1;
  if (stage >= Stage::kKernel && stage <= Stage::kChecksum) return queue_job(state, id, slot);
  state.for_ftl.push(id);
}

void complete(Dispatch& state, std::uint8_t id, const Slot& slot) {
  state.finished.push({slot.result, slot.fetched.command.id, slot.status, slot.fetched.queue});
  state.free_slots.give_back(id);
}

// The command completes once the record is in card memory.
void complete_with(Dispatch& state, std::uint8_t id, CardAddress address, const Line& record) {
  state.memory.write_line(address, record);
  state.memory.confirm(Tag{MemoryFor::kCompletion, id}.pack());
}

Line line_with(const ResultRecord& record) {
  return {{static_cast<std::uint32_t>(record.kernel.code), record.kernel.value, record.output_bytes,
           record.output_crc32c, low_word(record.queue_ns), high_word(record.queue_ns),
           low_word(record.transfer_ns), high_word(record.transfer_ns), low_word(record.execute_ns),
           high_word(record.execute_ns)}};
}

Line line_with(const Identity& identity) {
  return {{low_word(identity.capacity_pages), high_word(identity.capacity_pages),
           low_word(identity.shared_bytes), high_word(identity.shared_bytes), identity.stripe_pages,
           identity.placement_handles, identity.tenants}};
}

// Goes on to the first stage after `done` that the compound command has.
void continue_compute(Dispatch& state, std::uint8_t id, Slot& slot, Stage done) {
  for (unsigned next = 0; next <= static_cast<unsigned>(Stage::kStore); ++next) {
#pragma HLS UNROLL
    const auto stage = static_cast<Stage>(next);
    if (stage > done && slot.status == Status::kSuccess && has_stage(slot, stage)) {
      return begin_stage(state, id, slot, stage);
    }
  }
  complete_with(state, id, slot.fetched.command.compute.result, line_with(slot.record));
}

void settle(Dispatch& state, std::uint8_t id, Slot& slot) {
  if (--slot.pending != 0) return;
  if (slot.stage <= Stage::kRanges) return complete(state, id, slot);
  if (slot.stage == Stage::kLoad || slot.stage == Stage::kStore) {
    slot.record.transfer_ns += state.now - slot.stage_began;
  }
  continue_compute(state, id, slot, slot.stage);
}

// A write is durable when it completes, so a flush has nothing to do.
void accept(Dispatch& state, const FetchedCommand& fetched) {
  const auto id = static_cast<std::uint8_t>(state.free_slots.take());
  const Command& command = fetched.command;
  Slot& slot = state.slots.replace(id);
  slot = {fetched};
  slot.status = check_command(state.identity, command);
  if (slot.status != Status::kSuccess || command.opcode == Opcode::kFlush) {
    complete(state, id, slot);
  } else if (is_compute(command.opcode) || command.opcode == Opcode::kDeallocate) {
    state.for_check.push(id);
  } else if (command.opcode == Opcode::kIdentify) {
    complete_with(state, id, command.io.data, line_with(state.identity));
  } else {
    begin_stage(state, id, slot, Stage::kRequest);
  }
}

void begin_list(Dispatch& state, Slot& slot) {
  const Command& command = slot.fetched.command;
  if (is_compute(command.opcode)) {
    slot.items = command.compute.segment_count;
    state.list.begin(command.compute.segments, slot.items * sizeof(Segment));
  } else {
    slot.items = range_count(command.io);
    state.list.begin(command.io.data, slot.items * sizeof(DeallocateRange));
  }
  state.reading = true;
}

Status take_range(const Dispatch& state, const Slot& slot, Item& item) {
  const auto range = state.list.record<4>(slot.cursor * sizeof(DeallocateRange));
  item = {0, range.word[2], range.word[1], SegmentKind{}};
  return check_pages(state.identity, range.pair(2), item.size);
}

Status take_segment(const Dispatch& state, Slot& slot, Item& item) {
  const auto words = state.list.record<6>(slot.cursor * sizeof(Segment));
  const Segment segment{static_cast<SegmentKind>(words.word[0]), words.word[1], words.pair(2),
                        words.pair(4), 0};
  const Status status = check_segment(state.identity, segment);
  if (status != Status::kSuccess) return status;
  item = {segment.address, low_word(segment.first_page), segment.bytes, segment.kind};
  slot.segment_kinds |= kind_bit(segment.kind);
  if (segment.kind == SegmentKind::kInput) slot.last_input = slot.cursor;
  return status;
}

// Dataset Management without its deallocate attribute is only a hint.
void list_checked(Dispatch& state, std::uint8_t id, Slot& slot) {
  const Command& command = slot.fetched.command;
  const bool is_hint =
      !is_compute(command.opcode) && (command.io.first_page & kDeallocateAttribute) == 0;
  if (slot.status != Status::kSuccess || is_hint) return complete(state, id, slot);
  if (!is_compute(command.opcode)) return begin_stage(state, id, slot, Stage::kRanges);
  slot.record.queue_ns = state.now - slot.fetched.fetched_at;
  continue_compute(state, id, slot, Stage::kRanges);
}

bool can_check_list(const Dispatch& state) {
  return !state.for_check.empty() && (state.list.has_more_to_ask() || state.list.has_arrived());
}

// Nothing of a command is done until all of its list has passed.
void check_list(Dispatch& state) {
  const std::uint8_t id = state.for_check.front();
  Slot& slot = state.slots.edit(id);
  if (!state.reading) begin_list(state, slot);
  if (state.list.has_more_to_ask()) {
    return state.list.ask(state.memory, Tag{MemoryFor::kList, 0}.pack());
  }
  if (state.list.failed()) slot.status = Status::kDataTransferError;
  for (const Turn turn : upto<kItemsCheckedPerStep>(slot.items - slot.cursor)) {
    if (slot.status != Status::kSuccess) break;
    Item& item = state.items.replace(id * kMaxSegments + slot.cursor);
    slot.status = is_compute(slot.fetched.command.opcode) ? take_segment(state, slot, item)
                                                          : take_range(state, slot, item);
    ++slot.cursor;
  }
  if (slot.status == Status::kSuccess && slot.cursor != slot.items) return;
  state.reading = false;
  state.for_check.drop();
  list_checked(state, id, slot);
}

void send(Dispatch& state, Slot& slot, const FtlRequest& request) {
  state.ftl.requests.push(request);
  ++slot.pending;
  ++state.ftl_requests;
}

FtlRequestKind request_kind(Opcode opcode) {
  if (opcode == Opcode::kRead) return FtlRequestKind::kRead;
  if (opcode == Opcode::kWrite) return FtlRequestKind::kWrite;
  if (opcode == Opcode::kPlacementStatus) return FtlRequestKind::kPlacementStatus;
  if (opcode == Opcode::kUpdateHandle) return FtlRequestKind::kUpdateHandle;
  if (opcode == Opcode::kSetTenancy) return FtlRequestKind::kSetTenancy;
  if (opcode == Opcode::kTenancy) return FtlRequestKind::kTenancy;
  return opcode == Opcode::kCounters ? FtlRequestKind::kCounters : FtlRequestKind::kTrim;
}

// The FTL is given what is left of a read's deadline.
FtlRequest plain_request(Nanos now, std::uint8_t id, const FetchedCommand& fetched) {
  if (fetched.command.opcode == Opcode::kSetGcWindow) {
    return {0, 0, 0, id, FtlRequestKind::kSetGcWindow, {}, fetched.command.window.turns};
  }
  const IoFields& io = fetched.command.io;
  const bool names_handle = fetched.command.opcode == Opcode::kUpdateHandle ||
                            (io.control & kDirectiveTypeMask) == kPlacementDirective;
  Deadline left = io.deadline;
  if (left.within_ns != 0) {
    const Nanos waited = now - fetched.fetched_at;
    left.within_ns = waited < left.within_ns ? left.within_ns - low_word(waited) : 1;
  }
  return {io.data,
          low_word(io.first_page),
          io.pages_less_one + 1U,
          id,
          request_kind(fetched.command.opcode),
          left,
          {},
          names_handle ? io.handle : PlacementHandle{0}};
}

void send_item(Dispatch& state, std::uint8_t id, Slot& slot, const Item& item) {
  if (slot.stage == Stage::kRanges) {
    if (item.size != 0)
      send(state, slot, {0, item.first_page, item.size, id, FtlRequestKind::kTrim});
    return;
  }
  const bool loading = slot.stage == Stage::kLoad;
  if (item.kind != (loading ? SegmentKind::kLoad : SegmentKind::kStore)) return;
  send(state, slot,
       {item.address,
        item.first_page,
        item.size / kPageBytes,
        id,
        loading ? FtlRequestKind::kRead : FtlRequestKind::kWrite,
        {},
        {},
        slot.fetched.command.compute.handle});
}

void issue_to_ftl(Dispatch& state) {
  const std::uint8_t id = state.for_ftl.front();
  Slot& slot = state.slots.edit(id);
  if (slot.stage == Stage::kRequest) {
    send(state, slot, plain_request(state.now, id, slot.fetched));
  } else {
    send_item(state, id, slot, state.items[id * kMaxSegments + slot.cursor++]);
    if (slot.cursor != slot.items) return;
  }
  state.for_ftl.drop();
  settle(state, id, slot);
}

void on_reply(Dispatch& state, const FtlReply& reply) {
  Slot& slot = state.slots.edit(reply.tag);
  --state.ftl_requests;
  if (reply.status != Status::kSuccess) slot.status = reply.status;
  slot.result |= reply.result;
  settle(state, reply.tag, slot);
}

void on_job_done(Dispatch& state, const JobDone& done) {
  const auto id = static_cast<std::uint8_t>(done.tag);
  Slot& slot = state.slots.edit(id);
  end_job(state, slot, done);
  settle(state, id, slot);
}

void on_response(Dispatch& state, const MemoryResponse& response) {
  const Tag tag = Tag::unpack(response.tag);
  if (tag.purpose == MemoryFor::kList) return state.list.take(tag.number, response);
  Slot& slot = state.slots.edit(tag.number);
  if (response.failed) slot.status = Status::kDataTransferError;
  complete(state, static_cast<std::uint8_t>(tag.number), slot);
}

bool can_issue_to_ftl(const Dispatch& state) {
  return !state.for_ftl.empty() && state.ftl_requests < kFtlRequests;
}

bool can_issue_to_lane(const Dispatch& state) {
  return !state.for_lane.empty() && !state.lane.jobs.full();
}

}  // namespace

void start(Dispatch& state, const Identity& identity) {
  state.identity = identity;
  state.items.fit(kMaxItems);
}

// One list and a confirmation for each command are all that it can await, and the port has room for
// those.
OMNIFLASH_ONE_PIECE Nanos step(Dispatch& state, Nanos now) {
  count_clocks(kStepFloorClocks);
  state.now = now;
  if (!state.memory.has_room()) return now;
  if (!state.memory.responses.empty()) on_response(state, state.memory.take_response());
  if (!state.ftl.replies.empty()) on_reply(state, state.ftl.replies.pop());
  if (!state.lane.done.empty()) on_job_done(state, state.lane.done.pop());
  if (!state.free_slots.exhausted() && !state.fetched.empty()) accept(state, state.fetched.pop());
  if (can_check_list(state)) check_list(state);
  if (can_issue_to_ftl(state)) issue_to_ftl(state);
  if (can_issue_to_lane(state)) issue_to_lane(state);
  const bool more = can_check_list(state) || can_issue_to_ftl(state) || can_issue_to_lane(state);
  return more ? now : kNever;
}

}  // namespace dispatch
}  // namespace omniflash
