// The page map and its stamps. Both grow with the drive, and so lie in card memory. A task opens
// its stripe, which brings that stripe's entries on chip, and parks until they have come. Every
// change goes to card memory and to the open copy alike, so an open stripe is never out of date.
#pragma once

#include "hls/ftl/card_memory.hpp"

namespace omniflash {
namespace ftl {

// Counts pages through the whole drive.
inline std::uint64_t drive_page(const Ftl& ftl, PlaneId plane, PhysicalPage page) {
  return std::uint64_t{raw(plane)} * ftl.pages_per_plane + raw(page);
}

inline CardAddress owner_address(const Ftl& ftl, PlaneId plane, PhysicalPage page) {
  return ftl.at.owners + drive_page(ftl, plane, page) * 4;
}

inline CardAddress content_address(const Ftl& ftl, PlaneId plane, PhysicalPage page) {
  return ftl.at.contents + drive_page(ftl, plane, page) * sizeof(PageContent);
}

inline PageContent content_from(const Words<4>& words) {
  return {words.pair(0), MemberId(words.word[2]), 0};
}

// From the line that holds it.
inline PageContent content_in(const Line& line, CardAddress address) {
  const std::uint32_t at = word_in_line(address);
  return content_from({{line.word[at], line.word[at + 1], line.word[at + 2]}});
}

// Where a stripe's entries lie among the lines that they touch.
struct EntryLines {
  EntryLines(const Ftl& ftl, StripeId stripe)
      : offset(CardAddress{raw(stripe)} * ftl.striping.width * 4),
        first_word(word_in_line(offset)),
        count((first_word + ftl.striping.width + kLineWords - 1) / kLineWords) {}

  WordSet words_of(Members members, std::uint32_t line) const {
    return low_word(std::uint64_t{members} << first_word >> (line * kLineWords)) & kWholeLine;
  }
  Members members_of(WordSet words, std::uint32_t line) const {
    return low_word(std::uint64_t{words} << (line * kLineWords) >> first_word);
  }

  static constexpr std::uint32_t kMost = 3;

  CardAddress offset;  // in either table
  std::uint32_t first_word;
  std::uint32_t count;
};

// The task joins `ftl.opened` once its stripe is on chip.
void open_stripe(Ftl& ftl, std::uint32_t id, Task& task);
void close_stripe(Ftl& ftl, const Task& task);
void take_entries(Ftl& ftl, const MemoryTag<MemoryFor>& tag, const MemoryResponse& response);

inline PhysicalPage look_up(const Ftl& ftl, const Task& task, std::uint32_t position) {
  const std::uint32_t at = EntryLines(ftl, task.place.stripe).first_word + position;
  const Line& line = ftl.map_lines[task.open * ftl.stripe_lines + at / kLineWords];
  return PhysicalPage(line.word[at % kLineWords] - 1);
}

inline std::uint32_t stamp_at(const Ftl& ftl, const Task& task, std::uint32_t position) {
  const std::uint32_t at = EntryLines(ftl, task.place.stripe).first_word + position;
  return ftl.stamp_lines[task.open * ftl.stripe_lines + at / kLineWords].word[at % kLineWords];
}

// Unmaps `replaced`, and maps those of them in `holding` to where task `id` has programmed them.
void remap(Ftl& ftl, std::uint32_t id, const Task& task, OpenStripe& open, Members replaced,
           Members holding);
// GC has moved a member's page, which the map names or a flush has just programmed.
void follow_move(Ftl& ftl, MemberId member, PhysicalPage source, PhysicalPage target);

// Whether parity makes up for the bad members. Only damaged RAM leaves a stripe without its parity.
inline bool can_rebuild(const Ftl& ftl, Members mapped, Members bad) {
  return count_of(bad) == 1 && (mapped & ftl.striping.parity_member()) != 0;
}

}  // namespace ftl
}  // namespace omniflash
