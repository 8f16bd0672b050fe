#include "host/nvme/target/namespace.hpp"

#include <algorithm>
#include <cerrno>

#include "driver/abi/crc32c.hpp"
#include "host/block/namespace_device.hpp"
#include "host/kernels/crc32c.hpp"
#include "host/nvme/target/queue.hpp"
#include "host/nvme/target/window.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::uint32_t kDeallocates = 4;  // in dw11 of Dataset Management

Status status_for(const std::exception& error) {
  if (const auto* failed = dynamic_cast<const DeviceError*>(&error)) return failed->status();
  return block::errno_of(error) == EROFS ? Status::kWriteProtected : Status::kInternalError;
}

bool is_drives_fault(Status status) {
  return status == Status::kInternalError || status == Status::kDataTransferError ||
         status == Status::kWriteFault || status == Status::kUnrecoveredRead;
}

std::string fail(Request& request, const std::exception& error) {
  request.status = status_for(error);
  return is_drives_fault(request.status) ? error.what() : "";
}

std::uint64_t block_count(const Sqe& command) { return (command.dw12 & 0xFFFFU) + 1; }

template <typename Record>
void give(Buffer data, const Record& record) {
  require(data.size() == sizeof record, kBadSglLength);
  std::ranges::copy(bytes_of(record), data.begin());
}

// Runs a kernel over the first `bytes` of these pages of flash, as one message.
Outcome run_on_flash(Device& device, KernelId kernel, const KernelParams& params,
                     const std::vector<PageRange>& pieces, std::uint32_t bytes, Buffer output) {
  const auto loaded = static_cast<std::uint32_t>(pages_for(bytes) * kPageBytes);
  const CardBuffer memory = device.memory().allocate(loaded + output.size());
  std::vector<Segment> segments;
  CardAddress next = memory.address();
  for (const PageRange& piece : pieces) {
    const auto length = static_cast<std::uint32_t>(piece.pages * kPageBytes);
    segments.push_back({SegmentKind::kLoad, length, next, piece.first_page});
    next += length;
  }
  segments.push_back({SegmentKind::kInput, bytes, memory.address()});
  const Outcome outcome =
      device.start({kernel, params, segments, {memory.address() + loaded, output.size()}})
          .wait_for_kernel();
  const std::size_t made = std::min<std::size_t>(outcome.record.output_bytes, output.size());
  memory.from_device(loaded, made);
  std::ranges::copy(memory.bytes().subspan(loaded, made), output.begin());
  std::ranges::fill(output.subspan(made), std::byte{0});
  return outcome;
}

}  // namespace

// A copy of an image is another drive, so its namespaces have other UUIDs.
Uuid Namespace::uuid() const {
  if (served_.namespaces.empty()) return served_.uuid;
  return uuid_of(nqn_of(served_.uuid) + nqn_of(space_.birth));
}

std::string Namespace::execute(Request& request, Window* window) try {
  block::NamespaceDevice blocks(served_.blocks(request.priority), space_);
  run(request, window, blocks);
  if (ends_with_flush(request)) blocks.flush();
  return "";
} catch (const std::exception& error) {
  return fail(request, error);
}

std::string Namespace::flush(Request& request) try {
  served_.blocks(Priority::kForeground).flush();
  return "";
} catch (const std::exception& error) {
  return fail(request, error);
}

bool Namespace::ends_with_flush(const Request& request) {
  const Sqe& command = request.command;
  const auto opcode = static_cast<Opcode>(command.opcode);
  if (opcode == Opcode::kWrite || opcode == Opcode::kWriteZeroes) {
    return request.write_through || (command.dw12 & kForceUnitAccess) != 0;
  }
  return request.write_through &&
         (opcode == Opcode::kDeallocate || static_cast<Vendor>(command.opcode) == Vendor::kSubmit);
}

void Namespace::run(Request& request, Window* window, block::BlockDevice& blocks) {
  const Sqe& command = request.command;
  const auto opcode = static_cast<Opcode>(command.opcode);
  const bool changes =
      opcode == Opcode::kWrite || opcode == Opcode::kWriteZeroes || opcode == Opcode::kDeallocate;
  require(!changes || !served_.holds_files, Status::kWriteProtected);

  switch (static_cast<Vendor>(command.opcode)) {
    case Vendor::kChecksum:
      request.result = checksum(request, blocks);
      return;
    case Vendor::kKernel:
      return run_kernel(request);
    case Vendor::kPut:
    case Vendor::kGet:
    case Vendor::kSubmit:
      require(window != nullptr, kReservationConflict);
      return run_in_window(request, *window);
  }
  switch (opcode) {
    case Opcode::kFlush:
      return blocks.flush();
    case Opcode::kRead:
    case Opcode::kWrite:
    case Opcode::kWriteZeroes:
      return transfer(request, blocks);
    case Opcode::kDeallocate:
      return deallocate(request, blocks);
    case Opcode::kPlacementStatus:
      return handles_.report(request);
    case Opcode::kUpdateHandle:
      return handles_.update(request);
    case Opcode::kIdentify: {
      Identity identity = served_.device ? served_.device->identity() : Identity{pages(), 0, 1};
      identity.capacity_pages = pages();
      identity.shared_bytes = 0;
      return give(request.data, identity);
    }
    case Opcode::kCounters:
      return give(request.data, device().counters());
    default:
      require(false, Status::kInvalidOpcode);
  }
}

