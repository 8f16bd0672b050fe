// What the conformance suite shares. Each of its tests runs on the model and on the RTL.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "sim/profile/profile.hpp"

namespace omniflash::conformance {

using Data = std::vector<std::byte>;

constexpr std::uint64_t kSharedBytes = std::uint64_t{4} << 20U;

inline Data noise(std::size_t bytes, unsigned seed) {
  std::mt19937 random(seed);
  Data data(bytes);
  for (std::byte& byte : data) byte = static_cast<std::byte>(random());
  return data;
}

// Small enough to recover and to wrap in a moment, with two registers and suspend.
inline sim::Profile tiny_profile() {
  return sim::load_profile(
      "small", {"blocks_per_plane=32", "pages_per_block=16", "registers=2", "suspend=true",
                "suspend_us=20", "slow_read_us=55", "slow_program_us=1100", "buffer_bytes=256KiB"});
}

// Ten TLC dies of 16 KiB pages, in two planes of blocks that take two programs each.
inline sim::Profile tiny_log_profile(std::vector<std::string> changes = {}) {
  changes.insert(changes.begin(), {"blocks_per_plane=24", "pages_per_block=6", "export_share=0.4",
                                   "buffer_bytes=2MiB"});
  return sim::load_profile("tlc-small", changes);
}

inline auto both_backends() { return testing::Values("model", "rtl"); }

inline std::string backend_name(const testing::TestParamInfo<const char*>& info) {
  return info.param;
}

}  // namespace omniflash::conformance
