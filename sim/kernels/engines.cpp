#include "sim/kernels/engines.hpp"

#include "hls/kernels/crc32c/crc32c.hpp"
#include "hls/kernels/rain/rain.hpp"
#include "sim/kernels/crc32c_cycles.hpp"
#include "sim/kernels/rain_cycles.hpp"

namespace omniflash::sim {

struct Engines::Kernels {
  KernelHarness harness;
  kernels::Rain rain;
  kernels::Crc32c crc32c;
};

Engines::Engines() : kernels_(std::make_unique<Kernels>()) {}
Engines::~Engines() = default;

EngineResult Engines::run(KernelId kernel, const KernelParams& params,
                          std::span<const Bytes> pieces) {
  const auto charged = [&](auto& engine, auto cycles) -> EngineResult {
    const KernelResult& result = kernels_->harness.run(engine, params, pieces);
    if constexpr (requires { cycles(params, pieces, result); }) {
      return {result.status, result.output, cycles(params, pieces, result)};
    } else {
      return {result.status, result.output, cycles(params, pieces, result, engine)};
    }
  };
  switch (kernel) {
    case KernelId::kRain:
      return charged(kernels_->rain, rain_cycles);
    case KernelId::kCrc32c:
      return charged(kernels_->crc32c, crc32c_cycles);
    default:
      return {.status = {KernelCode::kNoSuchKernel, 0}};
  }
}

}  // namespace omniflash::sim
