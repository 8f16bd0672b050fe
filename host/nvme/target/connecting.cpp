// How a queue joins the subsystem: the Connect command, and then authentication.

#include <fmt/core.h>
#include <nvme/types.h>

#include <algorithm>

#include "host/nvme/target/subsystem.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::uint16_t kLastControllerId = 0xFFEF;

// A refused Connect names the byte at fault, in its command or in its data.
constexpr std::uint32_t kQueueIdField = 42;
constexpr std::uint32_t kQueueSizeField = 44;
constexpr std::uint32_t kInData = 1U << 16U;

Status refuse(Request& request, std::uint32_t field) {
  request.result = field;
  return kConnectInvalid;
}

std::string name_in(const char (&field)[NVME_NQN_LENGTH]) {
  return {field, strnlen(field, sizeof field)};
}

}  // namespace

struct Subsystem::ConnectData {
  Uuid host_id;
  std::uint16_t controller;
  std::string subsystem_nqn;
  std::string host_nqn;
};

Status Subsystem::connect(Queue& queue, Request& request) {
  const Sqe& command = request.command;
  if (queue.connected()) return kOutOfSequence;
  if (request.data.size() != sizeof(nvmf_connect_data)) return kBadSglLength;
  if ((command.dw10 & 0xFFFFU) != 0) return kConnectFormat;
  const auto raw = record_in<nvmf_connect_data>(request.data);
  const ConnectData data{std::to_array(raw.hostid), raw.cntlid, name_in(raw.subsysnqn),
                         name_in(raw.hostnqn)};
  const std::uint16_t id = command.dw10 >> 16U;
  const std::uint32_t entries = (command.dw11 & 0xFFFFU) + 1;
  if (id > kMaxIoQueues) return refuse(request, kQueueIdField);
  if (entries < 2 || entries > kQueueDepth) return refuse(request, kQueueSizeField);
  if (!is_nqn(data.host_nqn))
    return refuse(request, kInData | offsetof(nvmf_connect_data, hostnqn));
  if (const auto why = access_.objection_to(data.host_nqn, queue.from_own_user); !why.empty()) {
    warn(fmt::format("refused {}: {}", queue.peer(), why));
    return kConnectInvalidHost;
  }
  if (data.subsystem_nqn != settings_.nqn && (data.subsystem_nqn != kDiscoveryNqn || id != 0)) {
    return refuse(request, kInData | offsetof(nvmf_connect_data, subsysnqn));
  }
  // A host that comes back sends its writes again, and an old one must not land on top of a new.
  // It may come to a new controller, or to its old one after a reset.
  const auto is_its_own = [&](const auto& departed) {
    const Controller& old = *departed->membership().controller;
    return departed->running != 0 && old.host_nqn == data.host_nqn && old.host_id == data.host_id;
  };
  if (data.subsystem_nqn != kDiscoveryNqn && std::ranges::any_of(departed_, is_its_own)) {
    return kConnectBusy;
  }

  std::shared_ptr<Controller> controller;
  if (id == 0) {
    const Status status = add_controller(data, request, controller);
    if (status != Status::kSuccess) return status;
  } else {
    if (const auto found = controllers_.find(data.controller); found != controllers_.end()) {
      controller = found->second;
    }
    if (!controller || controller->discovery || controller->host_nqn != data.host_nqn ||
        controller->host_id != data.host_id) {
      return refuse(request, kInData | offsetof(nvmf_connect_data, cntlid));
    }
    if (!controller->ready() || controller->queues[id] != nullptr) return kOutOfSequence;
  }
  request.result = controller->id;
  // nvme-cli 2.3 sends a discovery controller no key, and Linux's own target asks it for none.
  if (controller->rights.keyed != nullptr && !controller->discovery) {
    queue.authenticator.emplace(*controller->rights.keyed, settings_.nqn);
    request.result |= auth::kRequired;
  }
  // A stranger must not take the place of a queue of the true host's.
  if (id == 0 || !queue.authenticator) controller->queues[id] = &queue;
  const bool background = (command.dw11 & kLowPriority) == kLowPriority ||
                          std::ranges::count(settings_.background_hosts, data.host_nqn) != 0;
  queue.join({std::move(controller), id, static_cast<std::uint16_t>(entries),
              background ? Priority::kBackground : Priority::kForeground});
  return Status::kSuccess;
}

Status Subsystem::add_controller(const ConnectData& data, Request& request,
                                 std::shared_ptr<Controller>& controller) {
  if (data.controller != kAnyController) {
    return refuse(request, kInData | offsetof(nvmf_connect_data, cntlid));
  }
  if (!make_room_for_controller()) {
    warn(fmt::format("refused {}: the limit is {} controllers", data.host_nqn,
                     limits().controllers));
    return kConnectBusy;
  }
  do {
    last_controller_ = last_controller_ % kLastControllerId + 1;
  } while (controllers_.contains(last_controller_));
  controller = std::make_shared<Controller>(Controller{
      .id = last_controller_,
      .discovery = data.subsystem_nqn == kDiscoveryNqn,
      .host_nqn = data.host_nqn,
      .host_id = data.host_id,
      .rights = access_.rights_of(data.host_nqn),
      .keep_alive_ns = keep_alive_of(request.command.dw12),
      .heard_at = now_,
  });
  controllers_[controller->id] = controller;
  return Status::kSuccess;
}

// With keys, a controller that has proved none gives way, the oldest first.
bool Subsystem::make_room_for_controller() {
  if (controllers_.size() < limits().controllers) return true;
  for (const auto& queue : queues_) {
    if (queue->closed() || !queue->connected() || queue->membership().id != 0) continue;
    if (settings_.keyed_hosts.empty() || (queue->authenticator && queue->admitted())) continue;
    queue->close("it had proved no key, and another needs the room");
    return true;
  }
  return false;
}

Status Subsystem::authenticate(Queue& queue, Request& request) {
  Authenticator& authenticator = queue.authenticator.value();
  Controller& controller = *queue.membership().controller;
  const bool had_failed = !authenticator.fault().empty();
  Status status = direction_of(request.command) == Direction::kToTarget
                      ? authenticator.take(request.command, request.data)
                      : authenticator.give(request.command, request.data);
  if (Queue*& place = controller.queues[queue.membership().id];
      authenticator.passed() && place != &queue) {
    if (place == nullptr && controller.ready() && controller.queues[0] != nullptr) {
      place = &queue;
    } else {
      authenticator.fail(auth::Reason::kFailed, "its controller has no place for that queue now");
      status = kOutOfSequence;
    }
  }
  if (!had_failed && !authenticator.fault().empty()) {
    warn(fmt::format("refused {} as {}: {}", queue.peer(), controller.host_nqn,
                     authenticator.fault()));
  }
  return status;
}

}  // namespace omniflash::nvme
