// Parses commands, and turns them into FTL requests and kernel jobs. It reads segment lists and
// writes result records, and never touches host data.
#pragma once

#include "hls/common/memory.hpp"
#include "hls/ftl/ports.hpp"

namespace omniflash {
namespace dispatch {

// The stages of a command, in order. Most commands have only one.
enum class Stage : std::uint8_t {
  kRequest,
  kRanges,
  kLoad,
  kKernel,
  kInputCrc,  // this and the next two are kVerifyOutput's
  kRestore,
  kRestoredCrc,
  kChecksum,
  kStore,
};

struct Slot {
  FetchedCommand fetched;
  ResultRecord record;
  Nanos stage_began;
  std::uint32_t items;    // in its list
  std::uint32_t cursor;   // the next item of this stage
  std::uint32_t pending;  // replies awaited, and one more while the stage is being issued
  std::uint32_t last_input;
  std::uint32_t result;
  std::uint32_t input_crc;
  std::uint32_t restored_bytes;
  Status status;
  Stage stage;
  std::uint8_t lane;           // of this stage's job
  std::uint8_t segment_kinds;  // a bit for each SegmentKind that the command has
};

// A segment or a range that has passed its check. It is kept on chip, where the host cannot change
// it.
struct Item {
  CardAddress address;
  std::uint32_t first_page;
  std::uint32_t size;  // a segment's bytes, or a range's pages
  SegmentKind kind;
};

constexpr std::uint32_t kMaxItems = kCommandSlots * kMaxSegments;

struct Dispatch {
  Fifo<FetchedCommand, kCommandSlots> fetched;
  Fifo<FinishedCommand, kCommandSlots> finished;
  FtlLink ftl;
  LaneLink lane;
  MemoryLink memory;

  Identity identity{};
  Nanos now = 0;
  Ram<Slot, kCommandSlots> slots;
  NumberPool<kCommandSlots> free_slots;
  LargeRam<Item, kMaxItems> items;
  // Commands whose list is yet to be read. The reader has the first one's, if `reading`.
  Fifo<std::uint8_t, kCommandSlots> for_check;
  RunReader<kMaxSegments * sizeof(Segment) / kLineBytes + 1> list;
  bool reading = false;
  // Commands with something to issue. The first keeps its stream until its stage is issued.
  Fifo<std::uint8_t, kCommandSlots> for_ftl;
  Fifo<std::uint8_t, kCommandSlots> for_lane;
  std::uint32_t ftl_requests = 0;
  std::uint8_t lane_jobs[kComputeLanes] = {};  // given to each lane, and not yet done
};

// `state` must be newly constructed.
void start(Dispatch& state, const Identity& identity);

// Takes at most one item of each kind of input, and never waits. Returns when it next has work
// without new input: `now`, or kNever.
Nanos step(Dispatch& state, Nanos now);

// Whether a step has input to take.
inline bool has_input(const Dispatch& state) {
  return !state.memory.responses.empty() || !state.ftl.replies.empty() ||
         !state.lane.done.empty() || (!state.fetched.empty() && !state.free_slots.exhausted());
}

}  // namespace dispatch
}  // namespace omniflash
