// The records that the FTL keeps in on-chip RAM.
#pragma once

#include "hls/ftl/ports.hpp"
#include "hls/ftl/tables.hpp"

namespace omniflash {
namespace ftl {

// A list threaded through a RAM of links.
struct Queue {
  bool empty() const { return length == 0; }

  template <typename Links>
  void push(Links& links, std::uint32_t number) {
    append(links, {number, number, 1});
  }

  template <typename Links>
  void append(Links& links, const Queue& more) {
    if (more.empty()) return;
    if (empty()) {
      head = more.head;
    } else {
      links.replace(tail) = more.head;
    }
    tail = more.tail;
    length += more.length;
  }

  template <typename Links>
  std::uint32_t pop(const Links& links) {
    const std::uint32_t number = head;
    if (--length != 0) head = links[number];
    return number;
  }

  std::uint32_t head = kNone;
  std::uint32_t tail = kNone;
  std::uint32_t length = 0;
};

// Numbers of records: those given back, the latest first, and then those never used.
struct FreeList {
  bool exhausted() const { return returned == kNone && unused == end; }

  template <typename Links>
  std::uint32_t take(const Links& links) {
    if (returned == kNone) return unused++;
    const std::uint32_t number = returned;
    returned = links[number];
    return number;
  }

  template <typename Links>
  void give_back(Links& links, std::uint32_t number) {
    links.replace(number) = returned;
    returned = number;
  }

  std::uint32_t unused = 0;
  std::uint32_t end = 0;
  std::uint32_t returned = kNone;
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
  CardAddress landing = 0;  // where a sensed page goes
};

enum class Pause : std::uint8_t { kRunning, kRequested, kPaused };

struct Suspension {
  Pause state = Pause::kRunning;
  ArrayUse paused = ArrayUse::kIdle;
  std::uint32_t reads = 0;  // let in since the long operation began
  Nanos remaining = 0;
};

enum class GcPhase : std::uint8_t { kIdle, kSearch, kCopy, kErase };

// The line of the reverse map that a collection has come to.
enum class OwnersAre : std::uint8_t { kHeld, kAwaited, kArrived };

struct Collection {
  GcPhase phase = GcPhase::kIdle;
  OwnersAre owners = OwnersAre::kHeld;
  bool awaits_window = false;
  bool no_victim = false;  // nothing that could give it one has happened since a search began
  bool levelled_last = false;
  bool checking = false;  // a checked copy is under way
  BlockId victim = kNoBlock;
  std::uint32_t valid_at_start = 0;
  std::uint32_t line_first = 0;  // the page of the line's first word, which may precede the victim
  std::uint32_t line_valid = 0;  // a bit for each of the victim's pages there that is still valid
  std::uint32_t cursor = 0;      // the first page beyond the line
  PhysicalPage source = kUnmapped;
  PhysicalPage target = kUnmapped;
  Nanos yields_until = kNever;  // after this, giving way to other work could overrun the window
};

// Host pages and GC's survivors fill separate blocks, since the survivors are colder.
enum class Writer : std::uint8_t { kHost, kGc };

struct Checkpointing {
  std::uint32_t credit = 0;
  std::uint32_t cursor = 0;  // a section
  std::uint64_t opened = 0;  // of that section's block, when its page was built
  bool under_way = false;
  bool all_covered = false;  // as far as the last search knows
};

struct Plane {
  PlaneId id{};
  std::uint32_t channel = 0;
  std::uint32_t group = 0;
  std::uint32_t channel_bit = 0;
  std::uint32_t group_bit = 0;
  ArrayUse array = ArrayUse::kIdle;
  bool just_collected = false;
  bool short_of_space = true;  // the policy's answer for its free blocks
  // Responses that must come before its next program, copyback or erase may begin.
  std::uint8_t awaited = 0;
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
  std::uint32_t free_blocks = 0;
  std::uint32_t failing_blocks = 0;
  Collection gc;
  BlockId open[2] = {kNoBlock, kNoBlock};
  BlockId first_free = kNoBlock;
  BlockId last_free = kNoBlock;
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

// Without GC-tolerant flush, every stripe is listed as partial.
constexpr std::uint32_t kPartialStripes = 0;
constexpr std::uint32_t kFullStripes = 1;

struct Group {
  // Sets of its planes.
  std::uint32_t searching = 0;
  std::uint32_t collecting = 0;
  std::uint32_t putting_off = 0;  // their policy has put work off
  std::uint32_t waiting_programs = 0;
  Nanos long_until = 0;  // when the last of its programs, copybacks and erases should end
  Nanos retry_at = kNever;
  std::int64_t spare_pages = 0;  // the least of its planes'
  std::uint32_t flushes = 0;
  std::uint32_t promised_programs = 0;
  std::uint32_t promised_behind_gc = 0;  // those of them that are for collecting planes
  StripeList lists[2];
};

struct Request {
  FtlRequest rest;  // what has not been started yet
  std::uint64_t order;
  std::uint32_t pending;
  Status status;
  std::uint32_t result;
  Nanos accepted_at;
};

// One page of the write buffer. Its durable record is a BufferSlot.
struct Slot {
  std::uint64_t sequence;  // 0 unless it is durable
  LogicalPage page;
  std::uint32_t crc;
  bool trimmed;
  std::uint8_t request;  // that is filling it
};

// A stripe that has pages in the buffer.
struct BufferedStripe {
  StripePlace place;
  Members dirty;
  Members flushing;     // older copies, if the same page is dirty again
  std::uint32_t flush;  // its task, while `flushing` is not empty
  std::uint32_t next_in_bucket;
  std::uint32_t older;
  std::uint32_t newer;
  std::uint64_t written_at;  // a sequence
};

// A stripe whose entries in the map, and whose stamps, are on chip or on their way.
struct OpenStripe {
  // A member whose page recovery could not find still counts, and reading it fails like reading any
  // other bad page.
  Members mapped() const { return placed | stamped; }

