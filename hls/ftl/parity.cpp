#include "hls/ftl/parity.hpp"

#include <cstddef>

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/eviction.hpp"
#include "hls/ftl/flush.hpp"
#include "hls/ftl/jobs.hpp"
#include "hls/ftl/map.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kFirstCrcWord = offsetof(Spare, member_crc) / 4;
static_assert(kFirstCrcWord == kLineWords + 1, "the list fills the spare's other two lines");

// Which of the list's words lie in line 1 or 2 of the spare, and back again.
constexpr WordSet crc_words(Members members, std::uint32_t line) {
  return low_word(std::uint64_t{members} << kFirstCrcWord >> (line * kLineWords)) & kWholeLine;
}
constexpr std::uint32_t crc_position(std::uint32_t line, std::uint32_t word) {
  return line * kLineWords + word - kFirstCrcWord;
}

CardAddress parity_spare_line(const Ftl& ftl, std::uint32_t id, std::uint32_t line) {
  return spare_address(ftl, op_of(id, ftl.striping.data)) + CardAddress{line} * kLineBytes;
}

std::uint32_t cost_of(Members reads, Members collecting, Members bad) {
  constexpr std::uint32_t kWait = 2 * kMaxStripeWidth;
  return count_of(reads) + ((reads & collecting) != 0 ? kWait : 0) +
         ((reads & bad) != 0 ? 4 * kWait : 0);
}

// With bad pages on both ways the members that stay are read, since that loses only the bad ones.
Members choose_reads(const Ftl& ftl, const Task& task) {
  const Members mapped = ftl.open_stripes[task.open].mapped();
  const Members staying = mapped & ftl.striping.data_members() & ~task.replaced;
  const Members going = mapped & ~staying;
  if (staying == 0 || (going & task.bad) != 0 || (going & ftl.striping.parity_member()) == 0)
    return staying;
  const Members collecting = members_behind_gc(ftl, ftl.groups[task.place.group], task.place);
  const bool read_going = cost_of(going, collecting, 0) < cost_of(staying, collecting, task.bad);
  return read_going ? going : staying;
}

void list_member_crcs(Ftl& ftl, std::uint32_t id, const Task& task) {
  // The old parity's spare, if it was read, already has the CRCs of the members that stay.
  const bool has_old_list = (task.fetched & ftl.striping.parity_member()) != 0;
  const Members staying = has_old_list ? 0 : task.fetched;
  const Members listed = staying | (task.wanted & ftl.striping.data_members());
  for (const auto turn : upto<2>()) {
    const WordSet words = crc_words(listed, turn + 1);
    if (has_old_list && words == 0) continue;
    Line line{};
    for (const auto word : each(words)) {
      const std::uint32_t position = crc_position(turn + 1, word);
      // What was read of a lost page must never pass for it when it is regenerated.
      const std::uint32_t spoil = (staying & task.bad & bit(position)) != 0 ? ~0U : 0;
      line.word[word] = page_op(ftl, op_of(id, position)).crc ^ spoil;
    }
    ftl.memory.write_line(parity_spare_line(ftl, id, turn + 1), line,
                          has_old_list ? words : kWholeLine);
  }
}

// A wide stripe can have more old and new pages than the kernel takes at once.
void fold(Ftl& ftl, std::uint32_t id, Task& task) {
  const CardAddress target = scratch_page(ftl, op_of(id, ftl.striping.data));
  const bool is_first = task.phase == TaskPhase::kFetch;
  const bool has_start = !is_first || (task.fetched & ftl.striping.parity_member()) != 0;
  const Members old = is_first ? task.fetched & ftl.striping.data_members() : 0;
  const std::uint32_t old_pages = count_of(old) + (has_start ? 1 : 0);
  Members fresh = task.wanted & ftl.striping.data_members();
  const bool is_last = old_pages + count_of(fresh) <= kRainMaxPages;
  if (!is_last) fresh = 0;
  XorJob job(old_pages + count_of(fresh), target, is_last ? JobFor::kParity : JobFor::kTask, id);
  if (has_start) job.add(ftl, target);
  for (const auto position : each(old)) job.add(ftl, scratch_page(ftl, op_of(id, position)));
  for (const auto position : each(fresh)) {
    job.add(ftl, slot_page(ftl, page_op(ftl, op_of(id, position)).slot));
  }
  ++task.pending;
  task.phase = is_last ? TaskPhase::kParity : TaskPhase::kFoldOld;
  if (!is_last || !ftl.config.check_spares) return;
  list_member_crcs(ftl, id, task);
  describe_data(ftl, id, task);
}

}  // namespace

void advance_parity(Ftl& ftl, std::uint32_t id, Task& task) {
  const bool met_bad_page = task.phase == TaskPhase::kFetch && (task.bad & task.fetched) != 0;
  if (task.phase == TaskPhase::kPlan || met_bad_page) {
    const Members reads = choose_reads(ftl, task);
    task.phase = TaskPhase::kFetch;
    if (reads != task.fetched) fetch(ftl, id, task, reads);
  }
  if (task.pending == 0) fold(ftl, id, task);
}

void parity_made(Ftl& ftl, std::uint32_t id, Task& task, std::uint32_t crc) {
  if (!ftl.config.check_spares) return settle(ftl, id, task);
  store_spare(ftl, parity_spare_line(ftl, id, 0), PageKind::kParity, crc, task.order,
              raw(task.place.stripe), task.live);
  confirm(ftl, MemoryFor::kSpares, id);
}

void ask_for_member_crcs(Ftl& ftl, std::uint32_t id, Task& task, Members members) {
  for (const auto turn : upto<2>()) {
    if (crc_words(members, turn + 1) == 0) continue;
    ask(ftl, parity_spare_line(ftl, id, turn + 1), MemoryFor::kMemberCrcs, id * 4 + turn + 1);
    ++task.pending;
  }
}

// A read wants the CRC of the page that it rebuilds. A repair wants that of its bad page, and holds
// the others against the pages that it has read.
void take_member_crcs(Ftl& ftl, std::uint32_t number, const MemoryResponse& response) {
  const std::uint32_t id = number / 4;
  const std::uint32_t line = number % 4;
  Task& task = ftl.tasks.edit(id);
  const Members data = ftl.striping.data_members();
  const WordSet rebuilt =
      crc_words(is_for_host(ftl, id) ? task.regenerated : task.bad & data, line);
  if (rebuilt != 0) task.listed_crc = response.data.word[lowest(rebuilt)];
  for (const auto word : each(is_for_host(ftl, id) ? 0 : crc_words(task.fetched & data, line))) {
    const std::uint32_t crc = page_op(ftl, op_of(id, crc_position(line, word))).crc;
    if (response.data.word[word] != crc) ftl.repair.parity_is_wrong = true;
  }
  settle(ftl, id, task);
}

}  // namespace ftl
}  // namespace omniflash
