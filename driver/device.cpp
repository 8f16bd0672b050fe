#include "driver/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "driver/abi/placement.hpp"
#include "driver/command_queues.hpp"
#include "driver/commands.hpp"

namespace omniflash {
namespace {

constexpr std::size_t kMaxTrimRanges = 256;
constexpr std::uint64_t kMaxTrimPages = 0xFFFF'FFFF;
constexpr std::size_t kMaxTransferBytes = std::size_t{kMaxTransferPages} * kPageBytes;

std::string_view explain(const Outcome& outcome) {
  const KernelCode code = outcome.record.kernel.code;
  return code != KernelCode::kOk ? describe(code) : describe(outcome.status);
}

[[noreturn]] void throw_failure(Opcode opcode, const Outcome& outcome) {
  throw DeviceError(fmt::format("the device failed {}: {}", describe(opcode), explain(outcome)),
                    outcome.status);
}

void require_whole_pages(std::size_t bytes) {
  if (bytes % kPageBytes != 0) throw std::invalid_argument("flash moves only whole pages");
}

}  // namespace

const char* describe(KernelCode code) {
  switch (code) {
    case KernelCode::kOk:
      return "the kernel succeeded";
    case KernelCode::kBadParams:
      return "the kernel refused its parameters";
    case KernelCode::kCorruptInput:
      return "the kernel found its input corrupt";
    case KernelCode::kOutputTooLarge:
      return "the kernel's output did not fit";
    case KernelCode::kNoSuchKernel:
      return "this build does not have that kernel";
    case KernelCode::kBusError:
      return "the kernel could not reach card memory";
    case KernelCode::kMismatch:
      return "the kernel's output did not decompress to its input";
  }
  return "the kernel gave a code of its own";
}

Pending::Pending() = default;
Pending::Pending(Pending&& other) noexcept = default;

Pending::Pending(CommandQueues& queues, std::unique_ptr<CommandState> state)
    : queues_(&queues), state_(std::move(state)) {}

Pending& Pending::operator=(Pending&& other) noexcept {
  Pending taken(std::move(other));
  std::swap(queues_, taken.queues_);
  std::swap(state_, taken.state_);
  return *this;
}

Pending::~Pending() {
  try {
    if (state_) queues_->wait(*state_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its buffers are now fenced
  }
}

bool Pending::ready() { return queues_->ready(*state_); }

Outcome Pending::wait() {
  const Opcode opcode = state_->opcode;
  const Outcome outcome = wait_for_status();
  if (outcome.status != Status::kSuccess) throw_failure(opcode, outcome);
  return outcome;
}

Outcome Pending::wait_unless_busy() {
  const Opcode opcode = state_->opcode;
  const Outcome outcome = wait_for_status();
  if (outcome.status != Status::kSuccess && !outcome.busy()) throw_failure(opcode, outcome);
  return outcome;
}

Outcome Pending::wait_for_kernel() {
  const Opcode opcode = state_->opcode;
  const Outcome outcome = wait_for_status();
  const KernelCode code = outcome.record.kernel.code;
  const bool verdict = outcome.status == Status::kKernelFailed && code != KernelCode::kOk &&
                       code != KernelCode::kNoSuchKernel && code != KernelCode::kBusError;
  if (outcome.status != Status::kSuccess && !verdict) throw_failure(opcode, outcome);
  return outcome;
}

Outcome Pending::wait_for_status() {
  const std::unique_ptr<CommandState> state = std::move(state_);
  queues_->wait(*state);
  if (is_compute(state->opcode)) {
    state->descriptors.from_device(0, sizeof(ResultRecord));
    std::memcpy(&state->outcome.record, state->descriptors.bytes().data(), sizeof(ResultRecord));
  }
  return state->outcome;
}

Device::Device(Transport& transport, Clock& clock, const DeviceOptions& options)
    : transport_(transport),
      clock_(clock),
      options_(options),
      memory_(transport, clock, options.timeout_ns),
      queues_(std::make_unique<CommandQueues>(transport, clock, memory_, options)),
      identity_(query<Identity>(Opcode::kIdentify)) {}

Device::~Device() = default;

Counters Device::counters() { return query<Counters>(Opcode::kCounters); }

std::uint32_t Device::set_gc_window(const GcWindow& turns) {
  return submit(window_command(turns), std::make_unique<CommandState>()).wait().result;
}

PlacementStatus Device::placement(std::uint64_t page) {
  return query<PlacementStatus>(Opcode::kPlacementStatus, page);
}

void Device::update_handle(PlacementHandle handle, std::uint64_t page) {
  Command command = io_command(Opcode::kUpdateHandle, page, 1, 0);
  command.io.handle = handle;
  submit(command, std::make_unique<CommandState>()).wait();
}

Outcome Device::exchange(Opcode opcode, std::span<std::byte, kPageBytes> page) {
  const CardBuffer buffer = memory_.allocate(kPageBytes);
  std::ranges::copy(page, buffer.bytes().data());
  buffer.to_device(0, kPageBytes);
  auto state = std::make_unique<CommandState>();
  state->named.push_back({buffer.address(), buffer.size()});
  const Outcome outcome =
      submit(plain_command(opcode, buffer.address()), std::move(state)).wait_for_status();
  buffer.from_device(0, kPageBytes);
  std::ranges::copy(buffer.bytes().first(kPageBytes), page.data());
  return outcome;
}

unsigned Device::queue_length() const { return queues_->in_flight(); }

bool Device::stalled() { return queues_->stalled(); }

Pending Device::start_read(PageRange range, CardAddress data, Deadline deadline) {
  Command command = io_command(Opcode::kRead, range.first_page, range.pages, data);
  command.io.deadline = deadline;
  return start_transfer(command, range.pages);
}

Pending Device::start_write(PageRange range, CardAddress data, PlacementHandle handle) {
  Command command = io_command(Opcode::kWrite, range.first_page, range.pages, data);
  name_handle(command, handle);
  return start_transfer(command, range.pages);
}

Pending Device::start_flush() {
  return submit(plain_command(Opcode::kFlush), std::make_unique<CommandState>());
}

Pending Device::start_trim(std::span<const PageRange> ranges) {
  if (ranges.empty() || ranges.size() > kMaxTrimRanges) {
    throw std::invalid_argument("one trim command takes 1 to 256 ranges");
  }
  auto state = std::make_unique<CommandState>();
  state->descriptors = memory_.allocate(ranges.size() * sizeof(DeallocateRange));
  std::byte* next = state->descriptors.bytes().data();
  for (const PageRange& range : ranges) {
    if (range.pages > kMaxTrimPages) throw std::invalid_argument("a trim range is too long");
    const DeallocateRange entry{0, static_cast<std::uint32_t>(range.pages), range.first_page};
    std::memcpy(next, &entry, sizeof entry);
    next += sizeof entry;
  }
  Command command = plain_command(Opcode::kDeallocate, state->descriptors.address());
  command.io.first_page = (ranges.size() - 1) | kDeallocateAttribute;
  return submit(command, std::move(state));
}

Pending Device::start(const Compound& compound) {
  if (compound.segments.size() > kMaxSegments) {
    throw std::invalid_argument("a compound operation has too many segments");
  }
  auto state = std::make_unique<CommandState>();
  state->descriptors = memory_.allocate(sizeof(ResultRecord) + compound.segments.size_bytes());
  const std::span<std::byte> descriptors = state->descriptors.bytes();
  // A command that is refused writes no record, and must not seem to have an older one's.
  std::ranges::fill(descriptors.first(sizeof(ResultRecord)), std::byte{0});
  std::ranges::copy(std::as_bytes(compound.segments), descriptors.data() + sizeof(ResultRecord));
  state->named.reserve(compound.segments.size() + 2);
  state->named.push_back(compound.output);
  for (const Segment& segment : compound.segments) {
    state->named.push_back({segment.address, segment.bytes});
  }
  Command command = plain_command(compute_opcode(compound.kernel));
  command.compute = {
      .result = state->descriptors.address(),
      .segments = state->descriptors.address() + sizeof(ResultRecord),
      .output = compound.output.address,
      .output_capacity = static_cast<std::uint32_t>(compound.output.bytes),
      .segment_count = static_cast<std::uint16_t>(compound.segments.size()),
      .flags = static_cast<std::uint16_t>((compound.checksum_output ? kChecksumOutput : 0) |
                                          (compound.verify_output ? kVerifyOutput : 0)),
      .params = compound.params,
      .handle = compound.handle,
  };
  return submit(command, std::move(state));
}

void Device::read(std::uint64_t first_page, std::span<std::byte> target) {
  require_whole_pages(target.size());
  const CardBuffer buffer = memory_.allocate(std::min(target.size(), kMaxTransferBytes));
  for (std::size_t done = 0; done < target.size(); done += buffer.size()) {
    const std::size_t bytes = std::min(buffer.size(), target.size() - done);
    start_read({first_page + done / kPageBytes, bytes / kPageBytes}, buffer.address()).wait();
    buffer.from_device(0, bytes);
    std::memcpy(&target[done], buffer.bytes().data(), bytes);
  }
}

void Device::write(std::uint64_t first_page, std::span<const std::byte> source,
                   PlacementHandle handle) {
  require_whole_pages(source.size());
  const CardBuffer buffer = memory_.allocate(std::min(source.size(), kMaxTransferBytes));
  for (std::size_t done = 0; done < source.size(); done += buffer.size()) {
    const std::size_t bytes = std::min(buffer.size(), source.size() - done);
    std::memcpy(buffer.bytes().data(), &source[done], bytes);
    buffer.to_device(0, bytes);
    start_write({first_page + done / kPageBytes, bytes / kPageBytes}, buffer.address(), handle)
        .wait();
  }
}

void Device::trim(std::span<const PageRange> ranges) {
  std::vector<PageRange> batch;
  for (PageRange range : ranges) {
    while (range.pages != 0) {
      if (batch.size() == kMaxTrimRanges) start_trim(std::exchange(batch, {})).wait();
      const std::uint64_t pages = std::min(range.pages, kMaxTrimPages);
      batch.push_back({range.first_page, pages});
      range = {range.first_page + pages, range.pages - pages};
    }
  }
  if (!batch.empty()) start_trim(batch).wait();
}

Pending Device::start_transfer(const Command& command, std::uint64_t pages) {
  if (pages == 0 || pages > kMaxTransferPages) {
    throw std::invalid_argument("one read or write command moves 1 to 512 pages");
  }
  auto state = std::make_unique<CommandState>();
  state->named.push_back({command.io.data, pages * kPageBytes});
  return submit(command, std::move(state));
}

Pending Device::submit(const Command& command, std::unique_ptr<CommandState> state) {
  if (const CardBuffer& descriptors = state->descriptors) {
    descriptors.to_device(0, descriptors.size());
    state->named.push_back({descriptors.address(), descriptors.size()});
  }
  clock_.charge(options_.command_work_ns);
  queues_->submit(command, *state);
  return {*queues_, std::move(state)};
}

template <typename Record>
Record Device::query(Opcode opcode, std::uint64_t page) {
  const CardBuffer buffer = memory_.allocate(sizeof(Record));
  auto state = std::make_unique<CommandState>();
  state->named.push_back({buffer.address(), buffer.size()});
  submit(io_command(opcode, page, 1, buffer.address()), std::move(state)).wait();
  buffer.from_device(0, sizeof(Record));
  Record record;
  std::memcpy(&record, buffer.bytes().data(), sizeof record);
  return record;
}

}  // namespace omniflash
