// Which copy of each page counts. Capacitor-backed RAM holds a stamp for every member that has
// data, made from the sequence in that copy's spare. Flash alone could not say that a copy is stale
// once the newer one's spare is damaged, nor that it has been trimmed.
//
// Timing runs keep no stamps, since their pages have no spares.
#pragma once

#include <cstddef>

#include "hls/ftl/live.hpp"
#include "hls/ftl/map.hpp"

namespace omniflash {
namespace ftl {

// The sequence modulo 2^32 - 1, plus one. So it is never zero, which stands for no data.
constexpr std::uint32_t stamp_of(std::uint64_t sequence) {
  const std::uint64_t sum = std::uint64_t{low_word(sequence)} + high_word(sequence);
  const std::uint32_t folded = low_word(sum) + high_word(sum);
  return (folded == ~0U ? 0 : folded) + 1;
}

// Whether a spare, or its header, belongs to the copy that has `stamp`. This catches a page that is
// whole, but stale or meant for somewhere else.
template <typename Header>
bool is_current(const Striping& striping, const Header& spare, StripeId stripe,
                std::uint32_t position, std::uint32_t stamp) {
  const bool is_parity = position == striping.data;
  return spare.kind == (is_parity ? PageKind::kParity : PageKind::kData) &&
         spare.logical == (is_parity ? raw(stripe) : raw(striping.page_of(stripe, position))) &&
         stamp_of(spare.sequence) == stamp;
}

// Carries out a change that the header records. Doing that twice is harmless.
inline void store_stamps(Ftl& ftl, const Task& task, OpenStripe& open, const Stamping& change) {
  const EntryLines lines(ftl, open.stripe);
  const Members members = change.members & first_members(ftl.striping.width);
  for (const auto number : upto<EntryLines::kMost>(lines.count)) {
    const WordSet words = lines.words_of(members, number);
    const WordSet holding = lines.words_of(change.holding, number);
    if (words == 0) continue;
    Line& line = ftl.stamp_lines.edit(task.open * ftl.stripe_lines + number);
    for (unsigned i = 0; i < kLineWords; ++i) {
#pragma HLS UNROLL
      if ((words & bit(i)) != 0) line.word[i] = (holding & bit(i)) != 0 ? change.stamp : 0;
    }
    const CardAddress address = ftl.at.stamps + lines.offset + CardAddress{number} * kLineBytes;
    ftl.memory.write_line(address, line, words);
  }
  open.stamped = (open.stamped & ~members) | (change.holding & members);
}

// Switches `replaced` to the copies that task `id` has programmed, or to no data if they are not
// among `holding`. Data and parity switch together whenever power fails, which closes the write
// hole. Returns false, having changed nothing, if it must wait for the stripe's live bit.
inline bool switch_copies(Ftl& ftl, std::uint32_t id, const Task& task, Members replaced,
                          Members holding) {
  OpenStripe& open = ftl.open_stripes.edit(task.open);
  const bool live = ((open.mapped() & ~replaced) | holding) != 0;
  const bool changes_bit = live != (open.mapped() != 0);
  if (changes_bit && !has_live_bit(ftl, ftl.live, open.stripe, MemoryFor::kLiveLine)) return false;
  if (ftl.config.check_spares) {
    const Stamping change{raw(open.stripe) + 1, stamp_of(task.order), replaced, holding};
    fence(ftl, Fence::kProgramsBeforeStamping);
    ftl.memory.write(ftl.at.header + offsetof(DurableHeader, stamping),
                     Words<4>{{change.stripe_plus_one, change.stamp, replaced, holding}});
    fence(ftl, Fence::kStampingBeforeStamps);
    store_stamps(ftl, task, open, change);
  }
  if (changes_bit) set_live(ftl, open.stripe, live);
  remap(ftl, id, task, open, replaced, holding);
  if (open.flush == id) open.flush = kNone;
  return true;
}

}  // namespace ftl
}  // namespace omniflash
