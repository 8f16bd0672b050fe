#include "host/block/array/stripes.hpp"

#include <fmt/core.h>

#include <cerrno>

#include "driver/device.hpp"
#include "host/block/array/band_read.hpp"

namespace omniflash::array {
namespace {

using Bytes = std::vector<std::byte>;

// Bounds what one slot's trim costs to do again.
constexpr std::uint64_t kStripesPerTrim = 4096;
// The grain at which a rebuild tells data from holes.
constexpr std::size_t kHoleBytes = std::size_t{16} * kPageBytes;

// A region stays marked as unflushed until it has been quiet so long, since marking costs a flush.
constexpr Nanos kQuietNs = 5'000'000'000;
constexpr std::uint64_t kMendPages = 256;

struct Held : Claim {
  Held(RangeLock& lock, Pages pages, LockMode mode) : Claim(lock) {
    const std::lock_guard guard(lock.mutex());
    acquire(pages, mode);
  }
};

void xor_page(std::byte* __restrict sum, const std::byte* __restrict page) {
  for (std::size_t i = 0; i < kPageBytes; ++i) sum[i] ^= page[i];
}

void xor_into(std::span<std::byte> sum, std::span<const std::byte> pages) {
  for (std::size_t at = 0; at < sum.size(); at += kPageBytes) xor_page(&sum[at], &pages[at]);
}

// Zeros are trimmed, so that a hole in the array is one in its drives too.
void write_or_trim(block::BlockDevice& drive, std::uint64_t offset,
                   std::span<const std::byte> data) {
  all_zeros(data) ? drive.trim(offset, data.size()) : drive.write(offset, data);
}

void write_sparsely(block::BlockDevice& drive, std::uint64_t offset,
                    std::span<const std::byte> data) {
  const auto is_hole = [&](std::size_t at) {
    return all_zeros(data.subspan(at, std::min(kHoleBytes, data.size() - at)));
  };
  for (std::size_t start = 0, end = 0; start < data.size(); start = end) {
    const bool hole = is_hole(start);
    do {
      end = std::min(end + kHoleBytes, data.size());
    } while (end < data.size() && is_hole(end) == hole);
    write_or_trim(drive, offset + start, data.subspan(start, end - start));
  }
}

}  // namespace

// The same pages of some drives.
struct Stripes::Rows {
  explicit Rows(Pages pages)
      : offset(pages.first * kPageBytes), bytes(pages.count() * kPageBytes) {}

  std::span<std::byte> of(unsigned drive) {
    if (places[drive] == nullptr) {
      scratch[drive] = std::make_unique_for_overwrite<std::byte[]>(bytes);
      places[drive] = scratch[drive].get();
    }
    return {places[drive], bytes};
  }

  void add_to(std::span<std::byte> sum, DriveSet drives) {
    for (; drives != 0; drives &= drives - 1) xor_into(sum, of(std::countr_zero(drives)));
  }

