#include "hls/dispatch/dispatch.hpp"

#include "hls/common/memory.hpp"
#include "hls/dispatch/checks.hpp"

namespace omniflash {
namespace dispatch {
namespace {

// What one step works with.
struct Step {
  Dispatch& state;
  DispatchPorts& ports;
  Nanos now;
};

bool has_stage(const Slot& slot, Stage stage) {
  if (stage == Stage::kChecksum) {
    return (slot.fetched.command.compute.flags & kChecksumOutput) != 0 &&
           slot.record.output_bytes != 0;
  }
  SegmentKind kind = SegmentKind::kInput;
  if (stage == Stage::kLoad) kind = SegmentKind::kLoad;
  if (stage == Stage::kStore) kind = SegmentKind::kStore;
  return (slot.segment_kinds & kind_bit(kind)) != 0;
}

void begin_stage(Step& step, std::uint8_t id, Stage stage) {
  Slot& slot = step.state.slots[id];
  slot.stage = stage;
  slot.stage_began = step.now;
  slot.cursor = 0;
  slot.pending = 1;
  const bool uses_lane = stage == Stage::kKernel || stage == Stage::kChecksum;
  (uses_lane ? step.state.for_lane : step.state.for_ftl).push(id);
}

void complete(Step& step, std::uint8_t id) {
  const Slot& slot = step.state.slots[id];
  step.ports.queues.finished.write(
      {slot.result, slot.fetched.command.id, slot.status, slot.fetched.queue});
  step.state.free_slots.give_back(id);
}

// Goes on to the first stage after `done` that the compound command has.
void continue_compute(Step& step, std::uint8_t id, Stage done) {
  const Slot& slot = step.state.slots[id];
  for (unsigned next = 0; next <= static_cast<unsigned>(Stage::kStore); ++next) {
    const auto stage = static_cast<Stage>(next);
    if (stage > done && slot.status == Status::kSuccess && has_stage(slot, stage)) {
      return begin_stage(step, id, stage);
    }
  }
  store(step.state.card, slot.fetched.command.compute.result, slot.record);
  complete(step, id);
}

void settle(Step& step, std::uint8_t id) {
  Slot& slot = step.state.slots[id];
  if (--slot.pending != 0) return;
  if (slot.stage <= Stage::kRanges) return complete(step, id);
  if (slot.stage == Stage::kLoad || slot.stage == Stage::kStore) {
    slot.record.transfer_ns += step.now - slot.stage_began;
  }
  continue_compute(step, id, slot.stage);
}

void accept(Step& step, const FetchedCommand& fetched) {
  const auto id = static_cast<std::uint8_t>(step.state.free_slots.take());
  Slot& slot = step.state.slots[id];
  slot.fetched = fetched;
  slot.result = 0;
  slot.segment_kinds = 0;
  slot.status = check_command(step.state, slot);
  const Command& command = fetched.command;
  if (slot.status != Status::kSuccess) return complete(step, id);
  if (is_compute(command.opcode)) {
    slot.record = ResultRecord{};
    slot.record.queue_ns = step.now - fetched.fetched_at;
    return continue_compute(step, id, Stage::kRanges);
  }
  if (command.opcode == Opcode::kIdentify)
    store(step.state.card, command.io.data, step.state.identity);
  // A write is durable when it completes, so a flush has nothing to do. Nor has Dataset Management
  // without its deallocate attribute, which is only a hint.
  const bool is_ranges = command.opcode == Opcode::kDeallocate;
  if (command.opcode == Opcode::kIdentify || command.opcode == Opcode::kFlush ||
      (is_ranges && (command.io.first_page & kDeallocateAttribute) == 0)) {
    return complete(step, id);
  }
  begin_stage(step, id, is_ranges ? Stage::kRanges : Stage::kRequest);
}

void send(Step& step, const FtlRequest& request) {
  step.ports.ftl.requests.write(request);
  ++step.state.slots[request.tag].pending;
  ++step.state.ftl_requests;
}

// The host can change a list after it was checked, so each item is checked again as it is used.
void request(Step& step, std::uint8_t id, Status check, FtlRequestKind kind,
             std::uint64_t first_page, std::uint32_t pages, CardAddress data) {
  Slot& slot = step.state.slots[id];
  if (check != Status::kSuccess) slot.status = check;
  if (check != Status::kSuccess || pages == 0) return;
  send(step, {data, static_cast<std::uint32_t>(first_page), pages, id, kind});
}

FtlRequestKind request_kind(Opcode opcode) {
  if (opcode == Opcode::kRead) return FtlRequestKind::kRead;
  if (opcode == Opcode::kWrite) return FtlRequestKind::kWrite;
  return opcode == Opcode::kCounters ? FtlRequestKind::kCounters : FtlRequestKind::kTrim;
}

// The FTL is given what is left of a read's deadline.
FtlRequest plain_request(const Step& step, std::uint8_t id) {
  const FetchedCommand& fetched = step.state.slots[id].fetched;
  if (fetched.command.opcode == Opcode::kSetGcWindow) {
    return {0, 0, 0, id, FtlRequestKind::kSetGcWindow, {}, fetched.command.window.turns};
  }
  const IoFields& io = fetched.command.io;
  Deadline left = io.deadline;
  if (left.within_ns != 0) {
    const Nanos waited = step.now - fetched.fetched_at;
    left.within_ns =
        waited < left.within_ns ? left.within_ns - static_cast<std::uint32_t>(waited) : 1;
  }
  return {io.data, static_cast<std::uint32_t>(io.first_page), io.pages_less_one + 1U,
          id,      request_kind(fetched.command.opcode),      left};
}

Segment next_segment(const Dispatch& state, Slot& slot) {
  const CardAddress list = slot.fetched.command.compute.segments;
  return load<Segment>(state.card, list + slot.cursor++ * sizeof(Segment));
}

// Returns whether that was the stage's last item.
bool issue_to_ftl(Step& step, std::uint8_t id) {
  Slot& slot = step.state.slots[id];
  const Command& command = slot.fetched.command;
  const Identity& identity = step.state.identity;
  if (slot.stage == Stage::kRequest) {
    send(step, plain_request(step, id));
    return true;
  }
  if (slot.stage == Stage::kRanges) {
    const CardAddress address = command.io.data + slot.cursor++ * sizeof(DeallocateRange);
    const auto range = load<DeallocateRange>(step.state.card, address);
    request(step, id, check_pages(identity, range.first_page, range.pages), FtlRequestKind::kTrim,
            range.first_page, range.pages, 0);
    return slot.cursor == range_count(command.io);
  }
  const Segment segment = next_segment(step.state, slot);
  const bool loading = slot.stage == Stage::kLoad;
  if (segment.kind == (loading ? SegmentKind::kLoad : SegmentKind::kStore)) {
    request(step, id, check_segment(identity, segment),
            loading ? FtlRequestKind::kRead : FtlRequestKind::kWrite, segment.first_page,
            segment.bytes / kPageBytes, segment.address);
  }
  return slot.cursor == command.compute.segment_count;
}

bool issue_to_lane(Step& step, std::uint8_t id) {
  Slot& slot = step.state.slots[id];
  const Command& command = slot.fetched.command;
  const ComputeFields& compute = command.compute;
  if (slot.stage == Stage::kChecksum) {
    // The CRC comes back in the status. Its four bytes of output land where the record will go.
    step.ports.lane.jobs.write({compute.output,
                                compute.result,
                                slot.record.output_bytes,
                                sizeof(ResultRecord),
                                {},
                                id,
                                KernelId::kCrc32c,
                                false});
    return true;
  }
  Segment segment = next_segment(step.state, slot);
  const bool last = slot.cursor > slot.last_input;
  if (segment.kind != SegmentKind::kInput && !last) return false;
  if (segment.kind != SegmentKind::kInput ||
      check_segment(step.state.identity, segment) != Status::kSuccess) {
    slot.status = Status::kInvalidField;
    segment = {SegmentKind::kInput, 1, 0};  // the job must still be closed
  }
  step.ports.lane.jobs.write({segment.address, compute.output, segment.bytes,
                              compute.output_capacity, compute.params, id,
                              kernel_of(command.opcode), !last});
  return last;
}

void on_reply(Step& step, const FtlReply& reply) {
  Slot& slot = step.state.slots[reply.tag];
  --step.state.ftl_requests;
  if (reply.status != Status::kSuccess) slot.status = reply.status;
  slot.result |= reply.result;
  settle(step, reply.tag);
}

Status status_for(KernelCode code) {
  if (code == KernelCode::kNoSuchKernel) return Status::kInvalidOpcode;
  return code == KernelCode::kBusError ? Status::kDataTransferError : Status::kKernelFailed;
}

void on_job_done(Step& step, const JobDone& done) {
  const auto id = static_cast<std::uint8_t>(done.tag);
  Slot& slot = step.state.slots[id];
  const Nanos elapsed = step.now - slot.stage_began;
  slot.record.execute_ns += done.execute_ns;
  if (elapsed > done.execute_ns) slot.record.queue_ns += elapsed - done.execute_ns;
  if (slot.stage == Stage::kKernel) {
    slot.record.kernel = done.status;
    slot.record.output_bytes = done.output_bytes;
  } else {
    slot.record.output_crc32c = done.status.value;
  }
  if (done.status.code != KernelCode::kOk) slot.status = status_for(done.status.code);
  settle(step, id);
}

bool can_issue_to_ftl(const Dispatch& state) {
  return !state.for_ftl.empty() && state.ftl_requests < kFtlRequests;
}

}  // namespace

Nanos step(Dispatch& state, Nanos now, DispatchPorts& ports) {
  Step step{state, ports, now};
  FtlReply reply;
  if (ports.ftl.replies.read_nb(reply)) on_reply(step, reply);
  JobDone done;
  if (ports.lane.done.read_nb(done)) on_job_done(step, done);
  FetchedCommand fetched;
  if (!state.free_slots.exhausted() && ports.queues.fetched.read_nb(fetched)) accept(step, fetched);

  if (can_issue_to_ftl(state) && issue_to_ftl(step, state.for_ftl.front())) {
    settle(step, state.for_ftl.pop());
  }
  // A job's stage ends with its JobDone, so nothing is settled here.
  if (!state.for_lane.empty() && !ports.lane.jobs.full() &&
      issue_to_lane(step, state.for_lane.front())) {
    state.for_lane.pop();
  }
  return can_issue_to_ftl(state) || !state.for_lane.empty() ? now : kNever;
}

}  // namespace dispatch
}  // namespace omniflash
