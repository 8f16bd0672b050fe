#include "sim/rtl/linked_twin.hpp"

#include <cstring>
#include <map>
#include <stdexcept>
#include <string>

#include "driver/abi/units.hpp"

namespace omniflash::sim {
namespace {

constexpr int kResetCycles = 4;

// The build lists them as {id, "name"}.
std::string twin_name(KernelId kernel) {
  const std::map<int, std::string> names{OMNIFLASH_LINKED_TWINS};
  return names.at(static_cast<int>(kernel));
}

std::unique_ptr<Circuit> make_circuit(KernelId kernel) {
  std::unique_ptr<Circuit> circuit = circuits().at(twin_name(kernel))();
  *circuit->param.valid = *circuit->in.valid = *circuit->out.ready = *circuit->status.ready = 0;
  *circuit->reset_n = 0;
  for (int cycle = 0; cycle < kResetCycles; ++cycle) {
    circuit->settle();
    circuit->tick();
  }
  *circuit->reset_n = 1;
  return circuit;
}

}  // namespace

LinkedTwin::LinkedTwin(KernelId kernel) : kernel_(kernel) {}

void LinkedTwin::reset() { circuit_.reset(); }

LinkedTwin::Flags LinkedTwin::clock(const Inputs& inputs, const Outputs& outputs) {
  if (!circuit_) circuit_ = make_circuit(kernel_);
  Circuit& twin = *circuit_;
  const auto flag = [&](unsigned bit) -> std::uint8_t { return inputs.flags >> bit & 1U; };
  *twin.param.valid = flag(0);
  *twin.in.valid = flag(1);
  *twin.out.ready = flag(2);
  *twin.in.last = flag(3);
  *twin.status.ready = flag(4);
  *twin.in.keep = inputs.keep;
  std::memcpy(twin.param.data, inputs.params, sizeof(KernelParams));
  std::memcpy(twin.in.data, inputs.data, kBeatBytes);
  twin.settle();

  std::memcpy(outputs.data, twin.out.data, kBeatBytes);
  std::memcpy(outputs.keep, twin.out.keep, sizeof(*twin.out.keep));
  std::memcpy(outputs.status, twin.status.data, sizeof(KernelStatus));
  const auto flags =
      static_cast<Flags>(*twin.param.ready | *twin.in.ready << 1U | *twin.out.valid << 2U |
                         *twin.out.last << 3U | *twin.status.valid << 4U);
  if (!twin.tick()) throw std::logic_error("an assertion failed in the twin " + twin_name(kernel_));
  return flags;
}

}  // namespace omniflash::sim
