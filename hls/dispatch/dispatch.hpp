// Parses commands, and turns them into FTL requests and kernel jobs. It reads segment lists and
// writes result records, and never touches host data.
#pragma once

#include "hls/common/fifo.hpp"
#include "hls/ftl/ports.hpp"

namespace omniflash {

struct QueuePorts {
  Stream<FetchedCommand, kCommandSlots> fetched;
  Stream<FinishedCommand, kCommandSlots> finished;
};

struct DispatchPorts {
  QueuePorts& queues;
  FtlLink& ftl;
  LanePorts& lane;
};

namespace dispatch {

// The stages of a command, in order. Most commands have only one.
enum class Stage : std::uint8_t { kRequest, kRanges, kLoad, kKernel, kChecksum, kStore };

struct Slot {
  FetchedCommand fetched;
  ResultRecord record;
  Nanos stage_began;
  std::uint32_t cursor;   // the next range or segment of this stage
  std::uint32_t pending;  // replies awaited, and one more while the stage is being issued
  std::uint32_t last_input;
  std::uint32_t result;
  Status status;
  Stage stage;
  std::uint8_t segment_kinds;  // a bit for each SegmentKind that the command has
};

struct Dispatch {
  Identity identity{};
  std::uint8_t* card = nullptr;  // m_axi
  Slot slots[kCommandSlots] = {};
  NumberPool<kCommandSlots> free_slots;
  // Commands with something to issue. The first keeps its stream until its stage is issued.
  Fifo<std::uint8_t, kCommandSlots> for_ftl;
  Fifo<std::uint8_t, kCommandSlots> for_lane;
  std::uint32_t ftl_requests = 0;
};

// Takes at most one item from each input stream, and never blocks. Returns when it next has work
// without new input: `now`, or kNever.
Nanos step(Dispatch& state, Nanos now, DispatchPorts& ports);

}  // namespace dispatch
}  // namespace omniflash
