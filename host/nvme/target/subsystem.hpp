// The NVM subsystem and its discovery service, for every fabric: connections, controllers and admin
// commands. It does no networking, and belongs to the thread that serves.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "driver/base/clock.hpp"
#include "host/nvme/target/access.hpp"
#include "host/nvme/target/controller.hpp"
#include "host/nvme/target/dispatcher.hpp"
#include "host/nvme/target/lease.hpp"
#include "host/nvme/target/queue.hpp"
#include "host/nvme/target/settings.hpp"

namespace omniflash::nvme {

class Subsystem {
 public:
  // Throws InputError for settings that cannot serve.
  Subsystem(Clock& clock, const Served& served, TargetSettings settings);
  // Closes every queue, and waits for the commands that are running.
  ~Subsystem();

  const TargetSettings& settings() const { return settings_; }
  const Limits& limits() const { return settings_.limits; }
  // The ports that the discovery log lists.
  void set_ports(std::vector<Port> ports) { settings_.ports = std::move(ports); }
  Dispatcher& dispatcher() { return dispatcher_; }
  // A peer cannot flood the log: past a few lines a second, the rest are dropped.
  void warn(const std::string& message);

  // Time stands still between calls of tick, so that our own work is never taken for a peer's
  // delay.
  Nanos now() const { return now_; }
  void tick(Nanos now) { now_ = now; }
  // Drops the peers whose time is up, and forgets the queues that are closed.
  void sweep();

  // Whether another connection may open. If need be it closes one that has yet to be admitted.
  bool make_room();
  void add(std::shared_ptr<Queue> queue) { queues_.push_back(std::move(queue)); }
  const std::vector<std::shared_ptr<Queue>>& queues() const { return queues_; }

  // For Queue. A request has its data or the room for it, and is completed now or later.
  void execute(Queue& queue, Request& request);
  void leave(Queue& queue);

 private:
  struct ConnectData;

  Status connect(Queue& queue, Request& request);
  Status add_controller(const ConnectData& data, Request& request,
                        std::shared_ptr<Controller>& controller);
  bool make_room_for_controller();
  Status authenticate(Queue& queue, Request& request);
  void start_io(Queue& queue, Request& request);
  Status property(Controller& controller, Request& request);
  void configure(Controller& controller, std::uint32_t value);
  void shut_down(Queue& queue, Request& request);
  Status admin(Queue& queue, Request& request);

  TargetSettings settings_;
  Nanos now_;
  Served served_;
  Access access_;
  Lease lease_;
  std::vector<std::shared_ptr<Queue>> queues_;
  std::map<std::uint16_t, std::shared_ptr<Controller>> controllers_;
  std::vector<std::shared_ptr<Queue>> departed_;  // closed, with commands still running
  std::uint16_t last_controller_ = 0;
  Nanos warned_until_ = 0;
  Dispatcher dispatcher_;
};

}  // namespace omniflash::nvme
