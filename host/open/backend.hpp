// The one place that knows which backend is under the transport.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "driver/base/clock.hpp"
#include "driver/transport.hpp"
#include "host/open/cards.hpp"
#include "sim/model/card.hpp"
#include "sim/model/controller.hpp"
#include "sim/model/sim_device.hpp"
#include "sim/model/sim_transport.hpp"

namespace omniflash {

namespace nvme {
class RemoteTransport;
}
namespace sim {
class CxlTransport;
}

// Fills a new drive's tables before it starts, and must end with sim::resume_from_tables.
struct Preparation : std::function<void(sim::Card&, ftl::Ftl&)> {
  using function::function;
};

// BlockDrive makes these, and Drive opens one of those.
class Backend {
 public:
  // A new drive in memory or, if the profile has no flash, a card with only the kernels. With
  // xrt the memory is a real card's, and the clock must run in wall time.
  Backend(const sim::Profile& profile, const BackendOptions& options, Clock& clock,
          const Preparation& prepare = {});
  // The drive in an image made by sim::Image::create, recovered and ready. Throws as Image does.
  // Or the drive at an address such as nvme-tcp://HOST:PORT, in wall time. The target then chooses
  // the backend and the policy, and there is no profile.
  Backend(const std::filesystem::path& image, const BackendOptions& options, Clock& clock);
  ~Backend();

  // Whether transport() is OmniCXL from now on. Throws InputError unless this is the model.
  void use_cxl(bool cxl, Clock& clock);
  Transport& transport();
  sim::LinkTraffic traffic();
  const sim::Profile& profile() const { return profile_; }
  // Null on a simulator.
  const OpenCard* real_card() const { return real_.transport ? &real_ : nullptr; }
  // Whether the image was formatted as a block device.
  bool raw() const;
  // Waits until the host's disk has the image as it is now. A killed process loses nothing without
  // this; a crash of the host does.
  void sync_image() const;
  // Null for a drive in memory, a remote one or a real card.
  sim::Image* image() const { return card_ ? card_->image() : nullptr; }

  // For experiments and tests, on a simulator.
  sim::SimTransport& sim_transport() { return *transport_; }
  sim::Card& card() { return *card_; }
  sim::Controller& controller() { return *controller_; }
  sim::SimDevice& device() { return *device_; }
  // Only on the model.
  void set_device_clock_mhz(double clock_mhz);

 private:
  void start(const BackendOptions& options, Clock& clock, const Preparation& prepare);

  sim::Profile profile_;
  OpenCard real_;
  std::unique_ptr<nvme::RemoteTransport> remote_;
  std::unique_ptr<sim::Card> card_;
  std::unique_ptr<sim::Controller> controller_;
  std::unique_ptr<sim::SimDevice> device_;
  std::unique_ptr<sim::SimTransport> transport_;
  std::unique_ptr<sim::CxlTransport> cxl_;
};

// Throws if this build has no such simulator, or the options do not suit the backend.
void check_backend(const BackendOptions& options);
// The same, and it refuses xrt, whose flash no file can hold.
void check_backend_for_image(const BackendOptions& options);

// Makes the Verilated design. A build with Verilator installs one when its module is loaded.
using RtlFactory = std::function<std::unique_ptr<sim::SimDevice>(sim::Card&, sim::Controller&,
                                                                 const std::string& waves)>;
void install_rtl_backend(RtlFactory factory);

}  // namespace omniflash
