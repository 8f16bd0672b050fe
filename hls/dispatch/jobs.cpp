#include "hls/dispatch/jobs.hpp"

#include "driver/abi/lanes.hpp"
#include "driver/abi/lz4.hpp"

namespace omniflash {
namespace dispatch {
namespace {

KernelId kernel_for(const Slot& slot) {
  if (slot.stage == Stage::kKernel) return kernel_of(slot.fetched.command.opcode);
  return slot.stage == Stage::kRestore ? KernelId::kLz4Decompress : KernelId::kCrc32c;
}

// Of equally busy lanes it takes the last, since the first ones have other kernels to run.
std::uint8_t least_busy_lane(const Dispatch& state) {
  std::uint8_t best = 0;
  for (std::uint8_t lane = 1; lane < kComputeLanes; ++lane) {
#pragma HLS UNROLL
    if (state.lane_jobs[lane] <= state.lane_jobs[best]) best = lane;
  }
  return best;
}

// With the output as its source. A CRC comes back in the status, and its four bytes of output land
// where the record will go.
Job job_for(std::uint8_t id, const Slot& slot) {
  const ComputeFields& compute = slot.fetched.command.compute;
  const std::uint32_t output_bytes = slot.record.output_bytes;
  Job job{compute.output,   compute.result, output_bytes, sizeof(ResultRecord), KernelParams{}, id,
          kernel_for(slot), false,          slot.lane};
  if (slot.stage == Stage::kKernel) {
    job.target = compute.output;
    job.target_capacity = compute.output_capacity;
    job.params = compute.params;
  } else if (slot.stage == Stage::kRestore) {
    job.target = compute.output + output_bytes;
    job.target_capacity = compute.output_capacity - output_bytes;
    job.params = lz4_decompress_params();
  } else if (slot.stage == Stage::kRestoredCrc) {
    job.source = compute.output + output_bytes;
    job.source_bytes = slot.restored_bytes;
  }
  return job;
}

Status status_for(KernelCode code) {
  if (code == KernelCode::kNoSuchKernel) return Status::kInvalidOpcode;
  return code == KernelCode::kBusError ? Status::kDataTransferError : Status::kKernelFailed;
}

bool shows_mismatch(const Slot& slot, const JobDone& done) {
  const KernelCode code = done.status.code;
  if (status_for(code) != Status::kKernelFailed) return false;
  if (slot.stage == Stage::kRestore) return code != KernelCode::kOk || done.output_bytes == 0;
  return slot.stage == Stage::kRestoredCrc && done.status.value != slot.input_crc;
}

}  // namespace

void queue_job(Dispatch& state, std::uint8_t id, Slot& slot) {
  const KernelId kernel = kernel_for(slot);
  slot.lane = is_on_every_lane(kernel) ? least_busy_lane(state) : home_lane(kernel);
  ++state.lane_jobs[slot.lane];
  state.for_lane.push(id);
}

// A job's stage ends with its JobDone, so nothing is settled here.
void issue_to_lane(Dispatch& state) {
  const std::uint8_t id = state.for_lane.front();
  Slot& slot = state.slots.edit(id);
  Job job = job_for(id, slot);
  if (slot.stage == Stage::kKernel || slot.stage == Stage::kInputCrc) {
    const Item& item = state.items[id * kMaxSegments + slot.cursor++];
    if (item.kind != SegmentKind::kInput) return;
    job.source = item.address;
    job.source_bytes = item.size;
    job.more = slot.cursor <= slot.last_input;
  }
  state.lane.jobs.push(job);
  if (!job.more) state.for_lane.drop();
}

void end_job(Dispatch& state, Slot& slot, const JobDone& done) {
  --state.lane_jobs[slot.lane];
  const Nanos elapsed = state.now - slot.stage_began;
  slot.record.execute_ns += done.execute_ns;
  if (elapsed > done.execute_ns) slot.record.queue_ns += elapsed - done.execute_ns;
  if (slot.stage == Stage::kKernel) {
    slot.record.kernel = done.status;
    slot.record.output_bytes = done.output_bytes;
  }
  if (slot.stage == Stage::kInputCrc) slot.input_crc = done.status.value;
  if (slot.stage == Stage::kRestore) slot.restored_bytes = done.output_bytes;
  if (slot.stage == Stage::kChecksum) slot.record.output_crc32c = done.status.value;
  if (shows_mismatch(slot, done)) {
    slot.record.kernel = {KernelCode::kMismatch, 0};
    slot.status = Status::kKernelFailed;
  } else if (done.status.code != KernelCode::kOk) {
    slot.status = status_for(done.status.code);
  }
}

}  // namespace dispatch
}  // namespace omniflash
