#include "host/replay/log_settling.hpp"

#include <algorithm>
#include <cmath>

#include "host/replay/ageing.hpp"
#include "sim/model/log/ageing.hpp"

namespace omniflash {
namespace {

// Under a skewed load, the coldest pages take this long to find their place.
constexpr std::uint32_t kLeastLogPasses = 12;
constexpr std::uint32_t kMostLogPasses = 24;
constexpr double kLogSettledWithin = 0.01;
constexpr std::uint64_t kRequestsPerReport = 65536;

void settle(sim::LogPast& past, const Load& load, std::uint32_t capacity,
            const std::function<void(double)>& progress, ReplayResult::Settling& settling) {
  const std::function<LoadRequest()> next = load.past();
  std::uint64_t& written = settling.written_pages;
  std::uint64_t requests = 0;
  settling.converged = false;
  for (double previous = 0; !settling.converged && settling.passes < kMostLogPasses;) {
    const std::uint64_t programs = past.programs();
    const std::uint64_t first = written;
    while (written - first < capacity) {
      if (progress && requests++ % kRequestsPerReport == 0) {
        progress(std::min(1.0, static_cast<double>(written) / capacity / kLeastLogPasses));
      }
      const LoadRequest request = next();
      for (std::uint64_t i = 0; i < request.pages; ++i) {
        const std::uint32_t page = (request.first_page + i) % capacity;
        request.op == sim::TraceOp::kWrite ? past.write(page, 0) : past.trim(page);
      }
      if (request.op == sim::TraceOp::kWrite) written += request.pages;
    }
    const double amplification =
        static_cast<double>(past.programs() - programs) / static_cast<double>(written - first);
    settling.converged = ++settling.passes >= kLeastLogPasses &&
                         std::abs(amplification - previous) <= kLogSettledWithin * amplification;
    previous = amplification;
  }
}

}  // namespace

Preparation settled_log_ageing(const Load& load, const ReplayOptions& options,
                               ReplayResult::Settling& settling) {
  return [&load, &settling, options](sim::Card& card, ftl::Ftl& ftl) {
    const sim::AgePlan plan{
        .age = sim::Age::kSteady, .seed = options.seed, .with_contents = carries_data(options)};
    sim::age_log_drive(card, ftl, plan, [&](sim::LogPast& past) {
      settle(past, load, card.config().capacity_pages, options.progress, settling);
    });
  };
}

}  // namespace omniflash
