// All that the FTL keeps on chip.
#pragma once

#include "hls/common/fifo.hpp"
#include "hls/ftl/policy.hpp"
#include "hls/ftl/ports.hpp"
#include "hls/ftl/tables.hpp"

namespace omniflash {
namespace ftl {

// A list threaded through the `next` fields of a table in card memory.
struct Queue {
  bool empty() const { return length == 0; }

  std::uint32_t head = kNone;
  std::uint32_t tail = kNone;
  std::uint32_t length = 0;
};

enum class ArrayUse : std::uint8_t { kIdle, kSense, kProgram, kCopyback, kErase };

enum class RegisterUse : std::uint8_t {
  kFree,
  kSensing,
  kSensed,
  kUnloading,
  kLoading,
  kLoaded,
  kProgramming,  // or in a copyback
};

struct PageRegister {
  RegisterUse use = RegisterUse::kFree;
  bool for_host = false;
  std::uint32_t op = kNone;
  PhysicalPage page = kUnmapped;
  std::uint64_t order = 0;
};

enum class Pause : std::uint8_t { kRunning, kRequested, kPaused };

struct Suspension {
  Pause state = Pause::kRunning;
  ArrayUse paused = ArrayUse::kIdle;
  Nanos remaining = 0;
  std::uint32_t reads = 0;  // let in since the long operation began
};

enum class GcPhase : std::uint8_t { kIdle, kCopy, kErase };

struct Collection {
  GcPhase phase = GcPhase::kIdle;
  BlockId victim = kNoBlock;
  std::uint32_t cursor = 0;  // the victim's next page to look at
  std::uint32_t valid_at_start = 0;
  PhysicalPage target = kUnmapped;
  bool awaits_window = false;
  bool no_victim = false;  // the last search found none worth taking, and nothing has changed
  bool levelled_last = false;
  Nanos yields_until = kNever;  // after this, giving way to other work could overrun the window
  bool checking = false;        // a checked copy is under way
};

// Host pages and GC's survivors fill separate blocks, since the survivors are colder.
enum class Writer : std::uint8_t { kHost, kGc };

struct Checkpointing {
  std::uint32_t credit = 0;
  std::uint32_t cursor = 0;  // a section
  bool under_way = false;
};

struct Plane {
  std::uint32_t channel = 0;
  std::uint32_t group = 0;
  std::uint32_t channel_bit = 0;
  ArrayUse array = ArrayUse::kIdle;
  Nanos array_until = 0;
  Nanos gc_blocked_until = 0;  // when a collection last let go of it
  PageRegister reg[2];
  Suspension suspension;
  Queue host_reads;
  Queue flush_reads;
  Queue programs;
  std::uint32_t promised_programs = 0;  // by flushes that have begun
  std::uint32_t owed_flush_ops = 0;
  std::uint32_t overtaken = 0;  // by host reads, while writers wait
  bool just_collected = false;
  Collection gc;
  BlockId open[2] = {kNoBlock, kNoBlock};
  BlockId first_free = kNoBlock;
  BlockId last_free = kNoBlock;
  std::uint32_t free_blocks = 0;
  bool short_of_space = true;  // the policy's answer for that many
  std::uint32_t failing_blocks = 0;
  std::uint32_t failures_in_a_row = 0;
  std::int64_t spare_pages = 0;  // spare_pages_per_plane, less the blocks that are not good
  Checkpointing checkpoint;
};

struct Channel {
  bool transferring = false;
  bool held_by_gc = false;
  Nanos transfer_until = 0;
  Nanos gc_blocked_until = 0;
  // Sets of its planes, by depth.
  std::uint32_t sensed = 0;
  std::uint32_t wanting = 0;     // would load a page, or collect while holding the channel
  std::uint32_t host_reads = 0;  // queued or in a register
  std::uint32_t last_granted = 0;
  std::uint32_t overtaken = 0;
};

struct StripeList {
  std::uint32_t oldest = kNone;
  std::uint32_t newest = kNone;
};

struct Group {
  std::uint32_t collecting = 0;
  Nanos long_until = 0;  // when the last of its programs, copybacks and erases should end
  Nanos retry_at = kNever;
  std::uint32_t waiting_programs = 0;
  std::uint32_t putting_off = 0;  // a bit for each of its planes whose policy has put work off
  std::uint32_t flushes = 0;
  std::int64_t spare_pages = 0;  // the least of its planes'
  std::uint32_t promised_programs = 0;
  StripeList partial;  // without GC-tolerant flush, all of them
  StripeList full;
};

struct Request {
  FtlRequest rest;  // what has not been started yet
  std::uint64_t order;
  std::uint32_t pending;
  Status status;
  std::uint32_t result;
  Nanos accepted_at;
};

// This drive's turns to collect.
struct Window {
  Nanos length = 0;  // zero if it may collect at any time
  Nanos period = 0;
  Nanos phase = 0;         // one opens whenever this plus the time is a multiple of the period
  Nanos wake_at = kNever;  // when the next opens, if a plane waits for that
};

// The controller's own speed, which it learns by watching the time.
struct Pace {
  Nanos step_ns = 0;          // the shortest from one step to the next
  Nanos regeneration_ns = 0;  // the XOR of the latest page that was rebuilt
  Nanos regenerating_since = 0;
};

// Numbers of records in card memory: those never used, then those given back.
struct FreeList {
  std::uint32_t unused = 0;
  std::uint32_t end = 0;
  std::uint32_t returned = kNone;

