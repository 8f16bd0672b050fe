// A kernel's twin in a kernel_socket of the simulated design.
#pragma once

#include <cstdint>
#include <memory>

#include "driver/abi/kernel.hpp"
#include "sim/rtl/twins/circuit.hpp"

namespace omniflash::sim {

class LinkedTwin {
 public:
  // The handshake bits, from bit 0: the parameters', the input's, the output's, last, the status's.
  using Flags = std::uint8_t;

  struct Inputs {
    Flags flags;
    const void* params;
    const void* data;
    std::uint64_t keep;
  };

  struct Outputs {
    void* data;
    void* keep;
    void* status;
  };

  explicit LinkedTwin(KernelId kernel);

  void reset();
  // Gives what the twin shows before a rising edge with these inputs, and then takes that edge.
  Flags clock(const Inputs& inputs, const Outputs& outputs);

 private:
  KernelId kernel_;
  std::unique_ptr<Circuit> circuit_;  // made for the first message after a reset
};

}  // namespace omniflash::sim
