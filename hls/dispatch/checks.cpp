#include "hls/dispatch/checks.hpp"

#include "hls/common/memory.hpp"

namespace omniflash {
namespace dispatch {
namespace {

constexpr std::uint32_t kDeadlineFlags = kDeadlineAdvisory | kDeadlineOnlyGc;

Status check_window(const GcWindow& turns) {
  return turns.drives == 0 || turns.position < turns.drives ? Status::kSuccess
                                                            : Status::kInvalidField;
}

bool is_shared(const Identity& identity, CardAddress address, std::uint64_t bytes,
               std::uint32_t alignment) {
  return address % alignment == 0 && address <= identity.shared_bytes &&
         bytes <= identity.shared_bytes - address;
}

Status check_buffer(const Identity& identity, CardAddress address, std::uint64_t bytes) {
  return is_shared(identity, address, bytes, kBeatBytes) ? Status::kSuccess : Status::kInvalidField;
}

Status check_transfer(const Identity& identity, std::uint64_t first_page, std::uint64_t pages,
                      CardAddress address) {
  if (pages > kMaxTransferPages) return Status::kInvalidField;
  const Status range = check_pages(identity, first_page, pages);
  return range != Status::kSuccess ? range : check_buffer(identity, address, pages * kPageBytes);
}

Status check_ranges(const Dispatch& state, const IoFields& io) {
  const std::uint32_t count = range_count(io);
  if (!is_shared(state.identity, io.data, count * sizeof(DeallocateRange), 4)) {
    return Status::kInvalidField;
  }
  for (std::uint32_t i = 0; i < count; ++i) {
#pragma HLS LOOP_TRIPCOUNT max = 256
    const auto range = load<DeallocateRange>(state.card, io.data + i * sizeof(DeallocateRange));
    const Status status = check_pages(state.identity, range.first_page, range.pages);
    if (status != Status::kSuccess) return status;
  }
  return Status::kSuccess;
}

Status check_compute(const Dispatch& state, Slot& slot) {
  const ComputeFields& compute = slot.fetched.command.compute;
  const Identity& identity = state.identity;
  const std::uint32_t count = compute.segment_count;
  if (count == 0 || count > kMaxSegments || (compute.flags & ~kChecksumOutput) != 0 ||
      !is_shared(identity, compute.result, sizeof(ResultRecord), kBeatBytes) ||
      !is_shared(identity, compute.segments, count * sizeof(Segment), sizeof(Segment)) ||
      !is_shared(identity, compute.output, compute.output_capacity, 1)) {
    return Status::kInvalidField;
  }
  for (std::uint32_t i = 0; i < count; ++i) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxSegments
    const auto segment = load<Segment>(state.card, compute.segments + i * sizeof(Segment));
    const Status status = check_segment(identity, segment);
    if (status != Status::kSuccess) return status;
    slot.segment_kinds |= kind_bit(segment.kind);
    if (segment.kind == SegmentKind::kInput) slot.last_input = i;
  }
  return Status::kSuccess;
}

}  // namespace

Status check_pages(const Identity& identity, std::uint64_t first_page, std::uint64_t pages) {
  const bool fits =
      first_page <= identity.capacity_pages && pages <= identity.capacity_pages - first_page;
  return fits ? Status::kSuccess : Status::kLbaOutOfRange;
}

Status check_segment(const Identity& identity, const Segment& segment) {
  if (segment.bytes == 0) return Status::kInvalidField;
  if (segment.kind == SegmentKind::kInput) {
    const bool shared = is_shared(identity, segment.address, segment.bytes, 1);
    return shared ? Status::kSuccess : Status::kInvalidField;
  }
  const bool moves_pages =
      segment.kind == SegmentKind::kLoad || segment.kind == SegmentKind::kStore;
  if (!moves_pages || segment.bytes % kPageBytes != 0) return Status::kInvalidField;
  return check_transfer(identity, segment.first_page, segment.bytes / kPageBytes, segment.address);
}

Status check_command(const Dispatch& state, Slot& slot) {
  const Command& command = slot.fetched.command;
  const Identity& identity = state.identity;
  if (is_compute(command.opcode)) return check_compute(state, slot);
  const IoFields& io = command.io;
  if (command.opcode == Opcode::kIdentify) return check_buffer(identity, io.data, sizeof(Identity));
  if (identity.capacity_pages == 0) return Status::kInvalidOpcode;
  switch (command.opcode) {
    case Opcode::kFlush:
      return Status::kSuccess;
    case Opcode::kSetGcWindow:
      return check_window(command.window.turns);
    case Opcode::kRead:
      if ((io.deadline.flags & ~kDeadlineFlags) != 0) return Status::kInvalidField;
      return check_transfer(identity, io.first_page, io.pages_less_one + 1U, io.data);
    case Opcode::kWrite:
      return check_transfer(identity, io.first_page, io.pages_less_one + 1U, io.data);
    case Opcode::kWriteZeroes:
      return check_pages(identity, io.first_page, io.pages_less_one + 1U);
    case Opcode::kDeallocate:
      return check_ranges(state, io);
    case Opcode::kCounters:
      return check_buffer(identity, io.data, sizeof(Counters));
    default:
      return Status::kInvalidOpcode;
  }
}

}  // namespace dispatch
}  // namespace omniflash
