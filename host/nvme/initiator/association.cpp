#include "host/nvme/initiator/association.hpp"

#include <fmt/core.h>
#include <nvme/types.h>

#include <algorithm>

#include "host/nvme/auth/messages.hpp"
#include "host/nvme/initiator/authenticate.hpp"

namespace omniflash::nvme {
namespace {

// 16-byte completions, 64-byte commands, and enabled.
constexpr std::uint32_t kRunning = 4U << NVME_CC_IOCQES_SHIFT | 6U << NVME_CC_IOSQES_SHIFT | 1U;
constexpr std::uint32_t kShutDown = NVME_CC_SHN_NORMAL << NVME_CC_SHN_SHIFT;

Sqe configuration(std::uint32_t value) {
  return {.opcode = kFabricsOpcode,
          .nsid = nvme_fabrics_type_property_set,
          .dw11 = NVME_REG_CC,
          .dw12 = value};
}

// One controller's admin queue while it is being set up.
class Dialogue {
 public:
  Dialogue(const Address& address, std::string subsystem, Clock& clock, Nanos deadline)
      : address_(address), subsystem_(std::move(subsystem)), clock_(clock), deadline_(deadline) {
    admin = connect(0, kAdminDepth);
    require_success(admin->exchange({configuration(kRunning)}, clock, deadline));
  }

  template <typename Record>
  Record ask(const Sqe& command) {
    Record record{};
    require_success(admin->exchange({command, {}, buffer_of(record)}, clock_, deadline_));
    return record;
  }

  std::unique_ptr<Channel> connect(std::uint16_t queue, std::uint16_t entries) {
    auto channel = address_.port.fabric == Fabric::kTcp
                       ? open_tcp_channel(address_, entries, clock_, deadline_)
                       : open_rdma_channel(address_.port, queue, entries, clock_, deadline_);
    nvmf_connect_data data{.cntlid = controller_};
    std::ranges::copy(uuid_of("host"), data.hostid);
    subsystem_.copy(data.subsysnqn, sizeof data.subsysnqn - 1);
    address_.host_nqn.copy(data.hostnqn, sizeof data.hostnqn - 1);
    const Sqe command{.opcode = kFabricsOpcode,
                      .nsid = nvme_fabrics_type_connect,
                      .dw10 = std::uint32_t{queue} << 16U,
                      .dw11 = (entries - 1U) | (address_.background ? kLowPriority : 0),
                      .dw12 = static_cast<std::uint32_t>(kKeepAliveNs / kMillisecond)};
    Cqe completion = channel->exchange({command, bytes_of(data)}, clock_, deadline_);
    // Another program of this host may have ended with commands still running.
    while (completion.status() == kConnectBusy && clock_.now() + kSecond < deadline_) {
      clock_.sleep_until(deadline_after(clock_, kRetryEveryNs));
      completion = channel->exchange({command, bytes_of(data)}, clock_, deadline_);
    }
    if (completion.status() == kConnectInvalidHost) {
      throw InputError(fmt::format(
          "the target does not allow this host; give it --allow-host {}, or a line in its --keys",
          address_.host_nqn));
    }
    if (completion.status() == kConnectBusy)
      throw Error("the target is busy, or has all the hosts that it takes; try again");
    require_success(completion);
    controller_ = static_cast<std::uint16_t>(completion.result);
    if ((completion.result & auth::kRequired) != 0) {
      authenticate(*channel, address_, subsystem_, clock_, deadline_);
    } else if (!address_.controller_key_file.empty() && subsystem_ != kDiscoveryNqn) {
      throw InputError("the target has no keys, so it cannot prove itself to controller_key");
    }
    return channel;
  }

  std::unique_ptr<Channel> admin;

 private:
  static void require_success(const Cqe& completion) {
    if (completion.status() == Status::kSuccess) return;
    throw Error(fmt::format("the target failed the connection's set-up with status {:#x}",
                            static_cast<unsigned>(completion.status())));
  }

  const Address& address_;
  std::string subsystem_;
  Clock& clock_;
  Nanos deadline_;
  std::uint16_t controller_ = kAnyController;
};

std::string discover(const Address& address, Clock& clock, Nanos deadline) {
  constexpr std::uint32_t kWords = sizeof(nvmf_disc_log_entry) / 4;
  const auto entry = Dialogue(address, std::string(kDiscoveryNqn), clock, deadline)
                         .ask<nvmf_disc_log_entry>({
                             .opcode = nvme_admin_get_log_page,
                             .dw10 = (kWords - 1) << 16U | NVME_LOG_LID_DISCOVER,
                             .dw12 = offsetof(nvmf_discovery_log, entries),
                         });
  return {entry.subnqn, strnlen(entry.subnqn, sizeof entry.subnqn)};
}

}  // namespace

Association::Association(const Address& address, Clock& clock, Nanos deadline) {
  Dialogue dialogue(address, discover(address, clock, deadline), clock, deadline);
  const auto controller =
      dialogue.ask<nvme_id_ctrl>({.opcode = nvme_admin_identify, .dw10 = NVME_IDENTIFY_CNS_CTRL});
  const auto signature = record_in<Signature>(bytes_of(controller.vs));
  if (signature.magic != Signature().magic) {
    throw InputError("this is not an omniflash target; reach it with `nvme connect`");
  }
  if (signature.version != Signature().version) {
    throw InputError("the target is a newer omniflash; upgrade this one");
  }
  holds_files = signature.holds_files != 0;
  pages = dialogue.ask<nvme_id_ns>({.opcode = nvme_admin_identify, .nsid = kNamespace}).nsze;
  io = dialogue.connect(1, kQueueDepth);
  admin = std::move(dialogue.admin);
}

void Association::shut_down(Clock& clock, Nanos deadline) const {
  admin->exchange({configuration(kRunning | kShutDown)}, clock, deadline);
}

}  // namespace omniflash::nvme