  std::uint64_t offset;
  std::size_t bytes;
  std::array<std::byte*, kMaxDrives> places{};
  std::array<std::unique_ptr<std::byte[]>, kMaxDrives> scratch;
};

Stripes::Stripes(Clock& clock, WorkerPool& workers, Roster& roster, GcTurns& turns,
                 const Options& options)
    : clock_(clock),
      workers_(workers),
      roster_(roster),
      turns_(turns),
      options_(options),
      rows_(clock),
      slots_(clock),
      barriers_(clock, roster) {
  const Superblock superblock = roster.status().superblock;
  layout_ = superblock.layout();
  log_slots_ = superblock.log_slots;
  slot_pages_ = superblock.slot_pages();
  changes_.resize(slot_count());
}

std::uint64_t Stripes::slot_offset(std::uint64_t stripe) const {
  return (1 + stripe / layout_.drives % log_slots_ * slot_pages_) * kPageBytes;
}

Pages Stripes::pages_of(const Band& band) const {
  return {layout_.drive_page(band), layout_.drive_page(band) + band.rows};
}

Pages Stripes::pages_of(std::uint64_t first_stripe, std::uint64_t end_stripe) const {
  return {layout_.drive_page(first_stripe), layout_.drive_page(end_stripe)};
}

// A drive that fails a read stays in the array if it takes the rebuilt pages back.
void Stripes::fetch(const View& view, std::uint64_t stripe, DriveSet wanted, Rows& rows) {
  BandRead plan(layout_.drives, wanted, view.absent(stripe),
                {options_.fast_fail, options_.shortest_wait});
  const auto mutex = clock_.make_mutex();
  DriveSet unreadable = 0;
  bool timed_out = false;
  std::string cause;
  const std::function<void(BandRead::Sends)> send = [&](BandRead::Sends sends) {
    for_each_drive(workers_, sends.fast | sends.patient, [&](unsigned drive) {
      std::unique_lock lock(*mutex, std::defer_lock);
      try {
        const Deadline deadline = has(sends.fast, drive) ? kFastFail : Deadline{};
        const auto wait_ns = view.drives[drive]->try_read(rows.offset, rows.of(drive), deadline);
        lock.lock();
        wait_ns ? plan.busy(drive, *wait_ns) : plan.succeeded(drive);
      } catch (const Error& error) {
        lock.lock();
        plan.failed(drive);
        unreadable |= only(drive);
        cause = fmt::format("member {}: {}", drive, error.what());
        const auto* failure = dynamic_cast<const DeviceError*>(&error);
        timed_out = failure != nullptr && failure->timed_out();
      }
      const BandRead::Sends more = plan.take_sends();
      lock.unlock();
      send(more);
    });
  };
  send(plan.take_sends());

  if (wanted != 0) ++bands_read_;
  if (plan.refusals() > 1) ++twice_busy_reads_;
  if (plan.refusals() != 0) turns_.note_refusals(plan.refusals());
  if (plan.lost()) {
    throw block::RequestError(
        fmt::format("stripe {} cannot be read from enough members; {}", stripe, cause), EIO);
  }
  const std::optional<unsigned> rebuilt = plan.to_rebuild();
  if (!rebuilt) return;
  const std::span<std::byte> result = rows.of(*rebuilt);
  std::ranges::fill(result, std::byte{0});
  rows.add_to(result, all_of(layout_.drives) & ~only(*rebuilt));
  ++(has(view.absent(stripe) | unreadable, *rebuilt) ? degraded_reads_ : busy_reads_);
  if (!has(unreadable, *rebuilt)) return;
  roster_.change(view, only(*rebuilt), [&](unsigned, block::BlockDevice& drive) {
    if (timed_out) throw Error("it did not answer a read");
    drive.write(rows.offset, result);
    ++repaired_reads_;
  });
}

void Stripes::read(const Band& band, std::span<std::byte> target) {
  const Held held(rows_, pages_of(band), LockMode::kShared);
  Rows rows(pages_of(band));
  for (unsigned i = 0; i < band.columns; ++i) {
    rows.places[layout_.data_drive(band.stripe, band.first_column + i)] =
        &target[std::size_t{i} * layout_.chunk_pages * kPageBytes];
  }
  fetch(*roster_.view(), band.stripe, layout_.data_drives(band), rows);
}

void Stripes::write(const Band& band, std::span<const std::byte> source) {
  const Held held(rows_, pages_of(band), LockMode::kExclusive);
  write_claimed(band, source);
}

void Stripes::patch(const Band& band, std::size_t offset, std::span<const std::byte> source) {
  const Held held(rows_, pages_of(band), LockMode::kExclusive);
  Rows rows(pages_of(band));
  fetch(*roster_.view(), band.stripe, layout_.data_drives(band), rows);
  const auto page = rows.of(layout_.data_drive(band.stripe, band.first_column));
  std::ranges::copy(source, &page[offset]);
  write_claimed(band, page);
}

void Stripes::write_claimed(const Band& band, std::span<const std::byte> source) {
  const auto view = roster_.view_to_change(band.stripe, band.stripe + 1);
  const LogHeader header{.stripe = band.stripe,
                         .first_row = band.first_row,
                         .rows = band.rows,
                         .first_column = band.first_column,
                         .columns = band.columns};
  Bytes record(header.record_pages() * kPageBytes);
  Rows old(pages_of(band));
  const auto parity = std::span(record).last(old.bytes);
  for (unsigned i = 0; i < band.columns && !source.empty(); ++i) {
    const auto column =
        source.subspan(std::size_t{i} * layout_.chunk_pages * kPageBytes, old.bytes);
    std::ranges::copy(column, &record[kPageBytes + i * old.bytes]);
    xor_into(parity, column);
  }
  if (has(view->present, layout_.parity_drive(band.stripe))) {
    const DriveSet needed = layout_.reads_before_write(band, view->absent(band.stripe));
    fetch(*view, band.stripe, needed, old);
    old.add_to(parity, needed);
  }
  const std::uint64_t slot = band.stripe % slot_count();
  const Held held(slots_, {slot, slot + 1}, LockMode::kExclusive);
  const DriveSet parity_drive = only(layout_.parity_drive(band.stripe));
  if ((view->present & parity_drive) != 0) barrier(changes_[slot]);
  log(*roster_.view(), header, record);
  barrier(barriers_.so_far(parity_drive));
  store(*roster_.view(), band, record);
  changes_[slot] = barriers_.so_far(parity_drive | layout_.data_drives(band));
  roster_.note_changed();
}

void Stripes::barrier(Barriers::Writes writes) {
  if (options_.barriers || !roster_.view()->whole()) barriers_.make_durable(writes);
}

// `view` must be taken after the slot: a stopped array may need the record that is in it.
void Stripes::log(const View& view, const LogHeader& header, std::span<std::byte> record) {
  seal(header, record);
  roster_.change(view, only(layout_.parity_drive(header.stripe)),
                 [&](unsigned, block::BlockDevice& drive) {
                   drive.write(slot_offset(header.stripe), record);
                 });
}

void Stripes::store(const View& view, const Band& band, std::span<const std::byte> record) {
  const std::size_t bytes = std::size_t{band.rows} * kPageBytes;
  const unsigned parity = layout_.parity_drive(band.stripe);
  const unsigned first = layout_.data_drive(band.stripe, band.first_column);
  roster_.change(view, layout_.data_drives(band) | only(parity),
                 [&](unsigned position, block::BlockDevice& drive) {
                   const unsigned index =
                       position == parity ? band.columns
                                          : (position + layout_.drives - first) % layout_.drives;
                   write_or_trim(drive, layout_.drive_page(band) * kPageBytes,
                                 record.subspan(kPageBytes + index * bytes, bytes));
                 });
}

void Stripes::trim(std::uint64_t first_stripe, std::uint64_t end_stripe) {
  for (std::uint64_t first = first_stripe; first < end_stripe; first += kStripesPerTrim) {
    const std::uint64_t end = std::min(end_stripe, first + kStripesPerTrim);
    const std::uint64_t records = std::min(end - first, slot_count());
    Pages slots{first % slot_count(), first % slot_count() + records};
    if (slots.end > slot_count()) slots = {0, slot_count()};
    const Held held_rows(rows_, pages_of(first, end), LockMode::kExclusive);
    const Held held_slots(slots_, slots, LockMode::kExclusive);
    roster_.view_to_change(first, end);
    workers_.for_each(records, [&](std::size_t i) {
      Page record;
      barrier(changes_[(first + i) % slot_count()]);
      log(*roster_.view(), {.kind = LogHeader::Kind::kTrim, .stripe = first + i, .end_stripe = end},
          record);
    });
    barrier(barriers_.so_far(all_of(layout_.drives)));
    discard(*roster_.view(), first, end);
    const Barriers::Writes discarded = barriers_.so_far(all_of(layout_.drives));
    for (std::uint64_t i = 0; i < records; ++i) changes_[(first + i) % slot_count()] = discarded;
    roster_.note_changed();
  }
}

void Stripes::discard(const View& view, std::uint64_t first_stripe, std::uint64_t end_stripe) {
  const Pages pages = pages_of(first_stripe, end_stripe);
  roster_.change(view, view.present, [&](unsigned, block::BlockDevice& drive) {
    drive.trim(pages.first * kPageBytes, pages.count() * kPageBytes);
  });
}

void Stripes::flush() {
  RegionSet quiet = 0;
  if (!options_.barriers && clock_.now() >= next_sweep_) {
    next_sweep_ = clock_.now() + kQuietNs;
    exclusively([&] { quiet = roster_.take_quiet_regions(); });
  }
  const Held held(rows_, {0, 1}, LockMode::kShared);
  const Barriers::Writes writes = barriers_.so_far(all_of(layout_.drives));
  roster_.flush(quiet);
  barriers_.note_durable(writes);
}

void Stripes::recover() {
  const Superblock found = roster_.status().superblock;
  const DriveSet lost = roster_.view_to_change()->missing & found.members;
  if (lost != 0 && found.unflushed != 0) {
    options_.warn(fmt::format(
        "the array ran with --barriers off and was not closed, and member {} has gone too; if the "
        "host crashed, rows that were written after the last flush may be wrong",
        std::countr_zero(lost)));
  }
  workers_.for_each(slot_count(), [&](std::size_t slot) { redo_slot(slot); });
  const std::uint64_t step = std::max<std::uint64_t>(kMendPages / layout_.chunk_pages, 1);
  const std::uint64_t size = found.stripes_per_region();
  for (RegionSet rest = found.unflushed; rest != 0; rest &= rest - 1) {
    const std::uint64_t start = std::countr_zero(rest) * size;
    const std::uint64_t end = std::min(start + size, layout_.stripes);
    for (std::uint64_t first = start; first < end; first += step) {
      mend_parity(first, std::min(first + step, end));
    }
    options_.mend_progress(1 - (std::popcount(rest) - 1.0) / std::popcount(found.unflushed));
  }
  roster_.flush(~RegionSet{0});
}

// A stripe with two bad pages must not keep the array from opening.
void Stripes::mend_parity(std::uint64_t first_stripe, std::uint64_t end_stripe) {
  if (!roster_.view()->whole()) return;
  try {
    check(first_stripe, end_stripe - first_stripe, true);
  } catch (const Error&) {
    if (end_stripe - first_stripe == 1) return;
    for (auto stripe = first_stripe; stripe < end_stripe; ++stripe) mend_parity(stripe, stripe + 1);
  }
}

// A record that is torn was still being logged, so its change had not begun. It is erased, or the
// next torn record in its slot could bring just the pages that it lacks, such as zeros.
void Stripes::redo_slot(std::uint64_t slot) {
  std::optional<LogHeader> header;
  Bytes record(kPageBytes);
  roster_.change(*roster_.view(), only(layout_.parity_drive(slot)),
                 [&](unsigned, block::BlockDevice& drive) {
                   drive.read(slot_offset(slot), record);
                   const auto found = decode_log_header(record, layout_);
                   if (!found) return;
                   record.resize(found->record_pages() * kPageBytes);
                   drive.read(slot_offset(slot), record);
                   if (!is_whole(record)) return drive.trim(slot_offset(slot), kPageBytes);
                   header = found;
                 });
  if (!header) return;
  if (header->kind == LogHeader::Kind::kWrite)
    return store(*roster_.view(), header->band(), record);
  for (auto stripe = header->stripe; stripe < header->end_stripe; stripe += slot_count()) {
    discard(*roster_.view(), stripe, stripe + 1);
  }
}

// The member may be replaced until the rows are claimed, so its progress is looked up twice.
void Stripes::rebuild(std::uint64_t count, bool save) {
  const std::uint64_t first = roster_.view()->rebuilt_stripes;
  const std::uint64_t end = std::min(first + count, layout_.stripes);
  const Held held(rows_, pages_of(first, end), LockMode::kShared);
  const auto view = roster_.view();
  if (view->rebuilding == 0 || view->rebuilt_stripes != first) return;
  const DriveSet others = view->present & ~view->rebuilding;
  Rows rows(pages_of(first, end));
  fetch(*view, first, others, rows);
  Bytes result(rows.bytes);
  rows.add_to(result, others);
  roster_.change(*view, view->rebuilding, [&](unsigned, block::BlockDevice& drive) {
    write_sparsely(drive, rows.offset, result);
  });
  roster_.note_rebuilt(*view, end, save);
}

std::uint64_t Stripes::check(std::uint64_t first_stripe, std::uint64_t count, bool repair) {
  const Pages pages = pages_of(first_stripe, first_stripe + count);
  const Held held(rows_, pages, LockMode::kExclusive);
  return check_rows(pages, repair);
}

// Every drive is read itself, since a page that is rebuilt always agrees with the parity.
std::uint64_t Stripes::check_rows(Pages pages, bool repair) {
  const auto view = roster_.view();
  Rows rows(pages);
  std::atomic<DriveSet> unreadable = 0;
  for_each_drive(workers_, view->present, [&](unsigned drive) {
    try {
      view->drives[drive]->read(rows.offset, rows.of(drive));
    } catch (const Error& error) {
      const auto* failure = dynamic_cast<const DeviceError*>(&error);
      if (failure != nullptr && failure->timed_out()) throw;
      unreadable |= only(drive);
    }
  });
  std::uint64_t wrong = 0;
  for (std::uint64_t row = 0; row < pages.count(); ++row) {
    const std::uint64_t page = pages.first + row;
    if (unreadable != 0 && pages.count() > 1) {
      wrong += check_rows({page, page + 1}, repair);
      continue;
    }
    const std::uint64_t stripe = (page - layout_.first_page) / layout_.chunk_pages;
    const DriveSet suspect =
        unreadable != 0 ? unreadable.load() : only(layout_.parity_drive(stripe));
    const auto page_of = [&](unsigned drive) {
      return rows.of(drive).subspan(row * kPageBytes, kPageBytes);
    };
    Page right{};
    for (unsigned drive = 0; drive < layout_.drives; ++drive) {
      if (has(view->present & ~suspect, drive)) xor_into(right, page_of(drive));
    }
    if (unreadable == 0 && std::ranges::equal(right, page_of(std::countr_zero(suspect)))) continue;
    ++wrong;
    if (repair) repair_page(stripe, suspect, page, right);
  }
  return wrong;
}

// The slot is erased first, or a recovery could put the old parity back.
void Stripes::repair_page(std::uint64_t stripe, DriveSet drives, std::uint64_t page,
                          std::span<const std::byte> right) {
  const auto view = roster_.view_to_change();
  if (!std::has_single_bit(drives | view->absent(stripe))) {
    throw Error(fmt::format("stripe {} cannot be read from enough members", stripe));
  }
  const std::uint64_t slot = stripe % slot_count();
  const Held held(slots_, {slot, slot + 1}, LockMode::kExclusive);
  barrier(changes_[slot]);
  roster_.change(
      *view, only(layout_.parity_drive(stripe)),
      [&](unsigned, block::BlockDevice& drive) { drive.trim(slot_offset(stripe), kPageBytes); });
  roster_.change(*view, drives, [&](unsigned, block::BlockDevice& drive) {
    drive.write(page * kPageBytes, right);
  });
}

void Stripes::exclusively(const std::function<void()>& work) {
  const Held held(rows_, {0, kEndOfPages}, LockMode::kExclusive);
  work();
}

}  // namespace omniflash::array
