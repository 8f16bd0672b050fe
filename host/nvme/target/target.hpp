// An NVMe over Fabrics target for one drive. docs/guides/nvme-of.md is the guide.
//
// One thread serves every connection and never waits for a peer, so a peer that stalls costs the
// others nothing.
#pragma once

#include <memory>
#include <vector>

#include "driver/base/clock.hpp"
#include "host/nvme/target/settings.hpp"

namespace omniflash::nvme {

class Listener;
class Subsystem;

class Target {
 public:
  // Listens on every port, or throws. `clock` runs in wall time.
  Target(Clock& clock, const Served& served, const TargetSettings& settings);
  // Cuts the hosts off, and waits for the commands that are running.
  ~Target();

  // As bound: with each host in digits, and the number that a port of zero became.
  const std::vector<Port>& ports() const;
  const std::string& nqn() const;
  // Serves until the descriptor `stop` is readable.
  void run(int stop);

 private:
  Clock& clock_;
  std::vector<std::unique_ptr<Listener>> listeners_;
  std::unique_ptr<Subsystem> subsystem_;
};

}  // namespace omniflash::nvme
