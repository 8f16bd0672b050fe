#include "host/replay/drive.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "driver/base/error.hpp"
#include "driver/commands.hpp"
#include "host/replay/card.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash {
namespace {

// Apart, so that the drives of one array are not the drives of the next seed's.
constexpr std::uint64_t kSeedsBetweenDrives = 0x9E3779B97F4A7C15;

void add(Counters& sum, const Counters& more) {
  using Words = std::array<std::uint64_t, sizeof(Counters) / sizeof(std::uint64_t)>;
  auto words = std::bit_cast<Words>(sum);
  std::ranges::transform(words, std::bit_cast<Words>(more), words.begin(), std::plus{});
  sum = std::bit_cast<Counters>(words);
}

Preparation table_ageing(const ReplayOptions& options, unsigned position,
                         const ReplayDrive::Describe& describe, ReplayResult& result) {
  return [&, position](sim::Card& card, ftl::Ftl& ftl) {
    sim::AgePlan plan{options.age, options.fill, options.seed + position * kSeedsBetweenDrives};
    if (plan.age != sim::Age::kNone) {
      describe(card.config(), plan);
      const auto unused = std::ranges::count(plan.uses, sim::StripeUse::kUnused);
      result.touched_share =
          std::max(result.touched_share,
                   1 - static_cast<double>(unused) / static_cast<double>(plan.uses.size()));
    }
    sim::age_drive(card, ftl, plan);
  };
}

}  // namespace

sim::Profile replayed_profile(const ReplayOptions& options) {
  sim::Profile profile = options.profile;
  if (!profile.has_flash()) {
    throw InputError("profile " + profile.name + " has no NAND to replay a trace on");
  }
  if (!sim::policy_traits(options.policy).uses_rain) profile.stripe_width = 0;
  return profile;
}

ReplayDrive::ReplayDrive(const ReplayOptions& options, unsigned position, Clock& clock,
                         const Describe& describe, ReplayResult& result)
    : result_(result),
      clock_(clock),
      on_card_(options.backend == "xrt"),
      position_(position),
      depth_(options.profile.queue_depth),
      counters_(QueuePair::bytes_for(depth_)),
      backend_(replayed_profile(options), backend_options(options), clock,
               on_card_ ? nullptr : table_ageing(options, position, describe, result)),
      transport_(backend_.transport()),
      aged_(on_card_ ? age_by_writing(transport_, clock, options) : Counters{}),
      pair_(transport(), 0, 0, depth_) {
  enable_device(transport());
  result.free_blocks_at_start += free_blocks();
  if (!on_card_) backend_.controller().record_collections();
}

BackendOptions ReplayDrive::backend_options(const ReplayOptions& options) const {
  BackendOptions where{.backend = options.backend,
                       .waves = options.waves,
                       .card = {options.policy, buffer_of(depth_)}};
  if (options.checking != Checking::kWholePages) where.card.stand_ins_from = buffer_of(0);
  return where;
}

std::uint64_t ReplayDrive::free_blocks() {
  if (on_card_) return aged_.free_blocks;
  const ftl::Ftl& ftl = backend_.controller().ftl();
  std::uint64_t count = 0;
  for (std::uint32_t plane = 0; plane < ftl.striping.planes; ++plane)
    count += ftl.planes[plane].free_blocks;
  return count;
}

std::optional<Completion> ReplayDrive::completion_before(Nanos due,
                                                         const std::function<void()>& idle) {
  if (on_card_) return spin_for_completion(transport_, pair_, clock_, due, idle);
  if (!transport_.wait(pair_.bit(), due)) return std::nullopt;
  return pair_.poll();
}

void ReplayDrive::collect_results(Nanos start) {
  pair_.submit(plain_command(Opcode::kCounters, counters_));
  completion_before(kNever, [] {});
  transport().from_device(counters_, sizeof(Counters));
  Counters counted{};
  std::memcpy(&counted, &transport().memory()[counters_], sizeof counted);
  add(result_.counters, counted_since(aged_, counted));
  if (on_card_) return;
  const sim::SimTransport& link = backend_.sim_transport();
  const std::span records = backend_.controller().collections();
  for (sim::CollectionRecord record : records.first(counted.erased_blocks)) {  // not those since
    record.start = std::max(link.to_clock_time(record.start), start) - start;
    record.end = link.to_clock_time(record.end) - start;
    record.plane += position_ * backend_.controller().ftl().striping.planes;
    result_.collections.push_back(record);
  }
}

}  // namespace omniflash
