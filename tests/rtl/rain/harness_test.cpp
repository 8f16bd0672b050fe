// The harness that judges every twin must itself catch a twin that misbehaves.
#include <gmock/gmock.h>

#include <array>

#include "driver/base/error.hpp"
#include "sim/rtl/twins/twin.hpp"

namespace omniflash::sim {
namespace {

// Takes one beat, offers an empty answer after a delay, and then a status. A fault spoils the
// ports.
class Scripted final : public Circuit {
 public:
  static constexpr int kDelayCycles = 7;
  using Fault = void (*)(Scripted&);

  explicit Scripted(Fault fault) : fault_(fault) {
    reset_n = &reset_n_;
    for (std::size_t index = 0; StreamPins* pins : {&param, &in, &out, &status}) {
      Port& port = ports_[index++];
      *pins = {&port.valid, &port.ready, port.data, &port.keep, &port.last};
    }
  }

  void settle() override {
    *param.ready = *in.ready = *out.last = 1;
    *out.valid = age >= kDelayCycles && !answered_;
    *status.valid = answered_;
    if (reset_n_ != 0) fault_(*this);
  }

  bool tick() override {
    if (age > 0 || *in.valid != 0) ++age;
    answered_ = answered_ || (*out.valid != 0 && *out.ready != 0);
    return assertions_hold;
  }

  int age = 0;
  bool assertions_hold = true;

 private:
  struct Port {
    std::uint8_t valid, ready, last, data[kBeatBytes];
    std::uint64_t keep;
  };

  Fault fault_;
  std::array<Port, 4> ports_{};
  std::uint8_t reset_n_ = 0;
  bool answered_ = false;
};

TwinRun run_with(Scripted::Fault fault, const Pacing& pacing) {
  circuits()["scripted"] = [fault] { return std::make_unique<Scripted>(fault); };
  return Twin("scripted").run(Message{}, pacing);
}

TEST(TwinHarness, counts_the_clocks_of_the_first_beat_in_and_the_last_beat_out) {
  EXPECT_EQ(run_with([](Scripted&) {}, {}).cycles, Scripted::kDelayCycles + 1U);
}

TEST(TwinHarness, catches_each_breach_of_the_contract) {
  const std::pair<Scripted::Fault, const char*> faults[] = {
      {[](Scripted& twin) { *twin.out.valid = 0; }, "hung"},
      {[](Scripted& twin) { twin.assertions_hold = false; }, "failed an assertion"},
      {[](Scripted& twin) { *twin.out.valid &= twin.age % 2; }, "withdrew an output beat"},
      {[](Scripted& twin) { *twin.out.keep = twin.age % 2; }, "changed a stalled output beat"},
      {[](Scripted& twin) { *twin.out.keep = 0b101; }, "left a gap"},
      {[](Scripted& twin) { *twin.out.last = 0; }, "left a gap"},
      {[](Scripted& twin) { *twin.out.valid = 1; }, "belongs to no message"},
      {[](Scripted& twin) { *twin.status.valid = 1; }, "status before its last output beat"},
      {[](Scripted& twin) { ++*static_cast<char*>(twin.status.data); }, "changed a stalled status"},
      {[](Scripted& twin) { *twin.param.ready = 0; }, "left input unread"}};
  for (const auto& fault : faults) {
    const Pacing choked{.seed = 1, .stall_percent = 98, .patience_cycles = 5'000};
    EXPECT_THAT([&] { run_with(fault.first, choked); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(fault.second)));
  }
}

}  // namespace
}  // namespace omniflash::sim
