// All that the FTL keeps on chip.
#pragma once

#include "hls/common/memory.hpp"
#include "hls/ftl/policy.hpp"
#include "hls/ftl/records.hpp"
#include "hls/ftl/sizes.hpp"

namespace omniflash {
namespace ftl {

// Long work is done a slice at a time, and each of the following holds where one kind has come to.

// The search of one plane's blocks for a victim.
struct Search {
  Fifo<std::uint16_t, kMaxPlanes> planes;  // the first is being searched
  std::uint32_t next_block = 0;
  BlockId best = kNoBlock;
  std::uint64_t best_score = 0;
  BlockId failing = kNoBlock;
  BlockId least_worn = kNoBlock;
  std::uint32_t least_erases = kNone;
  std::uint32_t most_erases = 0;
};

// The choice of a buffered stripe to flush.
struct Eviction {
  std::uint32_t next_group = 0;
  std::uint32_t entry = kNone;
  std::uint32_t rank = kNone;
  std::uint64_t written_at = 0;
  bool meets_gc = false;  // one of its pages will wait for a collection
};

// The line of live bits that trims and flushes last needed.
struct LiveLine {
  Line bits{};
  std::uint32_t number = kNone;
  bool awaited = false;  // another, which replaces it when it comes
};

struct Trim {
  bool holds_stripe = false;  // its task has opened the one that it has come to
  bool parked = false;
  bool awaits_live_line = false;
  bool awaits_writes = false;  // those before it, which it must not overtake
};

enum class SeekPhase : std::uint8_t { kIdle, kAwaited, kArrived, kFound };

// The search of one plane for a section that has no checkpoint page.
struct CheckpointSeek {
  SeekPhase phase = SeekPhase::kIdle;
  PlaneId plane{};
  std::uint32_t sections_left = 0;
  Line places{};
};

enum class JudgePhase : std::uint8_t { kIdle, kPlan, kLook, kPlay };

struct Outlook {
  Ram<Supply, kMaxPlanesPerChannel> planes;
  Nanos free_at = 0;
  std::uint32_t own = 0;
  std::uint32_t played = 0;
};

// The forecast for one read with a deadline.
struct Judge {
  JudgePhase phase = JudgePhase::kIdle;
  Fifo<std::uint16_t, kFtlRequests> early;  // reads that are judged before they join the line
  std::uint32_t request = 0;
  bool is_early = false;
  FtlRequest rest{};
  LiveLine live;
  // The pages that it would fetch. Both are all zeros between forecasts.
  Ram<std::uint16_t, kMaxPlanes> on_plane;
  Ram<ChannelFetches, kMaxChannels> on_channel;
  std::uint64_t channels = 0;  // those that it uses, and that are still to be forecast
  std::uint32_t planned_pages = 0;
  Outlook outlook;
  Nanos backlog_ns = 0;  // for the reads ahead that are not yet queued at their planes
  Nanos needs = 0;
  bool meets_gc = false;
};

// This drive's turns to collect.
struct Window {
  Nanos length = 0;  // zero if it may collect at any time
  Nanos period = 0;
  Nanos phase = 0;         // one opens whenever this plus the time is a multiple of the period
  Nanos wake_at = kNever;  // when the next opens, if a plane waits for that
  std::uint32_t next_plane = 0;  // to wake. Zero unless that is under way
};

enum class RepairPhase : std::uint8_t { kIdle, kBusy, kWantsSlot, kWantsFlush, kWantsMove };

struct Repair {
  RepairPhase phase = RepairPhase::kIdle;
  std::uint32_t crc = 0;  // of the page that is being rewritten
  Members to_read = 0;
  bool parity_is_wrong = false;
  Fifo<StripeId, 64> waiting;
};

struct Scrub {
  std::uint32_t plane = 0;
  std::uint32_t block = 0;
  std::uint32_t blocks_left = 0;  // until it has been once round since the last copyback
  MemberId found = kNoMember;     // the owner of the page that it asked about, until that is read
};

enum class LapPhase : std::uint8_t { kCounting, kMoving, kClearing };

// The levelling of wear between planes.
struct Laps {
  LapPhase phase = LapPhase::kCounting;
  Ram<std::uint32_t, kMaxPlanes> erases;  // since the last lap
  std::uint64_t all_erases = 0;
  std::uint32_t cleared_planes = 0;
  std::uint64_t next_move_at = 0;  // in pages that the host has written
  std::uint32_t held = kNone;      // the stripe that is being moved, which is not to be flushed
};

// In order.
enum class RecoveryStage : std::uint8_t {
  kStart,
  kHeader,
  kStamps,
  kBlocks,
  kScan,
  kSortBlocks,
  kSlots,
  kConfirm,
};

struct Recovery {
  RecoveryStage stage = RecoveryStage::kStart;
  bool tables_are_given = false;
  RunReader<kPageBytes / kLineBytes> reader;
  std::uint32_t next = 0;       // the block, slot or page to take next
  std::uint32_t run_first = 0;  // those that the reader has
  std::uint32_t run_end = 0;
  std::uint32_t plane = kNone;  // whose checkpoint page it has, or whose blocks are being sorted
  std::uint32_t reopened = 0;
  Stamping unfinished{};
  Ram<Scan, kMaxPlanes> scans;
  std::uint32_t scanning_planes = 0;
  std::uint32_t unstarted_planes = 0;
  std::uint32_t claims = 0;  // pages that have yet to be held against their stamps
};

// A freed slot's record must be clear in card memory before its page is overwritten.
struct FreeSlots {
  Queue usable;
  Queue cooling;  // usable once confirmation number `cooled_by` has come
  Queue freed;    // since `cooling` began
  std::uint32_t cooled_by = 0;
};

enum class Mode : std::uint8_t { kRecovering, kServing };

constexpr std::uint32_t kOpenBuckets = 2 * kMaxTasks;

struct Ftl {
  FtlLink dispatch;
  LaneLink lane;
  FlashLink flash;
  MemoryLink memory;

