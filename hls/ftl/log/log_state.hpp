// All that the log layout keeps on chip. With `fixed` it shares the ports, the requests, the
// header, the counters, the lists of free slots and the GC window, which are in Ftl.
#pragma once

#include "hls/ftl/card_memory.hpp"
#include "hls/ftl/log/hooks.hpp"
#include "hls/ftl/log/log_records.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// The scratch pages and spare records are shared out in this order.
constexpr std::uint32_t kHostReads = 2048;
constexpr std::uint32_t kGcReads = 2048;
constexpr std::uint32_t kFirstHelper = kHostReads + kGcReads;
constexpr std::uint32_t kUnitReads = 8192;
constexpr std::uint32_t kPositions = kScratchPages - kUnitReads;

constexpr std::uint32_t kMaxStripes = 256;
constexpr std::uint32_t kMaxRebuilds = 2048;
constexpr std::uint32_t kMapOps = 32;
constexpr std::uint32_t kRecentLines = 256;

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

struct Midas {
  unsigned time_shift = 0;
  unsigned sample_shift = 0;
  std::uint64_t hot_within = 0;
  std::uint64_t epoch_ends = 0;
  LargeRam<std::uint32_t, kSamples> samples;  // the time and the heat of a page's last write
  // For pages that were written as hot, and then for the others.
  std::uint64_t writes[2] = {};
  std::uint64_t handled_writes = 0;  // which pass the chain by, and only make time go on
  Ram<std::uint32_t, 2 * kBins> intervals;
  Ram<Survival, 2 * kBins> survival;

  Planning phase = Planning::kCurves;
  std::uint32_t cursor = 0;  // the curve, or the group
  std::uint32_t bin = 0;
  std::uint32_t sweeps = 0;
  Plan trial{};
  Plan best{};
  Plan plan{};  // in force
  std::uint64_t trial_cost = 0;
  std::uint64_t best_cost = 0;

  // Victims that were opened since `checked_from` are held against the model.
  bool is_checked = false;
  std::uint64_t checked_from = 0;
  std::uint32_t expected_share[kChainGroups] = {};
  std::uint32_t victims[kChainGroups] = {};
  std::uint32_t found_shares[kChainGroups] = {};
  std::uint32_t fallbacks = 0;
};

struct Candidate {
  std::uint32_t superblock = kNone;
  std::uint64_t score = 0;
};

struct VictimSearch {
  std::uint32_t next = 0;
  std::uint32_t needy_set = kNone;
  Candidate best;
  Candidate in_needy_set;
  std::uint32_t suspect = kNone;
  std::uint32_t least_worn = kNone;
  std::uint32_t least_erases = kNone;
  std::uint32_t most_erases = 0;
  bool found_nothing = false;  // and nothing has changed since it began
  bool changed = false;
  bool repairs_due = false;
  bool last_was_ordinary = false;  // and not taken for a repair or for wear
};

struct Collector {
  std::uint32_t victim = kNone;
  std::uint32_t cursor = 0;  // a unit of it
  std::uint32_t group = 0;   // that its pages go to
  Members members = 0;
  bool is_repair = false;
  Line owners{};
  std::uint32_t owners_line = kNone;
  bool awaits_owners = false;
  std::uint32_t credit = 0;  // sixteenths of the pages that the host may write while GC is behind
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
  std::uint32_t most_groups = 0;    // for the chain and the handles together
  std::uint32_t group_count = 0;    // that the chain may have
  std::uint32_t handle_count = 0;   // on offer, with the default one
  std::uint32_t handle_groups = 0;  // a bit for the group of each that is in use
  Chain chain{};

  LargeRam<Superblock, kMaxSuperblocks> superblocks;
  LargeRam<std::uint32_t, kMaxSuperblocks> superblock_links;
  Ram<DieSet, kMaxSets> sets;
  Ram<PlacementGroup, kMaxGroups> placement;
  Ram<std::uint32_t, kMaxGroups * kMaxSets> open;  // a superblock plus one
  std::uint32_t next_set = 0;
  std::uint32_t free_superblocks = 0;
  std::uint32_t returning = 0;
  std::uint64_t erases = 0;  // of superblocks, since the drive was made
  // In pages of data.
  std::int64_t usable_pages = 0;
  std::int64_t valid_pages = 0;
  std::int64_t room = 0;       // erased and unclaimed
  std::int64_t reclaimed = 0;  // of victims, as far as GC has come through them
  std::int64_t unplaced = 0;   // in the buffer, and in no stripe yet
  std::int64_t counted_room = 0;
  std::int64_t level = 0;  // that GC holds room + reclaimed - unplaced to

  LargeRam<BufferedPage, kMaxBufferSlots> buffered;
  std::uint32_t gc_slots = 0;
  std::uint32_t most_gc_slots = 0;
  std::uint32_t most_host_slots = 0;
  bool first_write_is_trim = false;
  Queue filled;  // slots that are ready for the map

  Ram<MapOp, kMapOps> map_ops;
  Ram<Line, kMapOps> fetched_lines;
  Ram<RecentLine, kRecentLines> recent_lines;
  std::uint32_t first_map_op = 0;
  std::uint32_t end_map_op = 0;
  bool map_op_is_ready = false;  // the first

  Ram<Stripe, kMaxStripes> in_flight;
  Ram<std::uint32_t, kMaxStripes> in_flight_links;
  LargeRam<std::uint32_t, kPositions> positions;
  LargeRam<std::uint32_t, kMaxStripes * kMaxStripeWidth> program_links;
  FreeList free_in_flight;
  std::uint32_t stripes_in_flight = 0;
  std::uint32_t full_groups = 0;     // a bit for each that has a stripe's worth queued
  std::uint32_t blocked_groups = 0;  // and for each that has found no room since any appeared
  std::uint32_t leaving_groups = 0;  // and for each that is to write its queue and close
  StripeCursor gathering;
  StripeCursor committing;
  Queue programmed;

  LargeRam<UnitRead, kUnitReads> unit_reads;
  LargeRam<std::uint32_t, kUnitReads> read_links;
  FreeList free_host_reads;
  FreeList free_gc_reads;
  std::uint32_t promised_reads = 0;  // of the host's
  std::uint32_t gc_reads = 0;
  Nanos first_read_at = kNever;  // when the firmware lets go of the first in line
  LargeRam<Rebuild, kMaxRebuilds> rebuilding;
  LargeRam<std::uint32_t, kMaxRebuilds> rebuild_links;
  FreeList free_rebuilds;
  Nanos rebuild_ns = 0;  // what a rebuild adds to a read, on idle dies
  Queue to_rebuild;      // reads
  Queue to_fold;         // rebuilds

  Ram<Die, kMaxDies> dies;
  Ram<Bus, kMaxChannels> buses;
  Ram<std::uint32_t, 2 * kMaxDies> register_links;

  VictimSearch victims;
  Collector collector;
  Midas midas;
};

// Time, as placement counts it.
inline std::uint64_t write_clock(const Log& ftl) { return ftl.lifetime.written_pages; }

// The header may have lagged a record at a cut, so `time` may lie ahead.
inline std::uint64_t writes_since(const Log& ftl, std::uint64_t time) {
  const std::uint64_t passed = write_clock(ftl) - time;
  return passed >> 63U != 0 ? 0 : passed;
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
