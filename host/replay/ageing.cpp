#include "host/replay/ageing.hpp"

#include <algorithm>
#include <utility>

#include "host/replay/tenants.hpp"

namespace omniflash {
namespace {

// Apart, so that the drives of one array are not the drives of the next seed's.
constexpr std::uint64_t kSeedsBetweenDrives = 0x9E3779B97F4A7C15;

sim::Age table_age(Ageing age) {
  if (age == Ageing::kNone) return sim::Age::kNone;
  return age == Ageing::kPaper ? sim::Age::kPaper : sim::Age::kSteady;
}

}  // namespace

StripeUses::StripeUses(const ftl::Config& config, sim::AgePlan& plan)
    : stripe_pages_(ftl::Striping(config).data), uses_(plan.uses) {
  uses_.assign(ftl::Striping(config).stripes, sim::StripeUse::kUnused);
}

void StripeUses::mark(std::uint64_t first_page, std::uint64_t pages, sim::StripeUse use) {
  for (auto stripe = first_page / stripe_pages_; stripe * stripe_pages_ < first_page + pages;
       ++stripe) {
    uses_[stripe] = std::max(uses_[stripe], use);
  }
}

DescribeLoad describing(const Load& load) {
  return [&load](const ftl::Config& config, sim::AgePlan& plan) {
    StripeUses uses(config, plan);
    load.each_extent([&](sim::TraceOp op, std::uint32_t first, std::uint32_t pages) {
      const bool read = op == sim::TraceOp::kRead;
      uses.mark(first, pages, read ? sim::StripeUse::kRead : sim::StripeUse::kWritten);
    });
    const std::uint32_t count = std::min(config.flush_above_pages, config.capacity_pages);
    plan.buffered = pages_written_before(load, config.capacity_pages, count, plan.seed);
    for (const std::uint32_t page : plan.buffered) uses.mark(page, 1, sim::StripeUse::kWritten);
  };
}

sim::AgePlan outline_of(const ReplayOptions& options, unsigned position) {
  return {.age = table_age(options.age),
          .fill = options.fill,
          .seed = options.seed + position * kSeedsBetweenDrives,
          .with_contents = carries_data(options),
          .tenancy = tenancy_of(options)};
}

Preparation table_ageing(const ReplayOptions& options, unsigned position,
                         const DescribeLoad& describe, double& touched_share) {
  return [outline = outline_of(options, position), describe, &touched_share](sim::Card& card,
                                                                             ftl::Ftl& ftl) {
    sim::AgePlan plan = outline;
    if (plan.age != sim::Age::kNone) {
      describe(card.config(), plan);
      const auto unused = std::ranges::count(plan.uses, sim::StripeUse::kUnused);
      touched_share = std::max(
          touched_share, 1 - static_cast<double>(unused) / static_cast<double>(plan.uses.size()));
    }
    sim::age_drive(card, ftl, std::move(plan));
  };
}

}  // namespace omniflash
