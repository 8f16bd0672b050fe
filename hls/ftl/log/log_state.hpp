// All that the log layout keeps on chip. With `fixed` it shares the ports, the requests, the
// header, the counters, the lists of free slots and the GC window, which are in Ftl.
#pragma once

#include "hls/ftl/card_memory.hpp"
#include "hls/ftl/log/tenant.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// The scratch pages and spare records are shared out in this order.
constexpr std::uint32_t kHostReads = 2048;
constexpr std::uint32_t kGcReads = 2048;
constexpr std::uint32_t kFirstHelper = kHostReads + kGcReads;
constexpr std::uint32_t kUnitReads = 8192;
constexpr std::uint32_t kPositions = kScratchPages - kUnitReads;

// In a card's build: enough for 4 GiB of NAND in superblocks of 1 MiB.
constexpr std::uint32_t kBuiltSuperblocks = 4096;

constexpr std::uint32_t kOpenPlaces = kMaxTenants * kMaxGroups * kMaxSets;
constexpr std::uint32_t kMaxStripes = 256;
constexpr std::uint32_t kMaxRebuilds = 2048;
constexpr std::uint32_t kMapOps = 32;
constexpr std::uint32_t kRecentLines = 256;
// The kinds of work that each tenant has for itself.
constexpr std::uint32_t kTenantDuties = 6;

// Update intervals are counted in bins, four to each doubling.
constexpr std::uint32_t kBins = 48;
constexpr std::uint32_t kSamples = 32768;

// A group's pages leave it at the lower edge of a bin. The hot group's is zero if there is none.
struct Plan {
  std::uint32_t last;
  std::uint32_t leaves_at[kChainGroups];
};

// Of the host's writes, the share that is still valid at the lower edge of a bin, in 1/65536, and
// its integral up to there, in pages.
struct Survival {
  std::uint32_t share;
  std::uint64_t pages;
};

enum class Planning : std::uint8_t { kCurves, kSearch, kClose };

// A tenant's plan, and how its victims have borne it out.
struct Forecast {
  Plan plan{};
  // Victims that were opened since `checked_from` are held against the model.
  bool is_checked = false;
  std::uint64_t checked_from = 0;
  std::uint32_t expected_share[kChainGroups] = {};
  std::uint32_t victims[kChainGroups] = {};
  std::uint32_t found_shares[kChainGroups] = {};
  // Victims of the first group, and how many more pages its emptiest superblock would have freed.
  std::uint32_t compared = 0;
  std::uint32_t forgone_pages = 0;
};

struct Midas {
  unsigned sample_shift = 0;
  LargeRam<std::uint32_t, kSamples> samples;  // the time and the heat of a page's last write
  // For each tenant's pages that were written as hot, and then for its others.
  Ram<std::uint32_t, kMaxTenants * 2 * kBins> intervals;
  Ram<Forecast, kMaxTenants> forecasts;
  std::uint32_t fallbacks = 0;

  // The model runs for one tenant at a time.
  std::uint32_t tenant = kNone;
  Ram<Survival, 2 * kBins> survival;
  Planning phase = Planning::kCurves;
  std::uint32_t cursor = 0;  // the curve, or the group
  std::uint32_t bin = 0;
  std::uint32_t sweeps = 0;
  Plan trial{};
  Plan best{};
  std::uint64_t trial_cost = 0;
  std::uint64_t best_cost = 0;
};

// Who has what. The commons' sets are those that no tenant owns.
struct Partition {
  TenantTerms terms[kMaxTenants];
  Sets sets[kMaxTenants];
  bool along;
};

// In order. From kQuiet on, the host's requests wait.
enum class Dividing : std::uint8_t {
  kIdle,
  kReport,
  kRead,
  kQuiet,
  kEmpty,
  kRegroup,
  kWrite,
  kLand,
  kForget,
  kAdopt,
  kRequeue,
  kSettle,
  kRefile,
};

// The commands that set and report the tenancy, one at a time.
struct TenancyWork {
  Queue requests;
  Dividing stage = Dividing::kIdle;
  std::uint32_t next = 0;
  bool awaits_landing = false;
  Partition proposed{};
  Queue held_writes;
};

enum class Restart : std::uint8_t {
  kStart,
  kHeader,
  kMarks,
  kTenancy,
  kSuperblocks,
  kMap,
  kSlots,
  kConfirm,
};

// Long reads that have followed each other.
struct Pass {
  std::uint32_t first;
  std::uint32_t next;
  std::uint32_t end;    // the furthest that it has come
  std::uint64_t since;  // in pages that the host has written
};

constexpr std::uint32_t kPasses = 4;

struct Sorting {
  Ram<Pass, kPasses> passes;
  // What has been read twice.
  std::uint32_t first = kNone;
  std::uint32_t next = 0;
  std::uint32_t end = 0;
  std::uint64_t since = 0;
  std::uint32_t tenant = 0;
  std::uint64_t rewritten = 0;
  bool awaits_entries = false;
  Queue batch;
  std::uint32_t awaited = 0;  // of the batch's reads
};

// A stripe that is being gathered or committed, a slice at a time.
struct StripeCursor {
  std::uint32_t stripe = kNone;
  std::uint32_t next = 0;
};

struct Log : Ftl {
  Settings settings{};
  Geometry geometry;
  LogTraits policy{};
  Restart restart = Restart::kStart;

