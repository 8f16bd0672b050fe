// Checks a kernel's RTL twin against its HLS version and against the model's cycle charge.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/model/kernels/engines.hpp"
#include "sim/rtl/twins/twin.hpp"

namespace omniflash::test {

// Neighbours that never pause, starve the twin, choke it, and do a little of everything.
inline std::vector<sim::Pacing> pacings(std::uint64_t seed = 1) {
  return {{.most_in_flight = 8},
          {.seed = seed, .gap_percent = 70, .in_order = true},
          {.seed = seed, .stall_percent = 85, .most_in_flight = 32},
          {.seed = seed, .gap_percent = 25, .stall_percent = 25, .empty_last_beat = true}};
}

// How much must agree when a message fails.
enum class OnError { kSameOutput, kSameCode };

inline void expect_same_result(const sim::KernelResult& twin, const sim::KernelResult& hls,
                               OnError on_error) {
  ASSERT_EQ(static_cast<unsigned>(twin.status.code), static_cast<unsigned>(hls.status.code));
  if (hls.status.code != KernelCode::kOk && on_error == OnError::kSameCode) return;
  const auto differs = std::ranges::mismatch(twin.output, hls.output).in1 - twin.output.begin();
  ASSERT_TRUE(twin.output == hls.output)
      << "the twin gave " << twin.output.size() << " bytes and the HLS kernel " << hls.output.size()
      << "; they differ from byte " << differs;
  ASSERT_EQ(twin.status.value, hls.status.value);
}

// Runs the messages in order through a new Kernel, and through a new twin at each pacing.
template <typename Kernel>
void expect_twin_matches(const std::string& name, std::span<const sim::Message> messages,
                         OnError on_error = OnError::kSameOutput,
                         const std::vector<sim::Pacing>& paces = pacings()) {
  const auto kernel = std::make_unique<Kernel>();
  sim::KernelHarness harness;
  std::vector<sim::KernelResult> expected;
  for (const sim::Message& message : messages) {
    expected.push_back(harness.run(*kernel, message.params, message.input));
  }
  for (std::size_t pace = 0; pace < paces.size(); ++pace) {
    SCOPED_TRACE("pacing " + std::to_string(pace) + ", seed " + std::to_string(paces[pace].seed));
    const sim::TwinRun run = sim::Twin(name).run(messages, paces[pace]);
    for (std::size_t index = 0; index < messages.size(); ++index) {
      SCOPED_TRACE("message " + std::to_string(index) + " of " +
                   std::to_string(messages[index].input.size()) + " bytes");
      ASSERT_NO_FATAL_FAILURE(expect_same_result(run.results[index], expected[index], on_error));
    }
  }
}

// The model runs one message at a time, so the twin is timed in the same way.
inline void expect_charge_within_a_tenth(const std::string& name, KernelId id,
                                         std::span<const sim::Message> messages) {
  sim::Engines engines;
  sim::Twin twin(name);
  for (const sim::Message& message : messages) {
    const auto measured = static_cast<double>(twin.run(message).cycles);
    const auto charged = engines.run(id, message.params, {&message.input, 1}).cycles;
    EXPECT_NEAR(static_cast<double>(charged), measured, measured / 10)
        << "for a message of " << message.input.size() << " bytes";
  }
}

}  // namespace omniflash::test
