#include "host/replay/settling.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <utility>

#include "host/replay/ageing.hpp"
#include "host/replay/cache_entry.hpp"
#include "host/replay/drive_under_test.hpp"
#include "sim/model/ageing/snapshot.hpp"
#include "sim/model/ageing/untimed.hpp"

namespace omniflash {
namespace {

constexpr std::uint32_t kMostPasses = 16;
constexpr double kSettledWithin = 0.01;
constexpr std::uint32_t kMostBurstPages = 2048;

// Writes in bursts that are too short to push a plane far below its threshold, and rests between.
class Settler {
 public:
  // The drive that it starts from knows nothing of the load, whose reads are not in the cache's
  // key.
  Settler(const Load& load, const ReplayOptions& options)
      : next_(load.past()),
        drive_(replayed_profile(options), options.policy),
        config_(drive_.card().config()),
        burst_pages_(
            std::clamp(config_.channels * config_.planes_per_channel * config_.pages_per_block / 8,
                       1U, kMostBurstPages)) {
    sim::AgePlan plan{.age = sim::Age::kSteady, .seed = options.seed, .with_contents = false};
    const StripeUses none(config_, plan);
    sim::age_drive(drive_.card(), drive_.ftl(), std::move(plan));
  }

  // Returns the pages programmed for each one written.
  double run_pass(const std::function<void(double)>& progress) {
    const Counters before = drive_.ftl().counters;
    for (std::uint64_t written = 0; written < config_.capacity_pages;) {
      progress(static_cast<double>(written) / config_.capacity_pages);
      written += write_burst();
      drive_.rest();
    }
    const Counters& after = drive_.ftl().counters;
    const auto programs = [](const Counters& it) {
      return static_cast<double>(it.host_programs + it.gc_programs + it.parity_programs);
    };
    return (programs(after) - programs(before)) /
           static_cast<double>(after.written_pages - before.written_pages);
  }

  sim::UntimedDrive& drive() { return drive_; }

 private:
  std::uint32_t write_burst() {
    std::uint32_t written = 0;
    while (written < burst_pages_) {
      while (rest_.pages == 0) rest_ = next_();
      const std::uint32_t pages = std::min({rest_.pages, kMaxTransferPages, burst_pages_,
                                            config_.capacity_pages - rest_.first_page});
      const bool is_write = rest_.op == sim::TraceOp::kWrite;
      drive_.send(is_write ? FtlRequestKind::kWrite : FtlRequestKind::kTrim, rest_.first_page,
                  pages);
      rest_.first_page = (rest_.first_page + pages) % config_.capacity_pages;
      rest_.pages -= pages;
      if (is_write) written += pages;
    }
    return written;
  }

  std::function<LoadRequest()> next_;
  LoadRequest rest_{};
  sim::UntimedDrive drive_;
  const ftl::Config& config_;
  std::uint32_t burst_pages_;
};

void settle_into(CacheEntry& entry, const Load& load, const ReplayOptions& options) {
  const std::function<void(double)>& progress = options.progress;
  Settler settler(load, options);
  ReplayResult::Settling settling;
  for (double previous = -1; !settling.converged && settling.passes < kMostPasses;) {
    // Nobody knows how many passes there will be, so each takes half of what is left.
    const double amplification = settler.run_pass([&](double share) {
      if (progress) progress(1 - std::ldexp(1 - share / 2, -static_cast<int>(settling.passes)));
    });
    ++settling.passes;
    settling.converged = std::abs(amplification - previous) <= kSettledWithin * amplification;
    previous = amplification;
  }
  settling.written_pages = settler.drive().ftl().counters.written_pages;
  entry.write(std::as_bytes(std::span(&settling, 1)));
  sim::save_snapshot(settler.drive().card(), settler.drive().ftl(),
                     [&](std::span<const std::byte> bytes) { entry.write(bytes); });
  entry.seal();
}

}  // namespace

Preparation settled_ageing(const Load& load, const ReplayOptions& options,
                           ReplayResult::Settling& settling) {
  // Drives that differ only in their timing share their past.
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}", to_toml(sim::without_timing(replayed_profile(options))),
                  options.policy, options.seed, load.past_identity());
  const auto entry = std::make_shared<CacheEntry>(options.cache, key, [&] {
    if (options.progress) options.progress(0);
  });
  const bool cached = entry->is_whole();
  if (!cached) settle_into(*entry, load, options);
  entry->read(std::as_writable_bytes(std::span(&settling, 1)));
  settling.cached = cached;
  return [entry, contents = carries_data(options)](sim::Card& card, ftl::Ftl& ftl) {
    sim::load_snapshot(card, ftl, contents,
                       [&](std::span<std::byte> bytes) { entry->read(bytes); });
  };
}

}  // namespace omniflash
