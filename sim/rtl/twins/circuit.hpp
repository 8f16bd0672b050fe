// A Verilated kernel, seen only through the ports that all kernels share.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

namespace omniflash::sim {

// One AXI-Stream port, pointing into the Verilated model. Parameters and status have no keep or
// last.
struct StreamPins {
  std::uint8_t* valid;
  std::uint8_t* ready;
  void* data;
  std::uint64_t* keep;
  std::uint8_t* last;
};

class Circuit {
 public:
  virtual ~Circuit() = default;

  // Lowers the clock and lets the outputs follow the inputs.
  virtual void settle() = 0;
  // Raises the clock. Returns false if an assertion in the RTL has failed.
  virtual bool tick() = 0;

  std::uint8_t* reset_n = nullptr;
  StreamPins param{}, in{}, out{}, status{};
};

// The twins that are linked into this program, by name. Each adds itself before main.
std::map<std::string, std::function<std::unique_ptr<Circuit>()>>& circuits();

}  // namespace omniflash::sim
