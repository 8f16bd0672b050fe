// Tells sim/model/ageing what a load will do to a drive.
#pragma once

#include <functional>

#include "host/open/backend.hpp"
#include "host/replay/load.hpp"
#include "host/replay/replay.hpp"
#include "sim/model/ageing/ageing.hpp"

namespace omniflash {

// Whether anything looks at what pages hold. An array does, to work out parity.
inline bool carries_data(const ReplayOptions& options) {
  return options.backend != "model" || options.checking != Checking::kNone || options.drives != 1;
}

// Which stripes a workload uses.
class StripeUses {
 public:
  StripeUses(const ftl::Config& config, sim::AgePlan& plan);
  void mark(std::uint64_t first_page, std::uint64_t pages, sim::StripeUse use);

 private:
  std::uint32_t stripe_pages_;
  std::vector<sim::StripeUse>& uses_;
};

// Fills in a plan's `uses` and `buffered`.
using DescribeLoad = std::function<void(const ftl::Config&, sim::AgePlan&)>;

// For a lone drive. The load must outlive the result.
DescribeLoad describing(const Load& load);

// The plan for the drive at this position in an array, with nothing of the load. A settled drive
// begins as a steady one.
sim::AgePlan outline_of(const ReplayOptions& options, unsigned position);

// Builds that drive's tables, and raises `touched_share` to its own.
Preparation table_ageing(const ReplayOptions& options, unsigned position,
                         const DescribeLoad& describe, double& touched_share);

}  // namespace omniflash
