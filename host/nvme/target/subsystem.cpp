#include "host/nvme/target/subsystem.hpp"

#include <fmt/core.h>
#include <nvme/types.h>

#include <algorithm>

#include "driver/base/error.hpp"
#include "host/nvme/target/pages.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::uint16_t kLastControllerId = 0xFFEF;
constexpr Nanos kWarningEveryNs = kSecond / 4;
constexpr Nanos kWarningBurstNs = 20 * kWarningEveryNs;

// Queue entries less one; contiguous queues; 15 s to become ready; the NVM command set.
constexpr std::uint64_t kCapabilities =
    (kQueueDepth - 1U) | 1U << 16U | 30U << 24U | std::uint64_t{1} << 37U;
constexpr std::uint32_t kEnabled = 1;  // in CC, and the same bit of CSTS says ready
constexpr std::uint32_t kShutDown = NVME_CC_SHN_MASK << NVME_CC_SHN_SHIFT;
constexpr std::uint32_t kFatal = NVME_CSTS_CFS_MASK << NVME_CSTS_CFS_SHIFT;
constexpr std::uint32_t kShuttingDown = NVME_CSTS_SHST_OCCUR << NVME_CSTS_SHST_SHIFT;
constexpr std::uint32_t kHasShutDown = NVME_CSTS_SHST_CMPLT << NVME_CSTS_SHST_SHIFT;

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

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

TargetSettings checked(TargetSettings settings, const Served& served) {
  if (settings.nqn.empty()) settings.nqn = nqn_of(served.uuid);
  require_nqn(settings.nqn, "--nqn");
  if (settings.nqn == kDiscoveryNqn)
    throw InputError("--nqn: that is the discovery service's name");
  if (settings.allow_anyone && !settings.allowed_hosts.empty()) {
    throw InputError("--allow-anyone would undo --allow-host; give only one of them");
  }
  for (const std::string& host : settings.allowed_hosts) require_nqn(host, "--allow-host");
  for (const std::string& host : settings.background_hosts) require_nqn(host, "--background-host");
  return settings;
}

void close_io_queues(const Controller& controller) {
  for (Queue* queue : std::span(controller.queues).subspan(1)) {
    if (queue != nullptr) queue->close();
  }
}

Nanos keep_alive_of(std::uint32_t milliseconds) {
  return (milliseconds * kMillisecond + kKeepAliveStepNs - 1) / kKeepAliveStepNs * kKeepAliveStepNs;
}

// An I/O controller takes any command for a keep-alive. Its host sends none in a period that had
// traffic, so it may rightly fall silent for the rest of that period and all of the next.
Nanos longest_silence(const Controller& controller, const Limits& limits) {
  if (controller.keep_alive_ns == 0) return controller.discovery ? limits.discovery_ns : kNever;
  return controller.discovery ? controller.keep_alive_ns : 2 * controller.keep_alive_ns;
}

Status feature(Controller& controller, Request& request, bool setting) {
  const std::uint32_t value = request.command.dw11;
  switch (request.command.dw10 & 0xFFU) {
    case NVME_FEAT_FID_NUM_QUEUES:
      request.result = (kMaxIoQueues - 1U) << 16U | (kMaxIoQueues - 1U);
      return Status::kSuccess;
    case NVME_FEAT_FID_KATO:
      if (setting) controller.keep_alive_ns = keep_alive_of(value);
      request.result = controller.keep_alive_ns / kMillisecond;
      return Status::kSuccess;
    case NVME_FEAT_FID_ASYNC_EVENT:
      if (setting) controller.event_mask = value;
      request.result = controller.event_mask;
      return Status::kSuccess;
    case NVME_FEAT_FID_VOLATILE_WC:
      if (controller.discovery) return Status::kInvalidField;
      if (setting) controller.write_cache = (value & 1U) != 0;
      request.result = controller.write_cache ? 1 : 0;
      return Status::kSuccess;
    default:
      return Status::kInvalidField;
  }
}

}  // namespace

