// Gives `--backend rtl` to the program that links this.

#include "host/open/backend.hpp"
#include "sim/rtl/rtl_device.hpp"

namespace omniflash {
namespace {

std::unique_ptr<sim::SimDevice> make_device(sim::Card& card, sim::Controller& controller,
                                            const std::string& waves) {
  return std::make_unique<sim::RtlDevice>(card, controller, waves);
}

[[maybe_unused]] const bool kInstalled = (install_rtl_backend(make_device), true);

}  // namespace
}  // namespace omniflash
