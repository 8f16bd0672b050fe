#include "host/replay/replay.hpp"

#include <algorithm>
#include <ctime>

#include "driver/base/error.hpp"
#include "driver/base/wall_clock.hpp"
#include "host/replay/ageing.hpp"
#include "host/replay/array.hpp"
#include "host/replay/card.hpp"
#include "host/replay/jobs/job_load.hpp"
#include "host/replay/lone_drive.hpp"
#include "host/replay/loop.hpp"
#include "host/replay/settling.hpp"
#include "host/replay/tenants.hpp"
#include "host/replay/trace_load.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash {
namespace {

// A job's requests beyond these wait in the host, as they would for Linux's queue.
constexpr std::uint64_t kMostSlots = 1024;
// Of the progress that is reported, settling stands for this much.
constexpr double kSettlingShare = 0.9;

Nanos thread_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * Nanos{1000000000} + time.tv_nsec;
}

void check_options(const ReplayOptions& options, const Load::Shape& load) {
  if (options.deadline_ns != 0 && options.drives != 1) {
    throw InputError("--deadline is for one drive; an array sets its own");
  }
  if (!(options.fill > 0 && options.fill <= 1)) throw InputError("--fill must be in (0, 1]");
  if (options.age != Ageing::kSettled) return;
  if (options.drives != 1) throw InputError("--age settled is for one drive; use --age steady");
  if (load.trims && (options.checking != Checking::kNone || options.backend == "rtl")) {
    throw InputError(
        "--age settled cannot give trimmed stripes the contents that --verify and --backend rtl "
        "check; use --age steady");
  }
}

DriveUnderTest::Queue queue_for(const Load::Shape& load, const ReplayOptions& options) {
  const std::uint32_t pages = std::min(load.most_pages, kMaxTransferPages);
  const std::uint64_t commands = std::uint64_t{load.depth} * ((load.most_pages - 1) / pages + 1);
  const std::uint64_t slots = load.depth == 0 ? options.profile.fields().queue_depth : commands;
  return {static_cast<std::uint16_t>(std::min(slots, kMostSlots)), pages};
}

ReplayOptions reporting_between(double from, double to, ReplayOptions options) {
  if (options.progress) {
    options.progress = [=, report = options.progress](double share) {
      report(from + (to - from) * share);
    };
  }
  return options;
}

ReplayResult run(Load& load, const ReplayOptions& given, std::uint32_t capacity_pages) {
  check_options(given, load.shape());
  const sim::Profile profile = replayed_profile(given);
  const ftl::Striping striping(sim::ftl_config(profile, given.policy));
  ReplayResult result{.capacity_pages = capacity_pages,
                      .stripe_width = profile.stripe_width,
                      .filled_share = static_cast<double>(striping.stripes) * striping.width /
                                      static_cast<double>(profile.raw_pages())};
  std::uint64_t tenants_bytes = 0;
  for (const ReplayNamespace& it : replay_namespaces(given)) tenants_bytes += it.bytes;
  result.filled_share *= static_cast<double>(tenants_bytes) / kPageBytes / capacity_pages;
  // With no writes, a drive is as settled as it will ever be.
  const bool settles = given.age == Ageing::kSettled && load.shape().writes;
  result.settling.converged = given.age == Ageing::kSettled;
  const ReplayOptions options = reporting_between(settles ? kSettlingShare : 0, 1, given);
  sim::SimClock simulated;
  WallClock wall;
  Clock& clock = options.backend == "xrt" ? static_cast<Clock&>(wall) : simulated;
  const Nanos began = thread_cpu_ns();
  const auto measure = [&](ReplayTarget& target) {
    result.ageing_cpu_ns = thread_cpu_ns() - began;
    run_load(load, target, clock, options, result);
    result.replay_cpu_ns = thread_cpu_ns() - began - result.ageing_cpu_ns;
  };
  if (options.drives != 1) {
    measure(*make_array_target(load, options, clock, result.touched_share));
    return result;
  }
  DriveUnderTest drive(
      options, queue_for(load.shape(), options), clock,
      settles ? settled_ageing(load, reporting_between(0, kSettlingShare, given), result.settling)
              : table_ageing(options, 0, describing(load), result.touched_share));
  if (options.prepare) options.prepare(drive.backend());
  LoneDrive target(drive, clock, tenancy_of(options));
  measure(target);
  if (options.inspect) options.inspect(drive.backend());
  return result;
}

std::uint32_t capacity_pages(const ReplayOptions& options) {
  if (options.backend == "xrt") check_replay_on_card(options);
  if (options.drives != 1) return array_capacity_pages(options);
  return sim::ftl_config(replayed_profile(options), options.policy).capacity_pages;
}

}  // namespace

ReplayResult replay(const sim::Trace& trace, const ReplayOptions& options) {
  if (options.tenants != 1 || !options.isolation.empty()) {
    throw InputError("--isolation is for a job file, whose filenames are the tenants");
  }
  const std::uint32_t capacity = capacity_pages(options);
  TraceLoad load(trace, capacity, options.speed, options.repeat);
  return run(load, options, capacity);
}

ReplayResult replay(std::span<const ReplayJob> jobs, const ReplayOptions& options) {
  if (options.speed != 1 || options.repeat != 1) {
    throw InputError("--speed and --repeat are for a trace; a job has rate_iops and runtime");
  }
  const std::uint32_t capacity = capacity_pages(options);
  JobLoad load(jobs, capacity, options.seed);
  check_namespaces(jobs, options);
  return run(load, options, capacity);
}

std::uint64_t replay_capacity_bytes(const ReplayOptions& options) {
  return std::uint64_t{capacity_pages(options)} * kPageBytes;
}

bool policy_uses_parity(const std::string& policy) { return sim::policy_traits(policy).uses_rain; }

}  // namespace omniflash