  bool exhausted() const { return returned == kNone && unused == end; }
};

struct Scan {
  std::uint32_t next_page = 0;
  bool reads_checkpoint = false;
};

enum class RepairPhase : std::uint8_t { kIdle, kBusy, kWantsSlot, kWantsFlush };

struct Repair {
  RepairPhase phase = RepairPhase::kIdle;
  std::uint32_t crc = 0;  // of the page that is being rewritten
  Fifo<StripeId, 64> waiting;
};

struct Scrub {
  std::uint32_t block = 0;        // counted through the whole drive
  std::uint32_t blocks_left = 0;  // until it has been once round since the last copyback
};

enum class Mode : std::uint8_t { kStarting, kScanning, kServing };

constexpr std::uint32_t kVersionCounters = 4096;

struct Ftl {
  Config config{};
  Striping striping;
  Traits traits{};
  Layout at{};
  Tables tables{};
  std::uint32_t pages_per_plane = 0;
  Mode mode = Mode::kStarting;
  Nanos now = 0;
  Pace pace;

  Request requests[kFtlRequests] = {};
  NumberPool<kFtlRequests> free_requests;
  Fifo<std::uint16_t, kFtlRequests> reads;
  std::uint32_t unplanned_pages = 0;         // of those reads, not yet queued at a plane
  Fifo<std::uint16_t, kFtlRequests> writes;  // and trims
  std::uint64_t next_order = 0;

  std::uint32_t open_requests = 0;
  Nanos last_reply_at = 0;
  bool writers_stalled = false;

  // Reads and flushes have their own tasks, so that neither can use up the other's.
  FreeList read_tasks;
  FreeList flush_tasks;
  Queue ready_tasks;
  Queue held_tasks;                   // ready too, and none is a host's
  std::uint32_t own_ready_tasks = 0;  // those in ready_tasks that are not a host's
  std::uint32_t lane_descriptors = 0;
  std::uint32_t filling_slots = 0;

  FreeList free_slots;
  FreeList free_stripes;
  std::uint32_t occupied_slots = 0;
  std::uint32_t leaving_slots = 0;  // in flushes that are expected to end soon
  bool flush_may_start = false;

  // Bumped when a stripe changes on flash. Stripes share counters, which costs a rare retry.
  std::uint32_t versions[kVersionCounters] = {};

  Plane planes[kMaxPlanes];
  Channel channels[kMaxChannels];
  Group groups[kMaxPlanes];
  WorkList<kMaxPlanes> planes_to_schedule;
  WorkList<kMaxChannels> channels_to_schedule;

  Nanos retry_at = kNever;  // the earliest of the groups'

  Window window;

  WorkList<kMaxPlanes> checkpoints_due;
  Repair repair;
  Scrub scrub;

  Scan scans[kMaxPlanes];
  std::uint32_t scanning_planes = 0;
  Counters counters{};

  Plane& plane(PlaneId id) { return planes[raw(id)]; }
  const Plane& plane(PlaneId id) const { return planes[raw(id)]; }
};

constexpr Nanos earlier(Nanos one, Nanos other) { return one < other ? one : other; }
constexpr Nanos later(Nanos one, Nanos other) { return one > other ? one : other; }

inline PlaneId plane_at(const Ftl& ftl, std::uint32_t channel, std::uint32_t depth) {
  return PlaneId(depth * ftl.config.channels + channel);
}

inline bool is_collecting(const Plane& plane) { return plane.gc.phase != GcPhase::kIdle; }

// Whether a read could wait for long on this plane.
inline bool is_in_long_operation(const Plane& plane) {
  return is_collecting(plane) || plane.reg[0].use >= RegisterUse::kLoading ||
         plane.reg[1].use >= RegisterUse::kLoading;
}

inline bool is_forced(const Ftl& ftl, const Plane& plane) {
  return plane.free_blocks < ftl.config.force_below_blocks;
}

inline bool is_read_only(const Ftl& ftl) { return ftl.tables.header->read_only != ReadOnly::kNo; }

inline Lifetime& lifetime(Ftl& ftl) { return ftl.tables.header->lifetime; }

inline std::uint64_t next_sequence(Ftl& ftl) { return ++ftl.tables.header->sequence; }

inline void schedule_group(Ftl& ftl, std::uint32_t group) {
  const std::uint32_t first = group * ftl.striping.width;
  for (std::uint32_t i = 0; i < ftl.striping.width; ++i) ftl.planes_to_schedule.mark(first + i);
}

inline LoadView view_load(const Ftl& ftl) {
  return {ftl.occupied_slots - ftl.leaving_slots, ftl.config.flush_above_pages,
          ftl.config.buffer_pages, ftl.occupied_slots};
}

}  // namespace ftl
}  // namespace omniflash
