// Known-answer checks of a device, from its registers outwards: the first that fails is the nearest
// to the fault.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/open/backend.hpp"

namespace omniflash {

struct SelftestOptions {
  BackendOptions backend;
  // A build with flash takes any that fits, and one without ignores it.
  sim::Profile profile = sim::load_profile("small");
  // With no flash, a file here is moved straight to and from card memory. Empty to skip that.
  std::filesystem::path directory;
  Nanos timeout_ns = 10'000'000'000;
};

struct CheckResult {
  std::string name;
  std::string verdict;  // "passed", "failed" or "skipped"
  std::string detail;
  std::vector<RegisterValue> registers;  // a real card's, just after the check failed
};

struct SelftestReport {
  std::string device;
  std::string profile;
  std::vector<CheckResult> checks;
};

// Throws only if the backend cannot be opened.
SelftestReport selftest(const SelftestOptions& options);

}  // namespace omniflash
