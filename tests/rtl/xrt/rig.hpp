// A card of the XRT double, opened as any other card is.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "driver/base/wall_clock.hpp"
#include "host/bench/known_answers.hpp"
#include "host/bench/selftest.hpp"
#include "tests/rtl/system/support.hpp"
#include "tests/rtl/xrt/double/bench.hpp"

namespace omniflash::xrt_double {

using conformance::Data;
using conformance::noise;
using testing::HasSubstr;
using testing::ThrowsMessage;

class OnDouble : public testing::Test {
 protected:
  OnDouble() {
    setenv("OMNIFLASH_XRT_MODULE", XRT_DOUBLE, 1);  // NOLINT(concurrency-mt-unsafe)
    unsetenv("OMNIFLASH_DEVICE");                   // NOLINT(concurrency-mt-unsafe)
    std::filesystem::create_directories(folder_);
  }

  ~OnDouble() override {
    Bench& now = bench();
    EXPECT_EQ(now.buffers, 0);
    now.cards = 1;
    now.peer_to_peer = true;
    now.lose_to_device = now.lose_from_device = SIZE_MAX;
    now.frozen = now.unplugged = false;
    now.packaged_range = xclbin::kRegisterBytes;
    std::filesystem::remove_all(folder_);
  }

  BackendOptions options_for(const std::string& top, const std::string& device = "") const {
    const std::filesystem::path xclbin = folder_ / (top + ".xclbin");
    std::ofstream(xclbin) << "xclbin2 " << top;
    return {.backend = "xrt",
            .card = {.shared_bytes = conformance::kSharedBytes},
            .xrt = {device, xclbin}};
  }

  Backend open(const std::string& top, const std::string& device = "") {
    if (top == "alveo-log") return {conformance::tiny_log_profile(), options_for(top), clock_};
    return {top == "alveo" ? conformance::tiny_profile() : sim::load_profile("smartssd"),
            options_for(top, device), clock_};
  }

  // Each check's verdict, with its detail if it has any.
  std::map<std::string, std::string> run_selftest(const std::string& top) const {
    std::map<std::string, std::string> verdicts;
    for (const CheckResult& check :
         selftest({options_for(top), conformance::tiny_profile(), folder_}).checks) {
      verdicts[check.name] = check.verdict + (check.detail.empty() ? "" : ": " + check.detail);
    }
    return verdicts;
  }

  WallClock clock_;
  // Beside the build, since a tmpfs may not have O_DIRECT.
  const std::filesystem::path folder_ =
      std::filesystem::path(XRT_DOUBLE).replace_filename("xrt-test-" + std::to_string(getpid()));
};

}  // namespace omniflash::xrt_double
