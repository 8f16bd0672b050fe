#include "sim/model/kernels/engines.hpp"

#include <user_kernels.hpp>

#include "hls/kernels/crc32c/crc32c.hpp"
#include "hls/kernels/grep/grep.hpp"
#include "hls/kernels/knn/knn.hpp"
#include "hls/kernels/knn/screen.hpp"
#include "hls/kernels/lz4_compress/lz4_compress.hpp"
#include "hls/kernels/lz4_decompress/lz4_decompress.hpp"
#include "hls/kernels/rain/rain.hpp"
#include "hls/kernels/xxh32/xxh32.hpp"
#include "sim/model/kernels/crc32c_cycles.hpp"
#include "sim/model/kernels/grep_cycles.hpp"
#include "sim/model/kernels/knn_cycles.hpp"
#include "sim/model/kernels/knn_screen_cycles.hpp"
#include "sim/model/kernels/lz4_compress_cycles.hpp"
#include "sim/model/kernels/lz4_decompress_cycles.hpp"
#include "sim/model/kernels/rain_cycles.hpp"
#include "sim/model/kernels/user_engines.hpp"
#include "sim/model/kernels/xxh32_cycles.hpp"

namespace omniflash::sim {

struct Engines::Kernels {
  KernelHarness harness;
  kernels::Rain rain;
  kernels::Crc32c crc32c;
  kernels::Lz4Compress lz4_compress;
  kernels::Lz4Decompress lz4_decompress;
  kernels::Grep grep;
  kernels::Xxh32 xxh32;
  kernels::KnnInt knn_int;
  kernels::KnnFloat knn_float;
  kernels::KnnScreen knn_screen;
  UserEngines<OMNIFLASH_USER_KERNELS> users;
};

Engines::Engines() = default;
Engines::~Engines() = default;

EngineResult Engines::run(KernelId kernel, const KernelParams& params,
                          std::span<const Bytes> pieces) {
  if (!kernels_) kernels_ = std::make_unique<Kernels>();
  const auto charged = [&](auto& engine, auto cycles) -> EngineResult {
    const KernelResult& result = kernels_->harness.run(engine, params, pieces);
    if constexpr (requires { cycles(params, pieces, result); }) {
      return {result.status, result.output, cycles(params, pieces, result)};
    } else {
      return {result.status, result.output, cycles(params, pieces, result, engine)};
    }
  };
  const auto knn = [](const auto&... all) -> decltype(knn_cycles(all...)) {
    return knn_cycles(all...);
  };
  switch (kernel) {
    case KernelId::kRain:
      return charged(kernels_->rain, rain_cycles);
    case KernelId::kCrc32c:
      return charged(kernels_->crc32c, crc32c_cycles);
    case KernelId::kLz4Compress:
      return charged(kernels_->lz4_compress, lz4_compress_cycles);
    case KernelId::kLz4Decompress:
      return charged(kernels_->lz4_decompress, lz4_decompress_cycles);
    case KernelId::kGrep:
      return charged(kernels_->grep, grep_cycles);
    case KernelId::kXxh32:
      return charged(kernels_->xxh32, xxh32_cycles);
    case KernelId::kKnnInt:
      return charged(kernels_->knn_int, knn);
    case KernelId::kKnnFloat:
      return charged(kernels_->knn_float, knn);
    case KernelId::kKnnScreen:
      return charged(kernels_->knn_screen, knn_screen_cycles);
    default:
      return kernels_->users.run(kernels_->harness, kernel, params, pieces);
  }
}

}  // namespace omniflash::sim
