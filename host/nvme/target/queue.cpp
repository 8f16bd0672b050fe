#include "host/nvme/target/queue.hpp"

#include <fmt/core.h>

#include "driver/base/error.hpp"
#include "host/nvme/target/subsystem.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::uint16_t kDoNotRetry = 0x8000;

std::uint16_t status_bits(Status status) {
  const bool final = status != Status::kSuccess && status != kTransientError &&
                     status != kNotReady && status != kConnectBusy;
  return static_cast<std::uint16_t>(status) << 1U | (final ? kDoNotRetry : 0);
}

}  // namespace

Queue::Queue(Subsystem& subsystem, Port local, const Port& peer, std::size_t arena_bytes)
    : subsystem_(subsystem),
      local_(std::move(local)),
      peer_(peer.url()),
      arena_(arena_bytes),
      requests_(kRequestSlots),
      opened_at_(subsystem.now()),
      progress_at_(opened_at_) {
  for (std::uint16_t slot = kRequestSlots; slot-- > 0;) {
    requests_[slot].slot = slot;
    free_slots_.push_back(slot);
  }
}

template <typename Step>
void Queue::guarded(Step step) try {
  if (!closed_) step();
} catch (const std::exception& error) {
  close(error.what());
}

void Queue::serve(short events) {
  guarded([&] { make_progress(events); });
}

void Queue::receive(const Sqe& command, Bytes in_capsule, Status verdict) {
  if (closed_) return;
  if (free_slots_.empty()) throw Error("it sent more commands than its queue holds");
  Request& request = requests_[free_slots_.back()];
  free_slots_.pop_back();
  ++received_;
  note_progress();
  request.command = command;
  request.priority = membership_.priority;
  request.result = 0;
  request.status = verdict == Status::kSuccess ? place_data(request, in_capsule) : verdict;
  if (request.status != Status::kSuccess) return complete(request);
  if (request.data.size() == command.sgl.bytes()) return subsystem_.execute(*this, request);
  waiting_.push_back(&request);
  start_waiting();
}

// Checks the SGL, and takes the data if it is in the capsule.
Status Queue::place_data(Request& request, Bytes in_capsule) {
  const Sqe& command = request.command;
  const Sgl& sgl = command.sgl;
  if ((command.flags & kFused) != 0 || (command.flags & kUsesSgl) == 0)
    return Status::kInvalidField;
  if (sgl.bytes() == 0) return Status::kSuccess;
  const Direction direction = direction_of(command);
  const std::size_t most = membership_.id == 0 ? kMaxAdminBytes : kMaxTransferBytes;
  if (direction == Direction::kNone || direction == Direction::kBoth ||
      sgl.bytes() > std::min(most, arena().size())) {
    return Status::kInvalidField;
  }
  if (sgl.type() != SglType::kInCapsule) {
    const bool fits_fabric =
        local_.fabric == Fabric::kRdma ? sgl.is_keyed() : sgl.type() == SglType::kTransport;
    return fits_fabric ? Status::kSuccess : kBadSglType;
  }
  if (direction != Direction::kToTarget) return kBadSglType;
  if (sgl.address > in_capsule.size()) return kBadSglOffset;
  if (sgl.bytes() > in_capsule.size() - sgl.address) return kBadSglLength;
  const Bytes data = in_capsule.subspan(sgl.address, sgl.bytes());
  request.capsule.assign(data.begin(), data.end());
  request.data = request.capsule;
  return Status::kSuccess;
}

// In order, so that small commands cannot starve a large one.
void Queue::start_waiting() {
  while (!waiting_.empty() && !closed_) {
    Request& request = *waiting_.front();
    request.data = arena_.take(request.command.sgl.bytes());
    if (request.data.empty()) return;
    waiting_.pop_front();
    if (direction_of(request.command) == Direction::kToTarget) {
      if (!waits_for_peer()) note_progress();
      fetch(request);
    } else {
      subsystem_.execute(*this, request);
    }
  }
}

void Queue::fetched(Request& request) {
  if (closed_) return;
  if (request.status != Status::kSuccess) return complete(request);
  subsystem_.execute(*this, request);
}

void Queue::complete(Request& request) {
  guarded([&] {
    if (!waits_for_peer()) note_progress();
    respond(request, {request.result, static_cast<std::uint16_t>(received_ % membership_.entries),
                      membership_.id, request.command.id, status_bits(request.status)});
  });
}

void Queue::responded(Request& request) {
  if (request.capsule.empty()) arena_.give_back(request.data);
  request.capsule.clear();
  request.data = {};
  free_slots_.push_back(request.slot);
  start_waiting();
}

void Queue::note_progress() { progress_at_ = subsystem_.now(); }

void Queue::check_time() {
  const Limits& limits = subsystem_.limits();
  const Nanos now = subsystem_.now();
  if (!admitted() && now - opened_at_ > limits.connect_ns) {
    close(connected() ? "it did not authenticate" : "it did not connect in time");
  }
  if (waits_for_peer() && now - progress_at_ > limits.stall_ns) close("it stalled");
}

void Queue::close(const std::string& fault) {
  if (std::exchange(closed_, true)) return;
  if (!fault.empty()) subsystem_.warn(fmt::format("dropped {}: {}", peer_, fault));
  hang_up();
  subsystem_.leave(*this);
}

}  // namespace omniflash::nvme
