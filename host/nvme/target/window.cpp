#include "host/nvme/target/window.hpp"

#include <algorithm>
#include <mutex>

#include "driver/abi/knn.hpp"
#include "driver/abi/placement.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::uint64_t kPieceBytes = 64 << 10U;

}  // namespace

void require(bool condition, Status status) {
  if (!condition) throw DeviceError("the command was refused", status);
}

void require_self_contained(KernelId kernel, const KernelParams& params) {
  const bool is_knn = kernel == KernelId::kKnnInt || kernel == KernelId::kKnnFloat;
  require(!is_knn || (params.word[3] & (kKnnResume | kKnnSuspend)) == 0);
}

Window::Window(Device& device, CardBuffer memory)
    : device_(device),
      memory_(std::move(memory)),
      mutex_(device.clock().make_mutex()),
      cleared_(memory_.size() / kPieceBytes + 1) {}

Window::~Window() {
  try {
    if (has_set_gc_window_) device_.set_gc_window({});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its next user meets the fault
  }
}

CardAddress Window::locate(std::uint64_t offset, std::uint64_t bytes) {
  require(offset <= memory_.size() && bytes <= memory_.size() - offset);
  const std::lock_guard lock(*mutex_);
  for (std::uint64_t piece = offset / kPieceBytes; piece * kPieceBytes < offset + bytes; ++piece) {
    if (cleared_[piece]) continue;
    const std::uint64_t start = piece * kPieceBytes;
    const std::uint64_t length = std::min(kPieceBytes, memory_.size() - start);
    std::ranges::fill(memory_.bytes().subspan(start, length), std::byte{0});
    memory_.to_device(start, length);
    cleared_[piece] = true;
  }
  return memory_.address() + offset;
}

// The lock covers the host's copy, which both pass through.
void Window::put(std::uint64_t offset, Bytes source) {
  locate(offset, source.size());
  const std::lock_guard lock(*mutex_);
  std::ranges::copy(source, memory_.bytes().subspan(offset).begin());
  memory_.to_device(offset, source.size());
}

void Window::get(std::uint64_t offset, Buffer target) {
  locate(offset, target.size());
  const std::lock_guard lock(*mutex_);
  memory_.from_device(offset, target.size());
  std::ranges::copy(memory_.bytes().subspan(offset, target.size()), target.begin());
}

Outcome Window::run(const Command& command, const Admit& admit) {
  if (is_compute(command.opcode)) return run_compound(command, admit);
  const IoFields& io = command.io;
  const PageRange pages{io.first_page, io.pages_less_one + 1U};
  switch (command.opcode) {
    case Opcode::kRead:
    case Opcode::kWrite: {
      require(pages.pages <= kMaxTransferPages);
      const std::uint64_t bytes = pages.pages * kPageBytes;
      const CardAddress data = locate(io.data, bytes);
      if (command.opcode == Opcode::kWrite) {
        admit({.written_bytes = bytes});
        const bool names_handle = (io.control & kDirectiveTypeMask) == kPlacementDirective;
        return device_.start_write(pages, data, names_handle ? io.handle : 0).wait_for_status();
      }
      admit({.read_bytes = bytes});
      return device_.start_read(pages, data, io.deadline).wait_for_status();
    }
    case Opcode::kSetGcWindow:
      has_set_gc_window_ = true;
      return {.result = device_.set_gc_window(command.window.turns)};
    case Opcode::kWriteZeroes:
      return device_.start_trim({&pages, 1}).wait_for_status();
    case Opcode::kDeallocate:
      return run_trim(io);
    case Opcode::kIdentify: {
      Identity identity = device_.identity();
      identity.shared_bytes = memory_.size();
      put(io.data, bytes_of(identity));
      return {};
    }
    case Opcode::kPlacementStatus:
      put(io.data, bytes_of(device_.placement(io.first_page)));
      return {};
    case Opcode::kUpdateHandle:
      device_.update_handle(io.handle, io.first_page);
      return {};
    case Opcode::kCounters:
      put(io.data, bytes_of(device_.counters()));
      return {};
    default:
      return {Status::kInvalidOpcode};
  }
}

Outcome Window::run_trim(const IoFields& io) {
  if ((io.first_page & kDeallocateAttribute) == 0) return {};
  std::vector<DeallocateRange> entries((io.first_page & 0xFFU) + 1);
  get(io.data, std::as_writable_bytes(std::span(entries)));
  std::vector<PageRange> ranges;
  ranges.reserve(entries.size());
  for (const DeallocateRange& entry : entries) ranges.push_back({entry.first_page, entry.pages});
  return device_.start_trim(ranges).wait_for_status();
}

// The device gets a copy of the segments from outside the window, where the host cannot change it.
Outcome Window::run_compound(const Command& command, const Admit& admit) {
  const ComputeFields& fields = command.compute;
  const KernelId kernel = kernel_of(command.opcode);
  require_self_contained(kernel, fields.params);
  require(fields.segment_count <= kMaxSegments &&
          (fields.flags & ~(kChecksumOutput | kVerifyOutput)) == 0 &&
          fields.output_capacity <= kMaxCompoundBytes);
  locate(fields.result, sizeof(ResultRecord));
  std::vector<Segment> segments(fields.segment_count);
  get(fields.segments, std::as_writable_bytes(std::span(segments)));
  std::array<std::uint64_t, 4> bytes_by_kind{};
  for (Segment& segment : segments) {
    const auto kind = static_cast<std::size_t>(segment.kind);
    require(kind < bytes_by_kind.size());
    bytes_by_kind[kind] += segment.bytes;
    require(bytes_by_kind[kind] <= kMaxCompoundBytes);
    segment.address = locate(segment.address, segment.bytes);
  }
  const CardRange output{locate(fields.output, fields.output_capacity), fields.output_capacity};
  admit({bytes_by_kind[static_cast<std::size_t>(SegmentKind::kLoad)],
         bytes_by_kind[static_cast<std::size_t>(SegmentKind::kStore)]});
  const Outcome outcome =
      device_
          .start({kernel, fields.params, segments, output, (fields.flags & kChecksumOutput) != 0,
                  (fields.flags & kVerifyOutput) != 0, fields.handle})
          .wait_for_status();
  put(fields.result, bytes_of(outcome.record));
  return outcome;
}

}  // namespace omniflash::nvme
