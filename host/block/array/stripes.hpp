// Reads and changes the stripes of an array, and keeps their parity right through any power cut.
//
// A change first goes whole into a slot of the log, on the drive that has its stripe's parity. If
// that drive is lost, so is the parity, and there is nothing to keep right. Each stripe has one
// slot, so a record is always the last change to its stripe: doing it again is safe at any time,
// and nothing has to clear a whole one.
//
// A crash of the host may take back what was not flushed, by a different amount on each drive. So a
// record is durable before its change begins, and the change before the next record replaces it.
// Without Options::barriers, a whole array instead works its parity out again, in the regions that
// the superblocks name.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "driver/base/range_lock.hpp"
#include "host/block/array/barriers.hpp"
#include "host/block/array/gc_turns.hpp"
#include "host/block/array/roster.hpp"

namespace omniflash::array {

class Stripes {
 public:
  Stripes(Clock& clock, WorkerPool& workers, Roster& roster, GcTurns& turns,
          const Options& options);

  const Layout& layout() const { return layout_; }
  Counts counts() const {
    return {bands_read_, twice_busy_reads_, busy_reads_, degraded_reads_, repaired_reads_};
  }

  // A buffer is in the array's order, from the band's first page: its columns are a chunk apart.
  void read(const Band& band, std::span<std::byte> target);
  // With no source, the band is trimmed.
  void write(const Band& band, std::span<const std::byte> source);
  // Changes a part of a band that is one page.
  void patch(const Band& band, std::size_t offset, std::span<const std::byte> source);
  void trim(std::uint64_t first_stripe, std::uint64_t end_stripe);
  void flush();

  // Does every logged change again, and mends the parity of unflushed regions. Nothing else may be
  // in flight.
  void recover();
  // Gives the member in rebuilding its next `count` stripes.
  void rebuild(std::uint64_t count, bool save);
  // Returns how many rows of these stripes have the wrong parity, or a page that cannot be read.
  // Every member must be whole.
  std::uint64_t check(std::uint64_t first_stripe, std::uint64_t count, bool repair);
  // Runs `work` while no request is in flight.
  void exclusively(const std::function<void()>& work);

 private:
  struct Rows;

  std::uint64_t slot_count() const { return std::uint64_t{log_slots_} * layout_.drives; }
  std::uint64_t slot_offset(std::uint64_t stripe) const;
  Pages pages_of(const Band& band) const;
  Pages pages_of(std::uint64_t first_stripe, std::uint64_t end_stripe) const;

  void fetch(const View& view, std::uint64_t stripe, DriveSet wanted, Rows& rows);
  void write_claimed(const Band& band, std::span<const std::byte> source);
  void log(const View& view, const LogHeader& header, std::span<std::byte> record);
  void store(const View& view, const Band& band, std::span<const std::byte> record);
  void discard(const View& view, std::uint64_t first_stripe, std::uint64_t end_stripe);
  void barrier(Barriers::Writes writes);
  void mend_parity(std::uint64_t first_stripe, std::uint64_t end_stripe);
  void redo_slot(std::uint64_t slot);
  std::uint64_t check_rows(Pages pages, bool repair);
  void repair_page(std::uint64_t stripe, DriveSet drives, std::uint64_t page,
                   std::span<const std::byte> right);

  Clock& clock_;
  WorkerPool& workers_;
  Roster& roster_;
  GcTurns& turns_;
  const Options& options_;
  Layout layout_;
  std::uint32_t log_slots_;
  std::uint64_t slot_pages_;
  // A page number stands for that row of every drive. Rows are claimed before slots.
  RangeLock rows_;
  RangeLock slots_;
  Barriers barriers_;
  std::vector<Barriers::Writes> changes_;  // the last of each slot, whose claim guards it
  std::atomic<Nanos> next_sweep_ = 0;
  std::atomic<std::uint64_t> bands_read_ = 0;
  std::atomic<std::uint64_t> twice_busy_reads_ = 0;
  std::atomic<std::uint64_t> busy_reads_ = 0;
  std::atomic<std::uint64_t> degraded_reads_ = 0;
  std::atomic<std::uint64_t> repaired_reads_ = 0;
};

}  // namespace omniflash::array
