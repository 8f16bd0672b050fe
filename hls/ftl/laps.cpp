#include "hls/ftl/laps.hpp"

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/repair.hpp"
#include "hls/ftl/stamps.hpp"

namespace omniflash {
namespace ftl {
namespace {

void begin_lap(Ftl& ftl) {
  ftl.laps.phase = LapPhase::kMoving;
  ftl.laps.next_move_at = ftl.lifetime.written_pages + ftl.striping.data;
}

// Should a cut leave the counts as they were, the next erase only begins another lap.
void clear_counts(Ftl& ftl) {
  Laps& laps = ftl.laps;
  ftl.memory.write_line(ftl.at.header + kLapErasesAt + CardAddress{laps.cleared_planes} * 4, {});
  for (const Turn turn : upto<kLineWords>()) laps.erases.replace(laps.cleared_planes++) = 0;
  if (laps.cleared_planes < ftl.striping.planes) return;
  laps.phase = LapPhase::kCounting;
  laps.all_erases = laps.cleared_planes = 0;
}

void pass_stripe(Ftl& ftl) {
  Striping& striping = ftl.striping;
  if (++striping.moved == striping.stripes) {
    striping.set_lap(Striping::wrapped(striping.lap + 1, striping.planes), 0);
    ftl.laps.phase = LapPhase::kClearing;
  }
  ftl.memory.write(ftl.at.header + kLapRecordAt, Words<2>{{striping.lap, striping.moved}});
}

}  // namespace

void load_laps(Ftl& ftl) {
  const Words<2> record = ftl.recovery.reader.record<2>(kLapRecordAt);
  ftl.striping.set_lap(record.word[0], record.word[1]);
  for (const auto plane : upto<kMaxPlanes>(ftl.striping.planes)) {
    const std::uint32_t erases = ftl.recovery.reader.record<1>(kLapErasesAt + plane * 4).word[0];
    ftl.laps.erases.replace(plane) = erases;
    ftl.laps.all_erases += erases;
  }
  if (ftl.striping.moved != 0) begin_lap(ftl);
}

// The stripe that is held must leave the buffer room for the host's.
void count_erase(Ftl& ftl, PlaneId plane) {
  const Config& config = ftl.config;
  Laps& laps = ftl.laps;
  if (!config.upkeep || config.wear_spread == 0 || laps.phase != LapPhase::kCounting ||
      config.buffer_pages < 2 * ftl.striping.data) {
    return;
  }
  const std::uint64_t erases = ++laps.erases.edit(raw(plane));
  ftl.memory.write_word(ftl.at.header + kLapErasesAt + CardAddress{raw(plane)} * 4,
                        low_word(erases));
  const std::uint64_t allowed = std::uint64_t{config.wear_spread} * ftl.sizes.blocks;
  if (erases * ftl.striping.planes > ++laps.all_erases + allowed) begin_lap(ftl);
}

// A try that fails is paid for too, so a stripe with a lost page cannot keep the drive busy.
std::uint32_t continue_lap(Ftl& ftl) {
  if (ftl.laps.phase == LapPhase::kClearing) {
    clear_counts(ftl);
    return kNone;
  }
  ftl.laps.next_move_at += ftl.striping.data;
  ftl.laps.held = ftl.striping.moved;
  return ftl.laps.held;
}

bool is_wholly_buffered(const Ftl& ftl, const Task& task) {
  const Members on_flash = ftl.open_stripes[task.open].mapped() & ftl.striping.data_members();
  return (on_flash & ~find_buffered(ftl, task.place.stripe).dirty) == 0;
}

// The fences of a switch put the slots before it, and it before the record. Those of the next put
// the record before any stamp of a page in the new place.
bool finish_move(Ftl& ftl, const Task& task) {
  const StripeId stripe = task.place.stripe;
  const Members mapped = ftl.open_stripes[task.open].mapped();
  if (mapped != 0 && !switch_copies(ftl, repair_task(ftl), task, ~Members{0}, 0)) return false;
  pass_stripe(ftl);
  follow_stripe(ftl, stripe);
  if (mapped != 0) request_repair(ftl, stripe);
  return true;
}

}  // namespace ftl
}  // namespace omniflash
