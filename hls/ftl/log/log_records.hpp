// The records that the log layout keeps in on-chip RAM.
#pragma once

#include "hls/ftl/log/durable.hpp"
#include "hls/ftl/records.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// In the order of a superblock's life.
enum class Use : std::uint8_t { kFree, kOpen, kClosed, kVictim, kDraining, kErasing, kRetired };

struct Superblock {
  SuperblockRecord kept;
  std::uint64_t closed_at;
  std::uint64_t lived;  // its age as each of its pages went stale, summed since the drive started
  std::uint32_t valid;
  std::uint16_t readers;
  std::uint16_t writing;  // stripes that the map does not name yet
  Members usable;         // while it is free: the members that its room was counted for
  std::uint8_t set;
  Use use;
};

struct DieSet {
  Queue to_erase;
  std::uint32_t stripes = 0;  // that are being written
  std::uint32_t running = 0;  // programs and erases
  std::uint32_t erasing = kNone;
  std::uint32_t erasing_for = 0;  // the tenant
  Members unerased = 0;
  Members awaiting_turn = 0;
  Members dead = 0;
  std::uint32_t erases = 0;  // summed over its superblocks
  WearMark mark{};
};

// The superblocks that one tenant holds in one set.
struct Holding {
  Queue free;
  std::uint32_t superblocks = 0;
  std::uint32_t returning = 0;  // that are draining or being erased
};

// One page of the buffer.
struct BufferedPage {
  LogicalPage page;
  std::uint32_t crc;
  Unit source;  // of GC's copy
  std::uint32_t older;
  std::uint32_t newer;
  std::uint16_t holds;  // by the map, a stripe, and each copy out of it
  std::uint8_t request;
  std::uint8_t tenant;
  std::uint8_t group;
  std::uint8_t heat;
  bool from_gc;
  bool is_lost;  // GC could not read it
  bool mapped;
  bool queued;     // in its group, for a stripe
  bool is_sorted;  // it is being moved for its order, and not for its superblock
};

struct PlacementGroup {
  std::uint32_t oldest = kNone;
  std::uint32_t newest = kNone;
  std::uint32_t queued = 0;
  std::uint32_t open = 0;  // superblocks
  std::uint32_t closed = 0;
  std::uint32_t room = 0;  // unclaimed pages in the open ones
};

// A stripe on its way to flash. It owns a position for each unit: a spare record, a scratch page
// for parity, and a word that holds the slot or, for parity, the XOR of the data's CRCs.
struct Stripe {
  std::uint32_t superblock;
  std::uint32_t set;
  std::uint32_t row;
  std::uint32_t erases;
  std::uint32_t parity;  // the member
  std::uint32_t group;
  std::uint32_t pending;  // XORs, and then programs
  Members members;
  bool failed;
  std::uint8_t tenant;
};

enum class MapFor : std::uint8_t { kRead, kJudge, kWrite, kTrim, kMove, kLose, kSort };

// Something to do with entries that lie in one line of the map.
struct MapOp {
  MapFor purpose;
  LogicalPage page;
  std::uint32_t pages;
  std::uint32_t owner;  // the request or the slot
  CardAddress data;
  std::uint32_t version;
  std::uint8_t awaited;
  bool failed;
};

// The line that was last written among those of one hash.
struct RecentLine {
  Line entries;
  std::uint32_t number_plus_one;
  std::uint32_t version;  // goes up with each write to any of them
};

enum class Reader : std::uint8_t { kHost, kGc, kHelper };

// One unit that is being read. It owns a scratch page and a spare record.
struct UnitRead {
  CardAddress target;
  Unit unit;
  NandPage page;
  LogicalPage logical;
  std::uint32_t owner;  // the request, the slot or the Rebuild
  std::uint32_t superblock;
  std::uint8_t in_page;
  std::uint8_t die;
  Reader reader;
  bool is_bad;  // its own copy has failed
};

// It owns a UnitRead for each member.
struct Rebuild {
  std::uint32_t read;
  std::uint32_t pending;
  std::uint32_t crc;  // that the helpers' spares give for the missing page
  Members helpers;
  bool failed;
};

// A tenant's reads, while the drive is divided.
struct ReadLine {
  Queue waiting;
  std::uint32_t admitted_pages = 0;
};

// What a read counts for there. No pages, if it is in no line.
struct Admission {
  std::uint16_t tenant;
  std::uint32_t pages;
};

struct Die {
  std::uint16_t number = 0;
  std::uint16_t channel = 0;
  std::uint32_t channel_bit = 0;
  std::uint32_t set = 0;
  std::uint32_t member = 0;
  ArrayUse array = ArrayUse::kIdle;      // kIdle or kSense
  ArrayUse long_work = ArrayUse::kIdle;  // a program or an erase, even while it is paused
  Pause pause = Pause::kRunning;
  bool awaits_suspend = false;
  bool loading = false;
  bool wants_load = false;
  bool dead = false;
  bool senses_for_gc = false;
  bool works_for_gc = false;
  std::uint32_t loaded = 0;
  std::uint32_t suspends_left = 0;
  std::uint32_t reads_in_pause = 0;
  std::uint32_t overtaken = 0;  // by senses for the host, while writers wait
  std::uint32_t failures_in_a_row = 0;
  Nanos sense_until = 0;            // or until it is paused, once that has been asked for
  Nanos long_until = 0;             // or, while it is paused, the time that it has left
  Queue host_reads;                 // the commons'. The other tenants' are in Log's `tenant_reads`
  std::uint32_t waiting_reads = 0;  // of them all
  std::uint32_t readers = 0;        // a bit for each tenant that has any
  std::uint32_t last_reader = 0;
  Queue gc_reads;
  Queue programs;  // a stripe times 32, plus the member
  Queue sensed[2];
  // What the read whose deadline is being judged would have it do.
  std::uint64_t judged_order = 0;
  NandPage judged_page{};
  Nanos judged_ns = 0;
};

struct Bus {
  bool transferring = false;
  // Registers that wait to be unloaded: a die times two, plus the register.
  Queue for_host;
  Queue for_gc;
  std::uint32_t loaders = 0;  // its dies, by depth
  std::uint32_t last_loader = 0;
  std::uint32_t overtaken = 0;
};

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