struct Subsystem::ConnectData {
  Uuid host_id;
  std::uint16_t controller;
  std::string subsystem_nqn;
  std::string host_nqn;
};

Subsystem::Subsystem(Clock& clock, const Served& served, TargetSettings settings)
    : settings_(checked(std::move(settings), served)),
      now_(clock.now()),
      namespace_(served),
      lease_(served.device, settings_.limits),
      dispatcher_(clock, namespace_, settings_.threads,
                  [this](const std::string& message) { warn(message); }) {}

Subsystem::~Subsystem() {
  for (const auto& queue : queues_) queue->close();
}

void Subsystem::warn(const std::string& message) {
  if (!settings_.warn || warned_until_ > now_ + kWarningBurstNs) return;
  warned_until_ = std::max(warned_until_, now_) + kWarningEveryNs;
  settings_.warn(message);
}

void Subsystem::sweep() {
  for (const auto& queue : queues_) {
    queue->check_time();
    if (!queue->connected() || queue->membership().id != 0) continue;
    const Controller& controller = *queue->membership().controller;
    if (now_ - controller.heard_at > longest_silence(controller, limits())) {
      queue->close("its keep-alive ran out");
    }
  }
  std::erase_if(queues_, [](const auto& queue) { return queue->closed(); });
  std::erase_if(departed_, [](const auto& queue) { return queue->running == 0; });
}

bool Subsystem::make_room() {
  const auto is_open = [](const auto& queue) { return !queue->closed(); };
  if (std::ranges::count_if(queues_, is_open) < limits().connections) return true;
  for (const auto& queue : queues_) {
    if (queue->closed() || queue->connected()) continue;
    queue->close("it had not connected, and another needs the room");
    return true;
  }
  warn(fmt::format("refused a connection: the limit is {}", limits().connections));
  return false;
}

void Subsystem::leave(Queue& queue) {
  if (!queue.connected()) return;
  Controller& controller = *queue.membership().controller;
  controller.queues[queue.membership().id] = nullptr;
  if (queue.running != 0) departed_.push_back(queue.shared_from_this());
  if (queue.membership().id != 0) return;
  close_io_queues(controller);
  lease_.cut_off(controller, now_);
  controllers_.erase(controller.id);
}

void Subsystem::execute(Queue& queue, Request& request) {
  const Sqe& command = request.command;
  const bool is_fabrics = command.opcode == kFabricsOpcode;
  const bool is_admin = queue.membership().id == 0;
  Controller* controller = queue.membership().controller.get();
  if (controller != nullptr) controller->heard_at = now_;

  if (is_fabrics && (command.nsid & 0xFFU) == nvme_fabrics_type_connect) {
    request.status = connect(queue, request);
  } else if (controller == nullptr || (!is_fabrics && !controller->ready())) {
    request.status = kOutOfSequence;
  } else if (is_fabrics) {
    const bool was_shutting_down = (controller->status & kShuttingDown) != 0;
    request.status = is_admin ? property(*controller, request) : Status::kInvalidOpcode;
    if (!was_shutting_down && (controller->status & kShuttingDown) != 0) {
      return shut_down(queue, request);
    }
  } else if (!is_admin) {
    request.write_through = !controller->write_cache;
    return dispatcher_.start(queue, request, lease_.window_of(*controller));
  } else if (command.opcode == nvme_admin_async_event) {
    // Nothing ever happens that a host must be told of, so these stay unanswered.
    if (controller->event_requests < kEventRequests) return void(++controller->event_requests);
    request.status = kTooManyEventRequests;
  } else {
    const bool had_write_cache = controller->write_cache;
    request.status = admin(queue, request);
    if (had_write_cache && !controller->write_cache) return dispatcher_.flush(queue, request);
  }
  queue.complete(request);
}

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
  if (settings_.admits_by_user() && !queue.from_own_user) {
    warn(fmt::format("refused {}: it is not known to be this user or root; see --allow-host",
                     queue.peer()));
    return kConnectInvalidHost;
  }
  if (!settings_.allowed_hosts.empty() && !lists(settings_.allowed_hosts, data.host_nqn)) {
    warn(fmt::format("refused {}: no --allow-host names {}", queue.peer(), data.host_nqn));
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
  controller->queues[id] = &queue;
  request.result = controller->id;
  const bool background = (command.dw11 & kLowPriority) == kLowPriority ||
                          lists(settings_.background_hosts, data.host_nqn);
  queue.join({std::move(controller), id, static_cast<std::uint16_t>(entries),
              background ? Priority::kBackground : Priority::kForeground});
  return Status::kSuccess;
}

