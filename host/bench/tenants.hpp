// What isolation gives a reader beside a writer, and what pinning tenants to dies does to a drive's
// life. Both make a drive of their own, and throw InputError if the tenants do not fit.
#pragma once

#include <functional>
#include <string>

#include "driver/tenancy.hpp"
#include "host/replay/result.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash {

struct TenantBenchOptions {
  sim::Profile profile;
  std::string policy;
  Isolation isolation = Isolation::kNone;
  std::uint64_t seed = 0;
  std::function<void(double)> progress;
};

// Two tenants with half of a full, aged drive each, and uniform 4 KiB requests. In simulated time.
struct TenantTails {
  // Of a reader that keeps to a rate.
  LatencySummary alone;
  LatencySummary beside;
  double write_iops = 0;
  // With the reader flat out too.
  double read_iops_alone = 0;
  double read_iops_beside = 0;
  double write_iops_beside = 0;
};

TenantTails bench_tenant_tails(const TenantBenchOptions& options, Nanos duration_ns);

// The same two, at the start of a swap of one set of each.
struct SwapTails {
  LatencySummary reads;
  double write_iops = 0;
  double share_moved = 0;  // of the reader's set
};

// With `write_iops` zero, the writer is flat out.
SwapTails bench_swap_tails(const TenantBenchOptions& options, Nanos duration_ns, double write_iops,
                           bool swaps);

// Equal, full tenants, of which one writes uniformly until any superblock reaches its rated erases.
// These are counts, from the controller's own placement, GC and swaps with no NAND and no time.
struct TenantLife {
  std::uint64_t written_pages = 0;
  // Had every superblock reached its rating, at the writes for each erase that came before any
  // move.
  std::uint64_t ideal_pages = 0;
  std::uint32_t rated_erases = 0;
  double mean_erases = 0;
  std::uint32_t swaps = 0;
  std::uint32_t writers_superblocks = 0;
  std::uint32_t superblocks = 0;
};

TenantLife bench_tenant_life(const TenantBenchOptions& options, std::uint32_t tenants, bool swaps);

}  // namespace omniflash
