// The HLS kernels as the model runs them: by id, each charged the cycles that its twin takes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "sim/model/kernels/harness.hpp"

namespace omniflash::sim {

struct EngineResult {
  KernelStatus status{};
  Bytes output;  // lasts until the next run
  std::uint64_t cycles = 0;
};

class Engines {
 public:
  Engines();
  ~Engines();

  // Runs `pieces` as one message. Gives kNoSuchKernel for kCopy and for ids that this build lacks.
  EngineResult run(KernelId kernel, const KernelParams& params, std::span<const Bytes> pieces);

 private:
  struct Kernels;
  std::unique_ptr<Kernels> kernels_;  // made on first use
};

}  // namespace omniflash::sim
