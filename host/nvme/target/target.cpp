#include "host/nvme/target/target.hpp"

#include <algorithm>

#include "driver/base/error.hpp"
#include "host/nvme/target/subsystem.hpp"

namespace omniflash::nvme {
namespace {

// A host that has its answer soon sends again, and to be woken takes longer than to serve a read.
// So after each event the thread polls for this long before it sleeps.
constexpr Nanos kPollNs = 50'000;

// Only of a TCP peer on this machine can the kernel tell the user.
void require_private(const Port& port) {
  if (port.fabric == Fabric::kTcp && resolve(port).front().is_loopback()) return;
  throw InputError(
      "whoever reaches this address could use the drive; give each host a key with --keys FILE, "
      "name each with --allow-host NQN, or give --allow-anyone");
}

}  // namespace

Target::Target(Clock& clock, const Served& served, const TargetSettings& settings)
    : clock_(clock), subsystem_(std::make_unique<Subsystem>(clock, served, settings)) {
  std::vector<Port> bound;
  for (const Port& port : settings.ports) {
    const auto listen = port.fabric == Fabric::kTcp ? listen_on_tcp : listen_on_rdma;
    try {
      if (settings.admits_by_user()) require_private(port);
      listeners_.push_back(listen(*subsystem_, port));
    } catch (const InputError& error) {
      throw InputError(port.url() + ": " + error.what());
    } catch (const Error& error) {
      throw Error(port.url() + ": " + error.what());
    }
    bound.push_back(listeners_.back()->port());
  }
  subsystem_->set_ports(std::move(bound));
}

Target::~Target() = default;

const std::vector<Port>& Target::ports() const { return subsystem_->settings().ports; }

const std::string& Target::nqn() const { return subsystem_->settings().nqn; }

void Target::run(int stop) {
  const Limits& limits = subsystem_->limits();
  const Nanos sweep_ns = std::min({kSecond, limits.connect_ns, limits.stall_ns}) / 4;
  const auto& queues = subsystem_->queues();
  const Nanos poll_ns = clock_.cores() > 1 ? kPollNs : 0;
  Nanos poll_until = 0;
  std::vector<pollfd> watched;
  for (;;) {
    watched = {{stop, POLLIN}, subsystem_->dispatcher().watch()};
    for (const auto& listener : listeners_) watched.push_back(listener->watch());
    for (const auto& queue : queues) watched.push_back(queue->watch());
    const bool has_more = std::ranges::any_of(queues, &Queue::has_more);
    const bool polls = has_more || clock_.now() < poll_until;
    const bool stirred = await(watched, clock_, polls ? 0 : deadline_after(clock_, sweep_ns));
    subsystem_->tick(clock_.now());
    if (watched[0].revents != 0) return;
    if (watched[1].revents != 0) subsystem_->dispatcher().collect();

    const auto of_listeners = std::span(watched).subspan(2, listeners_.size());
    const auto of_queues = std::span(watched).last(queues.size());
    for (std::size_t index = 0; index < of_queues.size(); ++index) {
      queues[index]->serve(of_queues[index].revents);
    }
    for (std::size_t index = 0; index < of_listeners.size(); ++index) {
      if (of_listeners[index].revents != 0) listeners_[index]->serve();
    }
    subsystem_->sweep();
    // While workers run, they need the cores.
    if (stirred) poll_until = subsystem_->dispatcher().idle() ? clock_.now() + poll_ns : 0;
  }
}

}  // namespace omniflash::nvme
