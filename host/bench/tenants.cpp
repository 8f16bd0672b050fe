#include "host/bench/tenants.hpp"

#include <algorithm>
#include <random>

#include "hls/ftl/log/swaps.hpp"
#include "host/open/backend.hpp"
#include "host/replay/replay.hpp"
#include "sim/model/log/ageing.hpp"
#include "sim/model/log/tenants.hpp"

namespace omniflash {
namespace {

namespace log = ftl::log;

constexpr double kReadsPerSecond = 10'000;
constexpr std::uint32_t kDepth = 32;
constexpr Nanos kRampNs = 200'000'000;
// Tenant 1 has the first namespace.
constexpr std::uint32_t kWriter = 1;
constexpr std::uint32_t kReader = 2;
// The writes for each erase are measured between these mean erases of the writer's superblocks.
constexpr std::uint32_t kFirstCycle = 4;
constexpr std::uint32_t kLastCycle = 20;

ReplayOptions two_tenants(const TenantBenchOptions& options) {
  return {.profile = options.profile,
          .policy = options.policy,
          .age = Ageing::kSteady,
          .seed = options.seed,
          .tenants = 2,
          .isolation = std::string(name_of(options.isolation)),
          .keep = Keep::kTotals,
          .progress = options.progress};
}

// With no rate it is flat out.
ReplayJob job_of(const ReplayOptions& options, std::uint32_t tenant, std::uint32_t group,
                 Nanos duration_ns, double iops = 0) {
  const ReplayNamespace space = replay_namespaces(options).at(tenant - 1);
  ReplayJob job{.name = std::to_string(tenant) + "-" + std::to_string(group),
                .read_share = tenant == kReader ? 1.0 : 0.0,
                .first_byte = space.first_byte,
                .span_bytes = space.bytes,
                .spread = ReplayJob::Spread::kUniform,
                .seed = tenant,
                .depth = kDepth,
                .poisson = iops != 0,
                .group = group,
                .ramp_ns = kRampNs,
                .runtime_ns = duration_ns};
  for (ReplayJob::Direction& direction : job.directions) {
    direction.random_share = 1;
    direction.bytes_per_s = iops * kPageBytes;
  }
  return job;
}

double iops_of(const RequestTotals& job) {
  return static_cast<double>(job.reads.count + job.writes.count) * 1e9 /
         static_cast<double>(job.duration_ns);
}

log::Log& log_of(Backend& backend) { return static_cast<log::Log&>(backend.controller().ftl()); }

// As if the writer's first set had just reached the threshold.
void make_swap_due(log::Log& ftl) {
  log::DieSet& set = ftl.sets.edit(std::countr_zero(ftl.tenants[kWriter].sets));
  for (auto erases = log::erases_between_swaps(ftl.config); erases != 0; --erases)
    note_erase(ftl, set);
}

// As if no set could reach the threshold in its life.
void put_off_swaps(log::Log& ftl) {
  for (std::uint32_t set = 0; set < ftl.geometry.sets; ++set)
    ftl.sets.edit(set).mark.set_erases =
        log::rated_erases(ftl.config) * ftl.config.blocks_per_plane;
}

// The reader writes nothing, so whatever its GC has passed was moved.
double share_moved(const log::Log& ftl, log::Sets sets_before) {
  const log::Tenant& reader = ftl.tenants[kReader];
  if (ftl.swaps == 0) return 0;
  const std::uint32_t left = std::countr_zero(sets_before & ~reader.sets);
  const double in_hand = static_cast<double>(reader.reclaimed) / ftl.geometry.superblock_data;
  std::uint32_t erased = 0;
  for (std::uint32_t number = left; number < ftl.geometry.superblocks;
       number += ftl.geometry.sets) {
    erased += ftl.superblocks[number].kept.erases != 0 ? 1 : 0;
  }
  return (erased + in_hand) / ftl.config.blocks_per_plane;
}

std::uint32_t most_erases(const log::Log& ftl) {
  std::uint32_t most = 0;
  for (std::uint32_t number = 0; number < ftl.geometry.superblocks; ++number)
    most = std::max(most, ftl.superblocks[number].kept.erases);
  return most;
}

// It stops one erase short, since a superblock that reaches its rating is retired.
TenantLife live_out(const TenantBenchOptions& options, sim::LogPast& past, const log::Log& ftl,
                    PageRange own) {
  std::mt19937_64 random(options.seed);
  TenantLife life{.rated_erases = log::rated_erases(ftl.config),
                  .writers_superblocks = ftl.tenants[is_divided(ftl) ? kWriter : 0].superblocks,
                  .superblocks = ftl.geometry.superblocks};
  const auto write_until = [&](std::uint64_t erases) {
    for (; ftl.erases < erases; ++life.written_pages)
      past.write(own.first_page + ((random() >> 32U) * own.pages >> 32U), 0);
  };
  write_until(std::uint64_t{kFirstCycle} * life.writers_superblocks);
  const std::pair first(life.written_pages, ftl.erases);
  write_until(std::uint64_t{kLastCycle} * life.writers_superblocks);
  life.ideal_pages = (life.written_pages - first.first) * life.rated_erases * life.superblocks /
                     (ftl.erases - first.second);
  for (std::uint32_t most = 0; most + 1 < life.rated_erases; most = most_erases(ftl)) {
    if (options.progress) options.progress(static_cast<double>(most) / life.rated_erases);
    write_until(ftl.erases +
                std::min(life.writers_superblocks / 4 + 1, life.rated_erases - 1 - most));
  }
  life.mean_erases = static_cast<double>(ftl.erases) / life.superblocks;
  life.swaps = ftl.swaps;
  return life;
}

}  // namespace

TenantTails bench_tenant_tails(const TenantBenchOptions& options, Nanos duration_ns) {
  const ReplayOptions replaying = two_tenants(options);
  const Nanos brief_ns = duration_ns / 10;
  const ReplayJob jobs[] = {job_of(replaying, kReader, 0, duration_ns, kReadsPerSecond),
                            job_of(replaying, kReader, 1, brief_ns),
                            job_of(replaying, kReader, 2, duration_ns, kReadsPerSecond),
                            job_of(replaying, kWriter, 2, duration_ns),
                            job_of(replaying, kReader, 3, brief_ns),
                            job_of(replaying, kWriter, 3, brief_ns)};
  const std::vector<RequestTotals> found = replay(jobs, replaying).jobs;
  return {found[0].reads,    found[2].reads,    iops_of(found[3]),
          iops_of(found[1]), iops_of(found[4]), iops_of(found[5])};
}

SwapTails bench_swap_tails(const TenantBenchOptions& options, Nanos duration_ns, double write_iops,
                           bool swaps) {
  if (options.isolation < Isolation::kDie)
    throw InputError("only tenants that own dies or channels are swapped");
  ReplayOptions replaying = two_tenants(options);
  SwapTails tails;
  log::Sets sets_before = 0;
  replaying.prepare = [&](Backend& backend) {
    sets_before = log_of(backend).tenants[kReader].sets;
    if (swaps) make_swap_due(log_of(backend));
  };
  replaying.inspect = [&](Backend& backend) {
    tails.share_moved = share_moved(log_of(backend), sets_before);
  };
  const ReplayJob jobs[] = {job_of(replaying, kReader, 0, duration_ns, kReadsPerSecond),
                            job_of(replaying, kWriter, 0, duration_ns, write_iops)};
  const std::vector<RequestTotals> found = replay(jobs, replaying).jobs;
  tails.reads = found[0].reads;
  tails.write_iops = iops_of(found[1]);
  return tails;
}

TenantLife bench_tenant_life(const TenantBenchOptions& options, std::uint32_t tenants, bool swaps) {
  const sim::Division division =
      sim::divide_equally(options.profile, options.policy, options.isolation, tenants);
  sim::Card card(options.profile, {.policy = options.policy, .stand_ins_from = 0});
  sim::Controller controller(card);
  auto& ftl = static_cast<log::Log&>(controller.ftl());
  ftl.config.rated_erases = options.profile.rated_erases;
  if (log::rated_erases(ftl.config) < 10 * kLastCycle)
    throw InputError("rated_erases must be 0, or 200 or more");
  TenantLife life;
  sim::age_log_drive(card, ftl,
                     {.age = sim::Age::kSteady,
                      .seed = options.seed,
                      .with_contents = false,
                      .tenancy = division.tenancy},
                     [&](sim::LogPast& past) {
                       if (!swaps) put_off_swaps(ftl);
                       life = live_out(options, past, ftl, division.ranges.at(0));
                     });
  return life;
}

}  // namespace omniflash
