#include "host/nvme/initiator/remote_transport.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "driver/commands.hpp"
#include "driver/device.hpp"
#include "driver/registers.hpp"

namespace omniflash::nvme {
namespace {

constexpr Sqe kFlush{.opcode = static_cast<std::uint8_t>(Opcode::kFlush), .nsid = kNamespace};

Sqe vendor_command(Vendor opcode, CardAddress address = 0) {
  Sqe command{.opcode = static_cast<std::uint8_t>(opcode), .nsid = kNamespace};
  command.set_dw10_11(address);
  return command;
}

}  // namespace

RemoteTransport::RemoteTransport(const std::string& url, std::uint64_t window_bytes, Clock& clock)
    : clock_(clock),
      memory_(window_bytes),
      mutex_(clock.make_mutex()),
      posted_(clock.make_condition()),
      session_(url, window_bytes, clock) {}

std::uint32_t RemoteTransport::read_register(std::uint32_t offset) {
  const std::lock_guard lock(*mutex_);
  switch (offset) {
    case reg::kIdentity:
      return reg::kMagic;
    case reg::kCapabilities:
      return reg::kAbiVersion | kQueuePairs << reg::kQueuesShift | reg::kHasFlash;
    case reg::kProgress:
      return fetched_ | std::uint32_t{completed_} << reg::kCompletedShift;
    case reg::kInterrupt:
      return pending();
    default:
      return 0;
  }
}

void RemoteTransport::write_register(std::uint32_t offset, std::uint32_t value) {
  for (unsigned queue = 0; queue < kQueuePairs; ++queue) {
    if (offset == reg::submission_tail(queue)) return forward(queue, value);
  }
  const std::lock_guard lock(*mutex_);
  for (unsigned queue = 0; queue < kQueuePairs; ++queue) {
    Rings& rings = rings_[queue];
    if (offset == reg::submission_base(queue)) rings.submissions = CardAddress{value} * kPageBytes;
    if (offset == reg::completion_base(queue)) rings.completions = CardAddress{value} * kPageBytes;
    if (offset == reg::completion_head(queue)) rings.completion_head = value;
    if (offset == reg::entries(queue)) reset(rings, value);
    if (offset == reg::kControl && (value & reg::kEnable) == 0) reset(rings, rings.posted.size());
  }
}

void RemoteTransport::reset(Rings& rings, std::size_t entries) {
  rings = {.submissions = rings.submissions,
           .completions = rings.completions,
           .posted = std::vector<Completion>(entries),
           .resets = rings.resets + 1};
}

// A flush goes as NVMe's own, which also has the target sync its image.
void RemoteTransport::forward(unsigned queue, std::uint32_t tail) {
  std::unique_lock lock(*mutex_);
  Rings& rings = rings_[queue];
  if (tail >= rings.posted.size()) throw std::out_of_range("a doorbell is outside its ring");
  while (rings.submission_head != tail) {
    const auto command = std::make_shared<Command>(record_in<Command>(
        memory().subspan(rings.submissions + rings.submission_head * sizeof(Command))));
    rings.submission_head = (rings.submission_head + 1) % rings.posted.size();
    ++fetched_;
    const std::uint64_t resets = rings.resets;
    lock.unlock();
    session_.start(command->opcode == Opcode::kFlush
                       ? Call{kFlush}
                       : Call{vendor_command(Vendor::kSubmit), bytes_of(*command)},
                   [=, this](const Cqe* answer) { post(queue, resets, command->id, answer); });
    lock.lock();
  }
}

// The driver keeps fewer commands in flight than a ring has entries, so there is always room.
void RemoteTransport::post(unsigned queue, std::uint64_t resets, std::uint16_t id,
                           const Cqe* answer) {
  const std::lock_guard lock(*mutex_);
  posted_->notify_all();
  lost_ = lost_ || answer == nullptr;
  Rings& rings = rings_[queue];
  if (answer == nullptr || rings.resets != resets) return;
  rings.posted[rings.completion_tail] = {
      .result = static_cast<std::uint32_t>(answer->result),
      .submission_head = static_cast<std::uint16_t>(rings.submission_head),
      .queue = static_cast<std::uint16_t>(queue),
      .id = id,
      .status_and_phase = static_cast<std::uint16_t>(static_cast<unsigned>(answer->status()) << 1U |
                                                     (rings.phase ? 1U : 0U))};
  ++completed_;
  if (++rings.completion_tail < rings.posted.size()) return;
  rings.completion_tail = 0;
  rings.phase = !rings.phase;
}

std::uint32_t RemoteTransport::pending() const {
  std::uint32_t queues = 0;
  for (unsigned queue = 0; queue < kQueuePairs; ++queue) {
    if (rings_[queue].completion_head != rings_[queue].completion_tail) queues |= 1U << queue;
  }
  return queues;
}

bool RemoteTransport::wait(std::uint32_t queues, Nanos deadline) {
  std::unique_lock lock(*mutex_);
  while ((pending() & queues) == 0 && !lost_ && clock_.now() < deadline) {
    posted_->wait_until(*mutex_, deadline);
  }
  if ((pending() & queues) != 0) return true;
  lock.unlock();
  session_.require_alive();
  return false;
}

void RemoteTransport::to_device(CardAddress address, std::size_t bytes) {
  {
    const std::lock_guard lock(*mutex_);
    for (const Rings& rings : rings_) {
      if (address - rings.submissions < rings.posted.size() * sizeof(Command)) return;
    }
  }
  carry(Vendor::kPut, address, bytes);
}

void RemoteTransport::from_device(CardAddress address, std::size_t bytes) {
  {
    const std::lock_guard lock(*mutex_);
    for (const Rings& rings : rings_) {
      const Bytes posted = std::as_bytes(std::span(rings.posted));
      const std::uint64_t offset = address - rings.completions;
      if (offset >= posted.size()) continue;
      std::memcpy(&memory()[address], &posted[offset], std::min(bytes, posted.size() - offset));
      return;
    }
  }
  carry(Vendor::kGet, address, bytes);
}

void RemoteTransport::carry(Vendor opcode, CardAddress address, std::size_t bytes) {
  if (address > memory().size() || bytes > memory().size() - address) {
    throw std::out_of_range("a sync reaches past the shared card memory");
  }
  for (std::size_t done = 0; done < bytes; done += kMaxTransferBytes) {
    const Buffer piece =
        memory().subspan(address + done, std::min<std::size_t>(bytes - done, kMaxTransferBytes));
    Call call{vendor_command(opcode, address + done)};
    if (opcode == Vendor::kPut) call.source = piece;
    if (opcode == Vendor::kGet) call.target = piece;
    const Status status = session_.run(call).status();
    if (status == Status::kSuccess) continue;
    throw DeviceError(fmt::format("the target failed a transfer: {}", describe(status)), status);
  }
}

}  // namespace omniflash::nvme