  Config config{};
  Striping striping;
  Traits traits{};
  Layout at{};
  Sizes sizes{};
  std::uint32_t pages_per_plane = 0;
  std::uint32_t stripe_lines = 0;  // lines_per_stripe
  Divisor by_block;                // pages_per_block
  Divisor by_sections;             // in a block
  Mode mode = Mode::kRecovering;
  Nanos now = 0;
  std::uint32_t last_chore = 0;
  bool flash_goes_first = false;  // the last step left it no time

  // The header in card memory follows these at the end of each step.
  std::uint64_t sequence = 0;
  Lifetime lifetime{};
  bool traffic_changed = false;
  bool faults_changed = false;
  ReadOnly read_only = ReadOnly::kNo;
  bool lost_a_write = false;  // card memory has refused one
  std::uint32_t confirmations_asked = 0;
  std::uint32_t confirmations_heard = 0;

  Ram<Request, kFtlRequests> requests;
  NumberPool<kFtlRequests> free_requests;
  Fifo<std::uint16_t, kFtlRequests> reads;
  std::uint32_t unplanned_pages = 0;         // of all reads, not yet queued at a plane
  std::uint32_t opening_reads = 0;           // tasks that have yet to queue their pages
  bool first_read_is_judged = false;         // and waits for that
  Fifo<std::uint16_t, kFtlRequests> writes;  // and trims
  std::uint64_t next_order = 0;
  std::uint32_t open_requests = 0;
  Nanos last_reply_at = 0;
  bool writers_stalled = false;

  LargeRam<Task, kBuilt.tasks> tasks;
  LargeRam<std::uint32_t, kBuilt.tasks> task_links;
  LargeRam<PageOp, kScratchPages> page_ops;
  LargeRam<std::uint32_t, kScratchPages> op_links;
  // Reads and flushes have their own tasks, so that neither can use up the other's.
  FreeList read_tasks;
  FreeList flush_tasks;
  Queue ready_reads;
  Queue ready_own;  // the tasks of flushes and the repair
  Queue opened;     // tasks whose stripe has just come on chip
  Queue commits;
  std::uint32_t lane_descriptors = 0;
  Nanos regeneration_ns = 0;  // the XOR of the latest page that was rebuilt
  Nanos regenerating_since = 0;

