// What each tenant has for itself: its superblocks, its GC, its placement and its part of the write
// buffer. An undivided drive is one tenant, the commons.
#pragma once

#include "hls/ftl/log/hooks.hpp"
#include "hls/ftl/log/log_records.hpp"

namespace omniflash {
namespace ftl {
namespace log {

struct Candidate {
  std::uint32_t superblock = kNone;
  std::uint64_t score = 0;
};

struct LeastWorn {
  void consider(std::uint32_t number, std::uint32_t its_erases) {
    if (its_erases >= erases) return;
    superblock = number;
    erases = its_erases;
  }

  std::uint32_t superblock = kNone;
  std::uint32_t erases = kNone;
};

struct VictimSearch {
  std::uint32_t next = 0;
  std::uint32_t needy_set = kNone;
  Candidate best;
  Candidate in_needy_set;
  std::uint32_t most_stale = 0;  // pages, in any superblock of the chain's first group
  std::uint32_t suspect = kNone;
  Candidate to_move;                // the emptiest that the tenant must give up
  std::uint32_t to_vacate = kNone;  // one of those that is open or retired
  // On a divided drive the sets wear apart, so each search compares the wear within one.
  std::uint32_t wear_set = kNone;
  LeastWorn least_worn;
  LeastWorn neighbours;  // of the tenants that share the set
  std::uint32_t most_erases = 0;
  // Nothing has changed since a search began that found no victim, or nothing to move.
  bool found_nothing = false;
  bool found_no_move = false;
  bool changed = false;
  bool repairs_due = false;
  bool last_was_ordinary = false;  // and not taken for a repair, a move or wear
};

// An ordinary collection goes on only while GC is behind.
enum class Errand : std::uint8_t { kOrdinary, kRepair, kMove };

struct Collector {
  std::uint32_t victim = kNone;
  std::uint32_t cursor = 0;  // a unit of it
  std::uint32_t group = 0;   // that its pages go to
  Members members = 0;
  Errand errand = Errand::kOrdinary;
  Line owners{};
  std::uint32_t owners_line = kNone;
  bool awaits_owners = false;
  std::uint32_t reads = 0;
  std::uint32_t credit = 0;  // sixteenths of the pages that the host may write while GC is behind
};

// What MiDAS counts on every write.
struct Epoch {
  unsigned time_shift = 0;
  std::uint64_t hot_within = 0;
  std::uint64_t ends = ~std::uint64_t{0};
  std::uint64_t writes[2] = {};      // as hot, and otherwise
  std::uint64_t handled_writes = 0;  // which pass the chain by, and only make time go on
};

struct Tenant {
  std::uint32_t number = 0;
  Share share{};
  Sets sets = 0;            // where its superblocks belong
  bool empties = false;     // it keeps all its pages in the buffer, and has its superblocks erased
  std::uint64_t clock = 0;  // time, as placement counts it: the pages that it has written

  std::uint32_t most_groups = 0;    // for the chain and the handles together
  std::uint32_t group_count = 0;    // that the chain may have
  std::uint32_t handle_count = 0;   // on offer, with the default one
  std::uint32_t handle_groups = 0;  // a bit for the group of each that is in use
  Chain chain{};
  Epoch epoch;

  // Its superblocks. A stray lies outside its sets.
  std::uint32_t superblocks = 0;
  std::uint32_t written_superblocks = 0;
  std::uint32_t free_superblocks = 0;
  std::uint32_t returning = 0;
  std::uint32_t strays = 0;
  std::uint32_t free_strays = 0;
  std::uint32_t returning_strays = 0;
  std::uint32_t wanted = kNone;  // by a neighbour whose own are far more worn
  std::uint32_t wanted_by = 0;
  bool wanted_is_free = false;
  std::uint32_t next_set = 0;

  // In pages of data.
  std::int64_t usable_pages = 0;
  std::int64_t valid_pages = 0;
  std::int64_t room = 0;       // erased and unclaimed
  std::int64_t reclaimed = 0;  // of victims, as far as GC has come through them
  std::int64_t unplaced = 0;   // in the buffer, and in no stripe yet
  std::int64_t level = 0;      // that GC holds room + reclaimed - unplaced to

  std::uint32_t slots = 0;
  std::uint32_t gc_slots = 0;
  std::uint32_t mapped_slots = 0;
  std::uint32_t filling_slots = 0;
  std::uint32_t most_gc_slots = 0;
  std::uint32_t most_host_slots = 0;
  Queue writes;  // and trims
  bool first_write_is_trim = false;
  bool writers_stalled = false;

  std::uint32_t stripes_in_flight = 0;
  std::uint32_t full_groups = 0;     // a bit for each that has a stripe's worth queued
  std::uint32_t blocked_groups = 0;  // and for each that has found no room since any appeared
  std::uint32_t leaving_groups = 0;  // and for each that is to write its queue and close

  VictimSearch victims;
  Collector collector;
};

// Its places in Log's `holdings`, `placement` and `open`.
constexpr std::uint32_t holding_at(const Tenant& tenant, std::uint32_t set) {
  return tenant.number * kMaxSets + set;
}
constexpr std::uint32_t group_at(const Tenant& tenant, std::uint32_t group) {
  return tenant.number * kMaxGroups + group;
}
constexpr std::uint32_t open_at(const Tenant& tenant, std::uint32_t group, std::uint32_t set) {
  return group_at(tenant, group) * kMaxSets + set;
}

constexpr bool is_stray(const Tenant& tenant, std::uint32_t set) {
  return !has_set(tenant.sets, set);
}
constexpr std::int64_t held_pages(const Tenant& tenant) {
  return tenant.valid_pages + tenant.mapped_slots;
}

// The header may have lagged a record at a cut, so `time` may lie ahead.
constexpr std::uint64_t writes_since(const Tenant& tenant, std::uint64_t time) {
  return (tenant.clock - time) >> 63U != 0 ? 0 : tenant.clock - time;
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
