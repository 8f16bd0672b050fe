// Levels wear between planes. A stripe's planes follow from its number, so a host that writes to
// few stripes wears few planes. Once one plane has had `wear_spread` more erases a block than the
// mean, a lap moves every stripe to the next group, and round by a plane.
//
// A move is a repair that puts all the stripe's data in the write buffer. Flash then holds nothing
// of the stripe, so a power cut finds it whole whichever place the record gives it. A second repair
// has it flushed to its new planes.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// In capacitor-backed RAM, and part of the image format. Zeros are a new drive.
struct LapRecord {
  std::uint32_t lap;
  std::uint32_t moved;
};

// From the start of the header: the record, and a word for each plane's erases since the last lap.
constexpr std::uint32_t kLapRecordAt = 1024;
constexpr std::uint32_t kLapErasesAt = kLapRecordAt + kLineBytes;
constexpr std::uint32_t kLapsEnd = kLapErasesAt + 4 * kMaxPlanes;
static_assert(sizeof(DurableHeader) <= kLapRecordAt && kLapsEnd <= kPageBytes,
              "recovery reads them as one page");

// A lap moves a stripe for each stripe's worth that the host writes, so an idle drive stays idle.
inline bool lap_is_due(const Ftl& ftl) {
  return ftl.laps.phase == LapPhase::kClearing ||
         (ftl.laps.phase == LapPhase::kMoving &&
          ftl.lifetime.written_pages >= ftl.laps.next_move_at);
}

inline bool is_moving_stripe(const Ftl& ftl) { return ftl.laps.held != kNone; }

// Takes the record from recovery's reader, which began at the header.
void load_laps(Ftl& ftl);
void count_erase(Ftl& ftl, PlaneId plane);
// Returns the stripe that a repair is to put in the buffer, or kNone.
std::uint32_t continue_lap(Ftl& ftl);
// It is not if a flush that had begun has taken pages back.
bool is_wholly_buffered(const Ftl& ftl, const Task& task);
// The repair alone has that stripe open. Returns false while it must wait for the live bit.
bool finish_move(Ftl& ftl, const Task& task);

}  // namespace ftl
}  // namespace omniflash
