#include "host/replay/settling.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "driver/commands.hpp"
#include "host/replay/ageing.hpp"
#include "host/replay/cache_entry.hpp"
#include "host/replay/drive_under_test.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/model/ageing/snapshot.hpp"

namespace omniflash {
namespace {

constexpr std::uint32_t kMostPasses = 16;
constexpr double kSettledWithin = 0.01;
constexpr std::uint32_t kMostBurstPages = 2048;

// Timing is the same for every profile, so that drives which differ only in it share their past.
ReplayOptions settling_options(const ReplayOptions& given) {
  const sim::Profile quick = sim::load_profile("fast");
  sim::Profile profile = replayed_profile(given);
  for (const auto field :
       {&sim::Profile::read_us, &sim::Profile::program_us, &sim::Profile::erase_us,
        &sim::Profile::slow_read_us, &sim::Profile::slow_program_us, &sim::Profile::transfer_us,
        &sim::Profile::suspend_us, &sim::Profile::clock_mhz, &sim::Profile::link_gb_per_s,
        &sim::Profile::link_latency_us}) {
    profile.*field = quick.*field;
  }
  profile.name = quick.name;
  profile.registers = quick.registers;
  profile.suspend = quick.suspend;
  profile.step_cycles = quick.step_cycles;
  profile.memory_latency_clocks = quick.memory_latency_clocks;
  profile.memory_gb_per_s = quick.memory_gb_per_s;
  profile.queue_depth = quick.queue_depth;
  return {.profile = profile, .policy = given.policy, .age = Ageing::kSteady, .seed = given.seed};
}

// Writes in bursts that are too short to push a plane far below its threshold, and rests between.
class Settler {
 public:
  Settler(const Load& load, const ReplayOptions& options)
      : next_(load.past()),
        drive_(options, {kCommandSlots, kMaxTransferPages}, clock_,
               table_ageing(options, 0, describing(load), touched_share_)),
        config_(drive_.backend().card().config()),
        burst_pages_(
            std::clamp(config_.channels * config_.planes_per_channel * config_.pages_per_block / 8,
                       1U, kMostBurstPages)) {}

  // Returns the pages programmed for each one written.
  double run_pass(const std::function<void(double)>& progress) {
    const Counters before = drive_.counters();
    for (std::uint64_t written = 0; written < config_.capacity_pages;) {
      progress(static_cast<double>(written) / config_.capacity_pages);
      written += write_burst();
      drive_.rest();
    }
    const Counters after = drive_.counters();
    const auto programs = [](const Counters& it) {
      return static_cast<double>(it.host_programs + it.gc_programs + it.parity_programs);
    };
    return (programs(after) - programs(before)) /
           static_cast<double>(after.written_pages - before.written_pages);
  }

  DriveUnderTest& drive() { return drive_; }

 private:
  std::uint16_t wait_for_slot() {
    const Completion completion = drive_.completion_before(kNever).value();
    if (status_of(completion) == Status::kSuccess) return completion.id;
    throw Error(fmt::format("a write failed in ageing: {}", describe(status_of(completion))));
  }

  std::uint32_t write_burst() {
    std::uint32_t written = 0;
    for (std::uint32_t sent = 0; written < burst_pages_; ++sent) {
      while (rest_.pages == 0) rest_ = next_();
      const std::uint32_t pages = std::min({rest_.pages, kMaxTransferPages, burst_pages_,
                                            config_.capacity_pages - rest_.first_page});
      drive_.submit(sent < kCommandSlots ? sent : wait_for_slot(),
                    ReplayTarget::Part{rest_.op, rest_.first_page, pages});
      rest_.first_page = (rest_.first_page + pages) % config_.capacity_pages;
      rest_.pages -= pages;
      if (rest_.op == sim::TraceOp::kWrite) written += pages;
    }
    while (!drive_.idle()) wait_for_slot();
    return written;
  }

  sim::SimClock clock_;
  double touched_share_ = 0;
  std::function<LoadRequest()> next_;
  LoadRequest rest_{};
  DriveUnderTest drive_;
  const ftl::Config& config_;
  std::uint32_t burst_pages_;
};

void settle_into(CacheEntry& entry, const Load& load, const ReplayOptions& options,
                 const std::function<void(double)>& progress) {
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
  settling.written_pages = settler.drive().counters().written_pages;
  entry.write(std::as_bytes(std::span(&settling, 1)));
  Backend& backend = settler.drive().backend();
  sim::save_snapshot(backend.card(), backend.controller().ftl(),
                     [&](std::span<const std::byte> bytes) { entry.write(bytes); });
  entry.seal();
}

}  // namespace

Preparation settled_ageing(const Load& load, const ReplayOptions& options,
                           ReplayResult::Settling& settling) {
  const ReplayOptions scratch = settling_options(options);
  const std::string key = fmt::format("{}\n{}\n{}\n{}", scratch.profile.to_toml(), scratch.policy,
                                      scratch.seed, load.past_identity());
  const auto entry = std::make_shared<CacheEntry>(options.cache, key, [&] {
    if (options.progress) options.progress(0);
  });
  const bool cached = entry->is_whole();
  if (!cached) settle_into(*entry, load, scratch, options.progress);
  entry->read(std::as_writable_bytes(std::span(&settling, 1)));
  settling.cached = cached;
  return [entry, contents = carries_data(options)](sim::Card& card, ftl::Ftl& ftl) {
    sim::load_snapshot(card, ftl, contents,
                       [&](std::span<std::byte> bytes) { entry->read(bytes); });
  };
}

}  // namespace omniflash
