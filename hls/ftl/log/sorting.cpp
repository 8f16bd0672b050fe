#include "hls/ftl/log/sorting.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

// Shorter reads are not followed, so random ones cost nothing, and displace no pass.
constexpr std::uint32_t kLeastReadPages = 16;
constexpr std::uint32_t kLeastPassPages = 256;
constexpr std::uint32_t kReadsPerWrite = 4;

// One run is sorted at a time. Another pass over it adds to what is to be done.
void want_sorted(Log& ftl, const Pass& pass) {
  Sorting& sorting = ftl.sorting;
  if (sorting.first != pass.first || sorting.since != pass.since) {
    const bool goes_on = sorting.next < sorting.end && !ftl.tenants[sorting.tenant].empties;
    if (goes_on || sorting.awaits_entries) return;
    sorting.first = sorting.next = sorting.end = pass.first;
    sorting.since = pass.since;
    sorting.tenant = owner_of(ftl, LogicalPage(pass.first));
  }
  if (pass.next > sorting.end) sorting.end = pass.next;
}

// Returns whether the read belongs to it.
bool follow(Log& ftl, Pass& pass, const FtlRequest& read) {
  if (pass.end == 0) return false;
  const std::uint64_t written = ftl.counters.written_pages;
  if (read.first_page == pass.first && pass.end - pass.first >= kLeastPassPages) {
    const bool has_changed = (written - pass.since) * kReadsPerWrite > pass.end - pass.first;
    if (has_changed) pass = {pass.first, pass.first, pass.first, written};
    pass.next = pass.first;
  }
  if (read.first_page != pass.next) return false;
  pass.next += read.pages;
  if (pass.next > pass.end) {
    pass.end = pass.next;
  } else {
    want_sorted(ftl, pass);
  }
  return true;
}

}  // namespace

void note_read(Log& ftl, const FtlRequest& read) {
  Sorting& sorting = ftl.sorting;
  if (!ftl.policy.sorts || read.pages < kLeastReadPages) return;
  for (const auto number : upto<kPasses>()) {
    if (follow(ftl, sorting.passes.edit(number), read)) return;
  }
  // A long pass stays while short ones come and go, until as much has been written as it spans.
  std::uint32_t least = 0;
  std::uint64_t least_worth = ~std::uint64_t{0};
  for (const auto number : upto<kPasses>()) {
    const Pass& pass = sorting.passes[number];
    const std::uint32_t pages = pass.end - pass.first;
    const std::uint64_t worth = ftl.counters.written_pages - pass.since < pages ? pages : 0;
    if (worth >= least_worth) continue;
    least = number;
    least_worth = worth;
  }
  const std::uint32_t end = read.first_page + read.pages;
  sorting.passes.replace(least) = {read.first_page, end, end, ftl.counters.written_pages};
}

void continue_sorting(Log& ftl) {
  Sorting& sorting = ftl.sorting;
  const std::uint32_t pages =
      fewer(sorting.end - sorting.next, kPagesSortedAtOnce - sorting.next % kPagesSortedAtOnce);
  sorting.awaits_entries = true;
  push_map_op(ftl, {MapFor::kSort, LogicalPage(sorting.next), pages});
}

void sort_pages(Log& ftl, const MapOp& op, const Line& entries) {
  Sorting& sorting = ftl.sorting;
  Tenant& tenant = ftl.tenants[sorting.tenant];
  sorting.awaits_entries = false;
  if (!has_room_to_sort(ftl, tenant)) return;
  sorting.next += op.pages;
  if (op.failed || owner_of(ftl, op.page) != tenant.number) return;
  ScatterView view{0, 0, ftl.geometry.sense_units};
  std::uint32_t found = 0;
  std::uint32_t last_sense = kNone;
  for (const auto turn : upto<kPagesSortedAtOnce>(op.pages)) {
    const Location where = location_in(entries.word[(raw(op.page) + turn) % kLineWords]);
    if (!is_on_flash(where)) continue;
    const std::uint32_t sense = ftl.geometry.by_sense.split(raw(unit_of(where))).quotient;
    view.senses += sense != last_sense ? 1 : 0;
    last_sense = sense;
    found |= bit(turn);
  }
  view.pages = count_of(found);
  if (!sorts(ftl.config.policy, view)) return;
  for (const auto turn : each(found)) {
    BufferedPage page{LogicalPage(raw(op.page) + turn)};
    page.source = unit_of(location_in(entries.word[raw(page.page) % kLineWords]));
    page.group = static_cast<std::uint8_t>(tenant.chain.last);
    page.is_sorted = true;
    const Place place = ftl.geometry.locate(page.source);
    ftl.superblocks.edit(place.superblock).readers += 2;  // the read, and let_go_of_source
    sorting.batch.push(ftl.slot_links, read_to_move(ftl, tenant, page, place));
  }
  sorting.awaited += view.pages;
  sorting.rewritten += view.pages;
}

void sorted_page_arrived(Log& ftl) {
  Sorting& sorting = ftl.sorting;
  if (--sorting.awaited != 0) return;
  ftl.filled.append(ftl.slot_links, sorting.batch);
  sorting.batch = {};
}

void let_go_of_source(Log& ftl, Unit source) {
  const std::uint32_t number = ftl.geometry.superblock_of(source);
  Superblock& superblock = ftl.superblocks.edit(number);
  --superblock.readers;
  erase_if_drained(ftl, number, superblock);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