  LargeRam<OpenStripe, kBuilt.tasks> open_stripes;
  LargeRam<std::uint32_t, kBuilt.tasks> open_links;
  LargeRam<std::uint16_t, kOpenBuckets> open_buckets;  // an OpenStripe plus one
  LargeRam<Line, kBuilt.lines> map_lines;
  LargeRam<Line, kBuilt.lines> stamp_lines;
  FreeList free_open;
  LiveLine live;

  LargeRam<Slot, kBuilt.slots> slots;
  LargeRam<std::uint32_t, kBuilt.slots> slot_links;
  LargeRam<BufferedStripe, kBuilt.slots> stripes;
  LargeRam<std::uint32_t, kBuilt.slots> stripe_links;
  LargeRam<std::uint32_t, kBuilt.buckets> buckets;  // a BufferedStripe plus one
  LargeRam<std::uint32_t, kBuilt.positions> dirty_slots;
  FreeSlots free_slots;
  FreeList free_stripes;
  std::uint32_t occupied_slots = 0;
  std::uint32_t filling_slots = 0;
  std::uint32_t leaving_slots = 0;  // in flushes that are expected to end soon
  bool flush_may_start = false;

  LargeRam<Block, kBuilt.blocks> blocks;
  Ram<Plane, kMaxPlanes> planes;
  Ram<Channel, kMaxChannels> channels;
  Ram<Group, kMaxPlanes> groups;
  // For each plane's collection.
  Ram<Line, kMaxPlanes> victim_owners;
  Ram<FlashOp, kMaxPlanes> staged_ops;
  Ram<PageContent, kMaxPlanes> copied_contents;
  WorkList<kMaxPlanes> planes_to_schedule;
  WorkList<kMaxChannels> channels_to_schedule;
  Nanos retry_at = kNever;       // the earliest of the groups'
  std::uint32_t next_retry = 0;  // a group. Zero unless they are being gone through

  Search search;
  Eviction eviction;
  Trim trim;
  Judge judge;
  Window window;
  WorkList<kMaxPlanes> checkpoints_due;
  CheckpointSeek seek;
  Repair repair;
  Scrub scrub;
  Laps laps;
  Recovery recovery;
  Counters counters{};

  const Plane& plane(PlaneId id) const { return planes[raw(id)]; }
  Plane& edit_plane(PlaneId id) { return planes.edit(raw(id)); }
};

constexpr Nanos earlier(Nanos one, Nanos other) { return one < other ? one : other; }
constexpr Nanos later(Nanos one, Nanos other) { return one > other ? one : other; }
constexpr std::uint32_t fewer(std::uint32_t one, std::uint32_t other) {
  return one < other ? one : other;
}

inline PlaneId plane_at(const Ftl& ftl, std::uint32_t channel, std::uint32_t depth) {
  return PlaneId(depth * ftl.config.channels + channel);
}

inline std::uint16_t on_wire(PlaneId plane) { return static_cast<std::uint16_t>(raw(plane)); }

inline bool is_collecting(const Plane& plane) { return plane.gc.phase >= GcPhase::kCopy; }

// Whether a read could wait for long on this plane.
inline bool is_in_long_operation(const Plane& plane) {
  return is_collecting(plane) || plane.reg[0].use >= RegisterUse::kLoading ||
         plane.reg[1].use >= RegisterUse::kLoading;
}

inline bool is_forced(const Ftl& ftl, const Plane& plane) {
  return plane.free_blocks < ftl.config.force_below_blocks;
}

inline bool is_read_only(const Ftl& ftl) { return ftl.read_only != ReadOnly::kNo; }

inline void schedule_group(Ftl& ftl, std::uint32_t group) {
  const std::uint32_t first = group * ftl.striping.width;
  for (const auto i : upto<kMaxStripeWidth>(ftl.striping.width)) {
    ftl.planes_to_schedule.mark(first + i);
  }
}

inline LoadView view_load(const Ftl& ftl) {
  return {ftl.occupied_slots - ftl.leaving_slots, ftl.config.flush_above_pages,
          ftl.config.buffer_pages, ftl.occupied_slots};
}

}  // namespace ftl
}  // namespace omniflash