Status Subsystem::add_controller(const ConnectData& data, Request& request,
                                 std::shared_ptr<Controller>& controller) {
  if (data.controller != kAnyController) {
    return refuse(request, kInData | offsetof(nvmf_connect_data, cntlid));
  }
  if (controllers_.size() >= limits().controllers) {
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
      .keep_alive_ns = keep_alive_of(request.command.dw12),
      .heard_at = now_,
  });
  controllers_[controller->id] = controller;
  return Status::kSuccess;
}

Status Subsystem::property(Controller& controller, Request& request) {
  const Sqe& command = request.command;
  const std::uint32_t offset = command.dw11;
  const bool setting = (command.nsid & 0xFFU) == nvme_fabrics_type_property_set;
  if (!setting && (command.nsid & 0xFFU) != nvme_fabrics_type_property_get) {
    return Status::kInvalidOpcode;
  }
  const bool is_wide = (command.dw10 & 7U) != 0;
  if (is_wide != (offset == NVME_REG_CAP) || (setting && offset != NVME_REG_CC)) {
    return Status::kInvalidField;
  }
  if (setting) {
    configure(controller, command.dw12);
  } else if (offset == NVME_REG_CAP) {
    request.result = kCapabilities;
  } else if (offset == NVME_REG_VS) {
    request.result = kNvmeVersion;
  } else if (offset == NVME_REG_CC) {
    request.result = controller.configuration;
  } else if (offset == NVME_REG_CSTS) {
    request.result = controller.status;
  } else {
    return Status::kInvalidField;
  }
  return Status::kSuccess;
}

void Subsystem::configure(Controller& controller, std::uint32_t value) {
  const std::uint32_t shutdown = controller.discovery ? kHasShutDown : kShuttingDown;
  controller.configuration = value;
  controller.status = (value & kEnabled) | ((value & kShutDown) != 0 ? shutdown : 0);
  if (controller.ready()) return;
  controller.write_cache = true;  // a reset restores the default
  close_io_queues(controller);
  lease_.release(controller);
}

// A host may cut the power once the shutdown is complete, so the write cache is emptied first.
void Subsystem::shut_down(Queue& queue, Request& request) {
  dispatcher_.flush(queue, request, [controller = queue.membership().controller](Status outcome) {
    if ((controller->status & kShuttingDown) == 0) return;  // it was reset meanwhile
    controller->status &= ~kShuttingDown;
    controller->status |= outcome == Status::kSuccess ? kHasShutDown : kFatal;
  });
}

Status Subsystem::admin(Queue& queue, Request& request) {
  const std::shared_ptr<Controller>& controller = queue.membership().controller;
  const Pages pages{settings_, namespace_, *controller, queue.local()};
  switch (request.command.opcode) {
    case nvme_admin_keep_alive:
      return Status::kSuccess;
    case nvme_admin_identify:
      return pages.identify(request.command, request.data);
    case nvme_admin_get_log_page:
      return pages.log(request.command, request.data);
    case nvme_admin_set_features:
      return feature(*controller, request, true);
    case nvme_admin_get_features:
      std::ranges::fill(request.data, std::byte{0});
      return feature(*controller, request, false);
    case nvme_admin_abort_cmd:
      request.result = 1;  // it was not aborted
      return Status::kSuccess;
    case kLeaseOpcode:
      if (controller->discovery) return Status::kInvalidOpcode;
      return lease_.take(controller, request.command, now_);
    default:
      return Status::kInvalidOpcode;
  }
}

}  // namespace omniflash::nvme
