#include "hls/ftl/map.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t open_bucket(StripeId stripe) {
  return raw(stripe) * 0x9E3779B1U / (~0U / kOpenBuckets + 1);
}

// Returns the OpenStripe, or kNone. `link` is the bucket's.
std::uint32_t find_open(const Ftl& ftl, std::uint32_t link, StripeId stripe) {
  if (link == 0) return kNone;
  for (const Turn turn : upto<kMaxTasks>()) {
    const OpenStripe& open = ftl.open_stripes[link - 1];
    if (open.stripe == stripe) break;
    link = open.next_in_bucket;
    if (link == 0) break;
  }
  return link - 1;
}

void unlink_open(Ftl& ftl, std::uint32_t number, const OpenStripe& open) {
  std::uint16_t& bucket = ftl.open_buckets.edit(open_bucket(open.stripe));
  if (bucket == number + 1) {
    bucket = static_cast<std::uint16_t>(open.next_in_bucket);
    return;
  }
  std::uint32_t link = bucket;
  for (const Turn turn : upto<kMaxTasks>()) {
    OpenStripe& other = ftl.open_stripes.edit(link - 1);
    link = other.next_in_bucket;
    if (link != number + 1) continue;
    other.next_in_bucket = open.next_in_bucket;
    return;
  }
}

std::uint32_t ask_for_entries(Ftl& ftl, std::uint32_t number, StripeId stripe, std::uint32_t line) {
  const CardAddress offset = EntryLines(ftl, stripe).offset + CardAddress{line} * kLineBytes;
  ask(ftl, ftl.at.map + offset, MemoryFor::kMap, number * 4 + line);
  if (!ftl.config.check_spares) return 1;
  ask(ftl, ftl.at.stamps + offset, MemoryFor::kStamps, number * 4 + line);
  return 2;
}

// What GC has stored since the line was asked for is newer than the line.
void merge_map_line(Ftl& ftl, std::uint32_t index, const Line& arrived, WordSet moved) {
  if (moved == 0) {
    ftl.map_lines.replace(index) = arrived;
    return;
  }
  Line& held = ftl.map_lines.edit(index);
  for (unsigned i = 0; i < kLineWords; ++i) {
#pragma HLS UNROLL
    if ((moved & bit(i)) == 0) held.word[i] = arrived.word[i];
  }
}

}  // namespace

void open_stripe(Ftl& ftl, std::uint32_t id, Task& task) {
  const StripeId stripe = task.place.stripe;
  std::uint16_t& bucket = ftl.open_buckets.edit(open_bucket(stripe));
  task.open = find_open(ftl, bucket, stripe);
  if (task.open != kNone) {
    OpenStripe& open = ftl.open_stripes.edit(task.open);
    ++open.users;
    if (open.awaited == 0) return ftl.opened.push(ftl.task_links, id);
    return open.waiters.push(ftl.task_links, id);
  }
  task.open = ftl.free_open.take(ftl.open_links);
  OpenStripe& open = ftl.open_stripes.replace(task.open);
  open = {stripe, bucket, 1, 0, 0, kNone, 0, 0, 0, {id, id, 1}};
  bucket = static_cast<std::uint16_t>(task.open + 1);
  for (const auto line : upto<EntryLines::kMost>(EntryLines(ftl, stripe).count)) {
    open.awaited += ask_for_entries(ftl, task.open, stripe, line);
  }
}

void close_stripe(Ftl& ftl, const Task& task) {
  OpenStripe& open = ftl.open_stripes.edit(task.open);
  if (--open.users != 0) return;
  unlink_open(ftl, task.open, open);
  ftl.free_open.give_back(ftl.open_links, task.open);
}

void take_entries(Ftl& ftl, const MemoryTag<MemoryFor>& tag, const MemoryResponse& response) {
  const std::uint32_t line = tag.number % 4;
  const std::uint32_t index = tag.number / 4 * ftl.stripe_lines + line;
  OpenStripe& open = ftl.open_stripes.edit(tag.number / 4);
  const EntryLines lines(ftl, open.stripe);
  const Members all = first_members(ftl.striping.width);
  const Members present = lines.members_of(nonzero_words(response.data), line) & all;
  if (response.failed) {
    // The pages count as lost, so that none of them passes for zeros.
    open.stamped = all;
    if (tag.purpose == MemoryFor::kMap) ftl.map_lines.replace(index) = {};
  } else if (tag.purpose == MemoryFor::kMap) {
    open.placed |= present;
    merge_map_line(ftl, index, response.data, lines.words_of(open.moved, line));
  } else {
    open.stamped |= present;
    ftl.stamp_lines.replace(index) = response.data;
  }
  if (--open.awaited == 0) ftl.opened.append(ftl.task_links, open.waiters);
}

void remap(Ftl& ftl, std::uint32_t id, const Task& task, OpenStripe& open, Members replaced,
           Members holding) {
  const EntryLines lines(ftl, open.stripe);
  const Members changed = (replaced & open.placed) | holding;
  for (const auto number : upto<EntryLines::kMost>(lines.count)) {
    const WordSet words = lines.words_of(changed, number);
    if (words == 0) continue;
    Line& line = ftl.map_lines.edit(task.open * ftl.stripe_lines + number);
    for (const auto word : each(words)) {
      const std::uint32_t position = number * kLineWords + word - lines.first_word;
      if (line.word[word] != 0) {
        Plane& plane = ftl.edit_plane(ftl.striping.plane_of(task.place, position));
        invalidate(ftl, plane, PhysicalPage(line.word[word] - 1));
      }
      const bool holds = (holding & bit(position)) != 0;
      line.word[word] = holds ? raw(page_op(ftl, op_of(id, position)).programmed) + 1 : 0;
    }
    ftl.memory.write_line(ftl.at.map + lines.offset + CardAddress{number} * kLineBytes, line,
                          words);
  }
  open.placed = (open.placed & ~replaced) | holding;
  ++open.version;
}

void follow_move(Ftl& ftl, MemberId member, PhysicalPage source, PhysicalPage target) {
  const Division where = ftl.striping.by_width.split(raw(member));
  const auto stripe = StripeId(where.quotient);
  const std::uint32_t number = find_open(ftl, ftl.open_buckets[open_bucket(stripe)], stripe);
  if (number != kNone) {
    OpenStripe& open = ftl.open_stripes.edit(number);
    const std::uint32_t at = EntryLines(ftl, stripe).first_word + where.remainder;
    Line& line = ftl.map_lines.edit(number * ftl.stripe_lines + at / kLineWords);
    if (open.flush != kNone && line.word[at % kLineWords] != raw(source) + 1) {
      edit_page_op(ftl, op_of(open.flush, where.remainder)).programmed = target;
      return;
    }
    line.word[at % kLineWords] = raw(target) + 1;
    open.moved |= bit(where.remainder);
  }
  ftl.memory.write_word(ftl.at.map + CardAddress{raw(member)} * 4, raw(target) + 1);
}

}  // namespace ftl
}  // namespace omniflash
