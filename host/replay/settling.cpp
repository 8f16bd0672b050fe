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
#include "sim/model/log/ageing.hpp"

namespace omniflash {
namespace {

constexpr double kSettledWithin = 0.01;
constexpr std::uint32_t kMostBurstPages = 2048;

// Each writes as much as the drive holds.
struct Passes {
  std::uint32_t least;
  std::uint32_t most;
};

// A settler's write_some() returns how many pages it wrote, and its programs() counts up.
template <typename Settler>
ReplayResult::Settling settle(Settler& settler, std::uint32_t capacity,
                              const std::function<void(double)>& progress) {
  constexpr Passes kPasses = Settler::kPasses;
  ReplayResult::Settling settling;
  std::uint64_t& written = settling.written_pages;
  std::uint64_t report_at = 0;
  for (double previous = 0; !settling.converged && settling.passes < kPasses.most;) {
    const std::uint64_t programs = settler.programs();
    const std::uint64_t first = written;
    for (; written - first < capacity; written += settler.write_some()) {
      if (!progress || written < report_at) continue;
      report_at = written + std::min(capacity / 16, 32 * kMostBurstPages);
      // Nobody knows how many passes there will be, so the fewest leave an eighth.
      progress(1 - std::exp2(-3.0 * static_cast<double>(written) / capacity / kPasses.least));
    }
    const double amplification =
        static_cast<double>(settler.programs() - programs) / static_cast<double>(written - first);
    settling.converged = ++settling.passes >= kPasses.least &&
                         std::abs(amplification - previous) <= kSettledWithin * amplification;
    previous = amplification;
  }
  return settling;
}

// Writes in bursts that are too short to push a plane far below its threshold, and rests between.
class FixedSettler {
 public:
  static constexpr Passes kPasses{2, 16};

  // The drive that it starts from knows nothing of the load, whose reads are not in the cache's
  // key.
  FixedSettler(const Load& load, const ReplayOptions& options)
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

  sim::UntimedDrive& drive() { return drive_; }

  std::uint64_t programs() {
    const Counters& counted = drive_.ftl().counters;
    return counted.host_programs + counted.gc_programs + counted.parity_programs;
  }

  std::uint32_t write_some() {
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
    drive_.rest();
    return written;
  }

 private:
  std::function<LoadRequest()> next_;
  LoadRequest rest_{};
  sim::UntimedDrive drive_;
  const ftl::Config& config_;
  std::uint32_t burst_pages_;
};

// It uses only the controller's placement, which is quick enough on a small drive to need no cache.
struct LogSettler {
  // Under a skewed load, the coldest pages take this long to find their place.
  static constexpr Passes kPasses{12, 24};

  std::uint64_t programs() const { return past.programs(); }

  std::uint32_t write_some() const {
    const LoadRequest request = next();
    const bool is_write = request.op == sim::TraceOp::kWrite;
    for (std::uint64_t i = 0; i < request.pages; ++i) {
      const std::uint32_t page = (request.first_page + i) % capacity;
      is_write ? past.write(page, request.handle) : past.trim(page);
    }
    return is_write ? request.pages : 0;
  }

  sim::LogPast& past;
  std::function<LoadRequest()> next;
  std::uint32_t capacity;
};

Preparation settled_log(const Load& load, const ReplayOptions& options,
                        ReplayResult::Settling& settling) {
  return [&load, &settling, options](sim::Card& card, ftl::Ftl& ftl) {
    sim::age_log_drive(card, ftl, outline_of(options, 0), [&](sim::LogPast& past) {
      LogSettler settler{past, load.past(), card.config().capacity_pages};
      settling = settle(settler, settler.capacity, options.progress);
    });
  };
}

void settle_into(CacheEntry& entry, const Load& load, const ReplayOptions& options) {
  FixedSettler settler(load, options);
  const ReplayResult::Settling settling =
      settle(settler, settler.drive().card().config().capacity_pages, options.progress);
  entry.write(std::as_bytes(std::span(&settling, 1)));
  sim::save_snapshot(settler.drive().card(), settler.drive().ftl(),
                     [&](std::span<const std::byte> bytes) { entry.write(bytes); });
  entry.seal();
}

}  // namespace

Preparation settled_ageing(const Load& load, const ReplayOptions& options,
                           ReplayResult::Settling& settling) {
  if (options.profile.fields().is_log()) return settled_log(load, options, settling);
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