  StripeId stripe;
  std::uint32_t next_in_bucket;
  std::uint32_t users;
  std::uint32_t awaited;  // lines
  std::uint32_t version;  // goes up when the stripe changes on flash
  std::uint32_t flush;    // its task, or kNone
  Members placed;
  Members stamped;
  Members moved;  // by GC, while the lines were on their way
  Queue waiters;
};

enum class TaskPhase : std::uint8_t {
  kPlan,
  kFetch,
  kCompare,
  kRegenerate,
  kFoldOld,
  kParity,
  kProgramData,
  kProgramParity,
};

// The part of a read that falls in one stripe, or the flush of one stripe. It keeps that stripe
// open, and owns a scratch page, a spare record and a PageOp for each position.
struct Task {
  StripePlace place;
  CardAddress target;  // read: where position 0 would go
  Nanos began;
  std::uint64_t order;    // read: its request's place in line. flush: its sequence
  std::uint32_t owner;    // the request, or the BufferedStripe
  std::uint32_t open;     // its OpenStripe
  std::uint32_t pending;  // flash operations, jobs and responses
  std::uint32_t version;
  Members wanted;   // pages to deliver, or to program
  Members direct;   // read: fetched straight into the host's buffer
  Members fetched;  // all that are read from flash
  Members bad;      // failed their check
  Members weak;     // passed, with little of ECC's strength to spare
  Members regenerated;
  Members replaced;  // flush: data members that it takes from the buffer
  Members live;      // flush: data members that hold data afterwards
  std::uint32_t counted_pages;
  std::uint32_t ram_crcs;    // read: what its copies out of RAM should come to, less what they did
  std::uint32_t listed_crc;  // what parity's spare says of the page that is rebuilt
  std::uint32_t made_crc;    // of the page that the lane made
  TaskPhase phase;
  bool stale;  // its stripe changed on flash while it was being read
};

// A task's read or program of one position. Its number is task * 32 + position.
struct PageOp {
  std::uint32_t slot;       // that a flush takes the page from
  std::uint32_t crc;        // of the page in that slot, or else of the one that was read
  PhysicalPage programmed;  // where a flush has put the page that the map does not name yet
};

// What a plane has for its channel, in a forecast. Times count from when it was looked at.
struct Supply {
  std::uint32_t pages() const { return ahead + own; }

  Nanos ready;          // when its next page is in a register
  Nanos unloaded;       // when the one before that has left its own
  Nanos loads_at;       // when it wants the channel for a flush; kNever if it does not
  std::uint32_t ahead;  // pages of earlier reads
  std::uint32_t own;
};

// What a read that is being judged would fetch over one channel.
struct ChannelFetches {
  std::uint16_t pages;
  std::uint16_t first_turn;  // how many pages of its earlier stripes the controller hears of first
  bool ends_in_xor;          // its last page goes to rebuild another
};

// Where recovery has come to in a plane.
struct Scan {
  std::uint32_t next_page = 0;
  bool reads_checkpoint = false;
  bool distrusts_checkpoint = false;  // of the section that begins at `next_page`
};

}  // namespace ftl
}  // namespace omniflash
