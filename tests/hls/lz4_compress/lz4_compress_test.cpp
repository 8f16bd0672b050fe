#include "hls/kernels/lz4_compress/lz4_compress.hpp"

#include <gtest/gtest.h>
#include <lz4.h>

#include <memory>

#include "sim/kernels/harness.hpp"
#include "tests/support/data.hpp"

namespace omniflash {
namespace {

TEST(Lz4Compress, liblz4_restores_every_size) {
  const auto kernel = std::make_unique<kernels::Lz4Compress>();
  sim::KernelHarness harness;
  for (const int size : {0, 1, 12, 13, 47, 4095, 4096, 4097, 65535, 65536}) {
    for (const unsigned mask : {0, 1, 255}) {
      auto message = test::random_bytes(size, size);
      for (std::byte& byte : message) byte &= static_cast<std::byte>(mask);
      const auto& result = harness.run(*kernel, {}, sim::Bytes(message));
      ASSERT_EQ(result.status.code, KernelCode::kOk);
      ASSERT_LE(result.output.size(), LZ4_compressBound(size));
      std::vector<std::byte> restored(size);
      ASSERT_EQ(
          LZ4_decompress_safe(reinterpret_cast<const char*>(result.output.data()),
                              reinterpret_cast<char*>(restored.data()), result.status.value, size),
          size);
      ASSERT_EQ(restored, message);
    }
  }
}

}  // namespace
}  // namespace omniflash
