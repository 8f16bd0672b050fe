// Users' kernels as the model runs them. They have no twin, so each states its own cycle charge.
#pragma once

#include <algorithm>
#include <array>
#include <tuple>

#include "sim/model/kernels/beats.hpp"
#include "sim/model/kernels/engines.hpp"

namespace omniflash::sim {

template <typename... Kernels>
class UserEngines {
 public:
  EngineResult run(KernelHarness& harness, KernelId id, const KernelParams& params,
                   std::span<const Bytes> pieces) {
    EngineResult outcome{.status = {KernelCode::kNoSuchKernel, 0}};
    [[maybe_unused]] const auto run_if_named = [&]<typename Kernel>(Kernel& kernel) {
      if (static_cast<unsigned>(id) != Kernel::kId) return;
      const KernelResult& result = harness.run(kernel, params, pieces);
      const Bytes output = result.output;
      const std::uint64_t reading = message_beats(pieces) * Kernel::kCyclesPerBeat;
      outcome = {result.status, output, std::max(reading, message_beats({&output, 1}))};
    };
    std::apply([&](Kernels&... kernel) { (run_if_named(kernel), ...); }, kernels_);
    return outcome;
  }

 private:
  static constexpr std::array<unsigned, sizeof...(Kernels)> kIds{Kernels::kId...};
  static_assert(((Kernels::kId >= static_cast<unsigned>(KernelId::kFirstUser) &&
                  Kernels::kId <= static_cast<unsigned>(KernelId::kLastUser)) &&
                 ...),
                "a user's kernel needs a kId from 16 to 31");
  static_assert(((std::ranges::count(kIds, Kernels::kId) == 1) && ...),
                "two users' kernels have the same kId");

  std::tuple<Kernels...> kernels_;
};

}  // namespace omniflash::sim