void Namespace::transfer(Request& request, block::BlockDevice& blocks) {
  const Sqe& command = request.command;
  const auto opcode = static_cast<Opcode>(command.opcode);
  const std::uint64_t count = block_count(command);
  require_inside(command.dw10_11(), count);
  const std::uint64_t offset = command.dw10_11() * kPageBytes;
  require(opcode == Opcode::kWriteZeroes || request.data.size() == count * kPageBytes,
          kBadSglLength);
  if (opcode == Opcode::kRead) {
    blocks.read(offset, request.data);
    ++tally_.reads;
    tally_.read_pages += count;
    return;
  }
  if (opcode == Opcode::kWrite) {
    blocks.write_placed(offset, request.data, handles_.of_write(command, count));
    ++tally_.writes;
    tally_.written_pages += count;
  } else {
    blocks.trim(offset, count * kPageBytes);
  }
}

// Linux sends room for 256 ranges, however many it has filled.
void Namespace::deallocate(const Request& request, block::BlockDevice& blocks) {
  std::vector<DeallocateRange> ranges((request.command.dw10 & 0xFFU) + 1);
  const Buffer list = std::as_writable_bytes(std::span(ranges));
  require(request.data.size() >= list.size(), kBadSglLength);
  std::ranges::copy(request.data.first(list.size()), list.begin());
  for (const DeallocateRange& range : ranges) require_inside(range.first_page, range.pages);
  if ((request.command.dw11 & kDeallocates) == 0) return;
  for (const DeallocateRange& range : ranges) {
    blocks.trim(range.first_page * kPageBytes, std::uint64_t{range.pages} * kPageBytes);
  }
}

std::uint32_t Namespace::checksum(const Request& request, block::BlockDevice& blocks) {
  const Sqe& command = request.command;
  require(command.dw12 <= kMaxChecksumBytes);
  require_inside(command.dw10_11(), pages_for(command.dw12));
  std::uint32_t crc = command.dw13;
  std::vector<std::byte> data;
  for (std::uint32_t done = 0; done < command.dw12; done += kMaxTransferBytes) {
    const std::uint32_t bytes = std::min(kMaxTransferBytes, command.dw12 - done);
    const std::uint64_t page = command.dw10_11() + done / kPageBytes;
    if (served_.device != nullptr) {
      admit(request, {.read_bytes = bytes});
      const Outcome outcome =
          run_on_flash(device(), KernelId::kCrc32c, crc32c_params(crc),
                       space_.locate({page, pages_for(bytes)}), bytes, buffer_of(crc));
      require(outcome.status == Status::kSuccess, Status::kInternalError);
    } else {
      data.resize(bytes);
      blocks.read(page * kPageBytes, data);
      crc = crc32c(data, crc);
    }
  }
  return crc;
}

// The result is the output's length, or the kernel's code if it failed.
void Namespace::run_kernel(Request& request) {
  const Sqe& command = request.command;
  require(command.dw2 <= static_cast<std::uint32_t>(KernelId::kLastUser) &&
          command.dw3 - 1 < kMaxTransferBytes);
  require_inside(command.dw10_11(), pages_for(command.dw3));
  const auto kernel = static_cast<KernelId>(command.dw2);
  const KernelParams params{{command.dw12, command.dw13, command.dw14, command.dw15}};
  require_self_contained(kernel, params);
  admit(request, {.read_bytes = command.dw3});
  const std::vector<PageRange> pieces = space_.locate({command.dw10_11(), pages_for(command.dw3)});
  const Outcome outcome = run_on_flash(device(), kernel, params, pieces, command.dw3, request.data);
  request.status = outcome.status;
  request.result = outcome.status == Status::kSuccess
                       ? outcome.record.output_bytes
                       : static_cast<std::uint32_t>(outcome.record.kernel.code);
}

void Namespace::run_in_window(Request& request, Window& window) {
  const auto opcode = static_cast<Vendor>(request.command.opcode);
  if (opcode == Vendor::kPut) return window.put(request.command.dw10_11(), request.data);
  if (opcode == Vendor::kGet) return window.get(request.command.dw10_11(), request.data);
  require(request.data.size() == sizeof(Command), kBadSglLength);
  const Outcome outcome = window.run(record_in<Command>(request.data), [&](Work work) {
    admit(request, work);
    tally_.reads += work.read_bytes != 0 ? 1 : 0;
    tally_.writes += work.written_bytes != 0 ? 1 : 0;
    tally_.read_pages += pages_for(work.read_bytes);
    tally_.written_pages += pages_for(work.written_bytes);
  });
  request.status = outcome.status;
  request.result = outcome.result;
}

void Namespace::admit(const Request& request, Work work) const {
  if (served_.admit) served_.admit(request.priority, work);
}

void Namespace::require_inside(std::uint64_t first_page, std::uint64_t count) const {
  require(first_page <= pages() && count <= pages() - first_page, Status::kLbaOutOfRange);
}

Device& Namespace::device() const {
  require(served_.device != nullptr, Status::kInvalidOpcode);
  return *served_.device;
}

}  // namespace omniflash::nvme
