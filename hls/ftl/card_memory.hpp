// What the FTL asks of its memory port, and the order that its durable records need.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// What waits for a response. The comments say what the tag's number is.
enum class MemoryFor : std::uint8_t {
  // Reads.
  kMap,         // an OpenStripe times four, plus which of its lines
  kStamps,      // the same
  kLiveLine,    // the line
  kJudge,       // the line of live bits
  kOwners,      // the collecting plane
  kCopied,      // the collecting plane
  kMemberCrcs,  // the task times four, plus which line of parity's spare
  kSeek,
  kScrub,  // the word
  kRun,    // the line in recovery's reader
  kPlace,  // the plane that is being scanned
  kRival,  // the claim's task
  // Confirmations.
  kReply,        // the request
  kSpares,       // the flush's task
  kClaim,        // the plane
  kCheckedCopy,  // the plane times two, plus the register
  kContents,
  kCheckpoint,  // the plane whose checkpoint page is to be programmed
  kSlots,
  kRecovered,
};

// Each fence is named for what must land before what.
enum class Fence : std::uint8_t {
  kProgramsBeforeStamping,  // and the last change's stamps, before its record is replaced
  kStampingBeforeStamps,    // and before the slots are freed
  kNewSlotBeforeOld,
  kOpenedBeforeClaimed,
  kCopiesBeforeErase,
  kErasedBeforeFree,
  kCount,
};

inline std::uint32_t tag_for(MemoryFor purpose, std::uint32_t number) {
  return MemoryTag<MemoryFor>{purpose, number}.pack();
}

inline void ask(Ftl& ftl, CardAddress address, MemoryFor purpose, std::uint32_t number = 0) {
  ftl.memory.read(address, tag_for(purpose, number));
}

inline void fence(Ftl& ftl, Fence reason) { ftl.memory.fence(raw(reason)); }

// Is answered once all that has been written so far has landed. Freed slots ride along.
inline void confirm(Ftl& ftl, MemoryFor purpose, std::uint32_t number = 0) {
  ftl.memory.confirm(tag_for(purpose, number));
  ++ftl.confirmations_asked;
  FreeSlots& slots = ftl.free_slots;
  if (!slots.cooling.empty() || slots.freed.empty()) return;
  slots.cooling = slots.freed;
  slots.freed = {};
  slots.cooled_by = ftl.confirmations_asked;
}

// A record can land before the header does, so recovery goes by the highest sequence that it meets.
inline std::uint64_t next_sequence(Ftl& ftl) {
  ftl.traffic_changed = true;
  return ++ftl.sequence;
}

// For the counts of pages written and programmed, which share a line with the sequence.
inline Lifetime& traffic(Ftl& ftl) {
  ftl.traffic_changed = true;
  return ftl.lifetime;
}

// For the other counts.
inline Lifetime& faults(Ftl& ftl) {
  ftl.faults_changed = true;
  return ftl.lifetime;
}

// Writes the lines of the header that this step has changed.
void store_header(Ftl& ftl);
// Takes the header from the start of recovery's reader.
void load_header(Ftl& ftl);
void store_counters(Ftl& ftl, CardAddress address);

// The first line of a spare record.
inline void store_spare(Ftl& ftl, CardAddress address, PageKind kind, std::uint32_t crc,
                        std::uint64_t sequence, std::uint32_t logical, Members members = 0) {
  ftl.memory.write_line(
      address, {{raw(kind), crc, low_word(sequence), high_word(sequence), logical, members}});
}

}  // namespace ftl
}  // namespace omniflash
