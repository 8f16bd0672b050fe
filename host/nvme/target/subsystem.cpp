#include "host/nvme/target/subsystem.hpp"

#include <fmt/core.h>
#include <nvme/types.h>

#include <algorithm>

#include "driver/base/error.hpp"
#include "host/nvme/target/pages.hpp"
#include "host/nvme/target/placement.hpp"

namespace omniflash::nvme {
namespace {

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

TargetSettings checked(TargetSettings settings, const Served& served) {
  if (settings.nqn.empty()) settings.nqn = nqn_of(served.uuid);
  require_nqn(settings.nqn, "--nqn");
  if (settings.nqn == kDiscoveryNqn)
    throw InputError("--nqn: that is the discovery service's name");
  for (const std::string& host : settings.background_hosts) require_nqn(host, "--background-host");
  return settings;
}

void close_io_queues(const Controller& controller) {
  for (Queue* queue : std::span(controller.queues).subspan(1)) {
    if (queue != nullptr) queue->close();
  }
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

Subsystem::Subsystem(Clock& clock, const Served& served, TargetSettings settings)
    : settings_(checked(std::move(settings), served)),
      now_(clock.now()),
      served_(served),
      access_(served_, settings_),
      lease_(served.device, settings_.limits),
      dispatcher_(clock, served_, settings_.threads,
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
    if (queue->closed() || queue->admitted()) continue;
    queue->close("it had not connected or authenticated, and another needs the room");
    return true;
  }
  warn(fmt::format("refused a connection: the limit is {}", limits().connections));
  return false;
}

void Subsystem::leave(Queue& queue) {
  if (!queue.connected()) return;
  Controller& controller = *queue.membership().controller;
  if (controller.queues[queue.membership().id] != &queue) return;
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
  const std::uint8_t type = command.nsid & 0xFFU;
  if (queue.admitted()) controller->heard_at = now_;

  if (is_fabrics && type == nvme_fabrics_type_connect) {
    request.status = connect(queue, request);
  } else if (is_fabrics && queue.authenticator &&
             (type == nvme_fabrics_type_auth_send || type == nvme_fabrics_type_auth_receive)) {
    request.status = authenticate(queue, request);
  } else if (controller != nullptr && !queue.admitted()) {
    request.status = kAuthenticationRequired;
  } else if (controller == nullptr || (!is_fabrics && !controller->ready())) {
    request.status = kOutOfSequence;
  } else if (is_fabrics) {
    const bool was_shutting_down = (controller->status & kShuttingDown) != 0;
    request.status = is_admin ? property(*controller, request) : Status::kInvalidOpcode;
    if (!was_shutting_down && (controller->status & kShuttingDown) != 0) {
      return shut_down(queue, request);
    }
  } else if (!is_admin) {
    return start_io(queue, request);
  } else if (command.opcode == nvme_admin_async_event) {
    // Nothing ever happens that a host must be told of, so these stay unanswered.
    if (controller->event_requests < kEventRequests) return void(++controller->event_requests);
    request.status = kTooManyEventRequests;
  } else {
    const bool had_write_cache = controller->write_cache;
    request.status = admin(queue, request);
    if (had_write_cache && !controller->write_cache) {
      return dispatcher_.flush(queue, request, controller->rights.any_namespace());
    }
  }
  queue.complete(request);
}

void Subsystem::start_io(Queue& queue, Request& request) {
  const Controller& controller = *queue.membership().controller;
  const auto opcode = static_cast<Opcode>(request.command.opcode);
  const bool flushes_all = opcode == Opcode::kFlush && request.command.nsid == kAllNamespaces;
  Namespace* space = flushes_all ? &controller.rights.any_namespace()
                                 : controller.rights.find(request.command.nsid);
  if (space == nullptr || (opcode == Opcode::kCounters && !controller.rights.whole_device)) {
    request.status = space == nullptr ? kInvalidNamespace : kOperationDenied;
    return queue.complete(request);
  }
  request.write_through = !controller.write_cache;
  dispatcher_.start(queue, request, *space, lease_.window_of(controller));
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
  dispatcher_.flush(queue, request, queue.membership().controller->rights.any_namespace(),
                    [controller = queue.membership().controller](Status outcome) {
                      if ((controller->status & kShuttingDown) == 0)
                        return;  // it was reset meanwhile
                      controller->status &= ~kShuttingDown;
                      controller->status |= outcome == Status::kSuccess ? kHasShutDown : kFatal;
                    });
}

Status Subsystem::admin(Queue& queue, Request& request) {
  const std::shared_ptr<Controller>& controller = queue.membership().controller;
  const Pages pages{settings_, served_, *controller, queue.local()};
  const bool places = !controller->discovery && has_handles(served_);
  switch (request.command.opcode) {
    case nvme_admin_keep_alive:
      return Status::kSuccess;
    case nvme_admin_identify:
      return pages.identify(request.command, request.data);
    case nvme_admin_get_log_page:
      return pages.log(request.command, request.data);
    case nvme_admin_set_features:
    case nvme_admin_get_features: {
      const bool setting = request.command.opcode == nvme_admin_set_features;
      if (!setting) std::ranges::fill(request.data, std::byte{0});
      return places && is_placement_feature(request.command)
                 ? placement_feature(controller->rights, request, setting)
                 : feature(*controller, request, setting);
    }
    case nvme_admin_directive_send:
    case nvme_admin_directive_recv:
      if (!places) return Status::kInvalidOpcode;
      return directive(controller->rights, request,
                       request.command.opcode == nvme_admin_directive_send);
    case nvme_admin_abort_cmd:
      request.result = 1;  // it was not aborted
      return Status::kSuccess;
    case kLeaseOpcode:
      if (controller->discovery) return Status::kInvalidOpcode;
      if (!controller->rights.whole_device) return kOperationDenied;
      return lease_.take(controller, request.command, now_);
    default:
      return Status::kInvalidOpcode;
  }
}

}  // namespace omniflash::nvme
