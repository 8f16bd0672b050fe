#include "hls/dispatch/checks.hpp"

#include "driver/abi/placement.hpp"

namespace omniflash {
namespace dispatch {
namespace {

constexpr std::uint32_t kDeadlineFlags = kDeadlineAdvisory | kDeadlineOnlyGc;

Status check_window(const GcWindow& turns) {
  return turns.drives == 0 || turns.position < turns.drives ? Status::kSuccess
                                                            : Status::kInvalidField;
}

// `alignment` is a power of two.
bool is_shared(const Identity& identity, CardAddress address, std::uint64_t bytes,
               std::uint32_t alignment) {
  return (address & (alignment - 1)) == 0 && address <= identity.shared_bytes &&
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

Status check_ranges(const Identity& identity, const IoFields& io) {
  const bool shared = is_shared(identity, io.data, range_count(io) * sizeof(DeallocateRange), 4);
  return shared ? Status::kSuccess : Status::kInvalidField;
}

Status check_placement(const Identity& identity, const Command& command) {
  if (identity.placement_handles == 0) return Status::kInvalidOpcode;
  const Status range = check_pages(identity, command.io.first_page, 1);
  if (range != Status::kSuccess || command.opcode == Opcode::kUpdateHandle) return range;
  return check_buffer(identity, command.io.data, sizeof(PlacementStatus));
}

Status check_compute(const Identity& identity, KernelId kernel, const ComputeFields& compute) {
  const unsigned flags = kChecksumOutput | (kernel == KernelId::kLz4Compress ? kVerifyOutput : 0);
  const std::uint32_t count = compute.segment_count;
  if (count == 0 || count > kMaxSegments || (compute.flags & ~flags) != 0 ||
      !is_shared(identity, compute.result, sizeof(ResultRecord), kBeatBytes) ||
      !is_shared(identity, compute.segments, count * sizeof(Segment), sizeof(Segment)) ||
      !is_shared(identity, compute.output, compute.output_capacity, 1)) {
    return Status::kInvalidField;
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

Status check_command(const Identity& identity, const Command& command) {
  if (is_compute(command.opcode)) {
    return check_compute(identity, kernel_of(command.opcode), command.compute);
  }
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
      return check_ranges(identity, io);
    case Opcode::kCounters:
      return check_buffer(identity, io.data, sizeof(Counters));
    case Opcode::kSetTenancy:
    case Opcode::kTenancy:
      if (identity.tenants == 0) return Status::kInvalidOpcode;
      return check_buffer(identity, io.data, kPageBytes);
    case Opcode::kPlacementStatus:
    case Opcode::kUpdateHandle:
      return check_placement(identity, command);
    default:
      return Status::kInvalidOpcode;
  }
}

}  // namespace dispatch
}  // namespace omniflash