  Tenant tenants[kMaxTenants];
  std::uint32_t tenant_count = 1;  // up to the last that exists. One on an undivided drive
  std::uint32_t last_tenant[kTenantDuties] = {};
  Partition partition{};
  Ram<Line, kTenancyLines> tenancy;  // as the host gave it
  std::uint32_t chunk_shift = 0;
  std::uint32_t tenancy_copy = 0;
  TenancyWork dividing;
  std::uint32_t swaps = 0;
  bool swap_may_be_due = false;
  Ram<std::uint32_t, kFtlRequests> request_links;

  LargeRam<Superblock, kBuiltSuperblocks> superblocks;
  LargeRam<std::uint32_t, kBuiltSuperblocks> superblock_links;
  Ram<DieSet, kMaxSets> sets;
  Ram<Holding, kMaxTenants * kMaxSets> holdings;
  Ram<PlacementGroup, kMaxTenants * kMaxGroups> placement;
  LargeRam<std::uint32_t, kOpenPlaces> open;  // a superblock plus one
  std::uint64_t erases = 0;                   // of superblocks, since the drive was made
  std::int64_t counted_room = 0;

  LargeRam<BufferedPage, kBuilt.slots> buffered;
  Queue filled;  // slots that are ready for the map

  Ram<MapOp, kMapOps> map_ops;
  Ram<Line, kMapOps> fetched_lines;
  Ram<RecentLine, kRecentLines> recent_lines;
  std::uint32_t first_map_op = 0;
  std::uint32_t end_map_op = 0;
  bool map_op_is_ready = false;  // the first
  bool duty_goes_first = false;  // a long one took its turn in the last step

  Ram<Stripe, kMaxStripes> in_flight;
  Ram<std::uint32_t, kMaxStripes> in_flight_links;
  LargeRam<std::uint32_t, kPositions> positions;
  LargeRam<std::uint32_t, kMaxStripes * kMaxStripeWidth> program_links;
  FreeList free_in_flight;
  StripeCursor gathering;
  StripeCursor committing;
  Queue programmed;

  LargeRam<UnitRead, kUnitReads> unit_reads;
  LargeRam<std::uint32_t, kUnitReads> read_links;
  FreeList free_host_reads;
  FreeList free_gc_reads;
  std::uint32_t promised_reads = 0;  // of the host's
  std::uint32_t gc_reads = 0;
  ReadLine read_lines[kMaxTenants];
  Ram<Admission, kFtlRequests> admissions;
  std::uint32_t admitted_reads = 0;
  Nanos first_read_at = kNever;  // when the firmware lets go of the first in line
  LargeRam<Rebuild, kMaxRebuilds> rebuilding;
  LargeRam<std::uint32_t, kMaxRebuilds> rebuild_links;
  FreeList free_rebuilds;
  Nanos rebuild_ns = 0;  // what a rebuild adds to a read, on idle dies
  Queue to_rebuild;      // reads
  Queue to_fold;         // rebuilds

  Ram<Die, kMaxDies> dies;
  LargeRam<Queue, kMaxDies * kMaxTenants> tenant_reads;
  Ram<Bus, kMaxChannels> buses;
  Ram<std::uint32_t, 2 * kMaxDies> register_links;

  Midas midas;
  Sorting sorting;
};

inline bool is_divided(const Log& ftl) { return ftl.tenant_count != 1; }
inline bool holds_host(const Log& ftl) { return ftl.dividing.stage >= Dividing::kQuiet; }

// The number of the tenant that owns a page.
inline std::uint32_t owner_of(const Log& ftl, LogicalPage page) {
  if (!is_divided(ftl)) return 0;
  const std::uint32_t chunk = raw(page) >> ftl.chunk_shift;
  return byte_in(ftl.tenancy[kOwnersLine + chunk / kLineBytes], chunk % kLineBytes);
}

// The union of what `bits` gives for each tenant. Their registers are all looked at in one clock.
template <typename Bits>
std::uint32_t over_tenants(const Log& ftl, Bits bits) {
  std::uint32_t found = 0;
  for (unsigned number = 0; number < kMaxTenants; ++number) {
#pragma HLS UNROLL
    if (number == ftl.tenant_count) break;
    found |= bits(ftl.tenants[number]);
  }
  return found;
}

// A bit for each tenant that passes.
template <typename Test>
std::uint32_t tenants_that(const Log& ftl, Test test) {
  return over_tenants(ftl,
                      [&](const Tenant& tenant) { return test(tenant) ? bit(tenant.number) : 0; });
}

inline std::uint32_t all_tenants(const Log& ftl) { return first_members(ftl.tenant_count); }

// The first bit after `last`, going round.
constexpr std::uint32_t next_in_turn(std::uint32_t bits, std::uint32_t last) {
  const std::uint32_t after = bits & ~first_members(last + 1);
  return lowest(after != 0 ? after : bits);
}

inline CardAddress scratch_at(const Log& ftl, std::uint32_t number) {
  return ftl.at.scratch + CardAddress{number} * kPageBytes;
}

inline CardAddress spare_at(const Log& ftl, std::uint32_t number) {
  return ftl.at.spares + CardAddress{number} * sizeof(Spare);
}

// Copies and parity leave most of the lane's queue empty, since a read's XOR waits behind them.
inline bool lane_is_quiet(const Log& ftl) { return ftl.lane_descriptors < 16; }

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
