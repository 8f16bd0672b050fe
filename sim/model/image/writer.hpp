// Changes an image, and never overwrites a byte that the last sync or the last record still needs.
//
// Changes to the tables go to the log. A page of the buffer goes to a free frame, and a page of
// flash to its own place, and the log names both with their checksums. A checkpoint saves the
// tables themselves, and empties the log. The order of the calls is kept: whatever stops the
// process or the host, the image opens as it was after one of them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/model/image/frames.hpp"
#include "sim/model/image/header.hpp"
#include "sim/model/image/state.hpp"

namespace omniflash::sim::image {

class Writer {
 public:
  // Makes `state` durable, mends the file, and brings it to the current version.
  Writer(File& file, State& state, Header& header);

  // Whole words, at an offset in the saved tables.
  void store_table(std::uint64_t offset, Bytes bytes);
  // The same in the RAM, or one page of its buffer.
  void store_ram(std::uint64_t offset, Bytes bytes);
  // The page must be erased.
  void program(std::uint64_t page, Bytes data, std::uint32_t data_crc, const Spare& spare);
  void erase(std::uint32_t block);

  // What has been changed so far now survives the process.
  void append() { append_record(false); }

  // About how much the file may grow in the next sync and checkpoint.
  std::uint64_t owed_bytes() const;

  // A sync is these two, with the file's in between, during which other calls may go on.
  struct Sync {
    std::uint64_t period;
    std::uint64_t sealed_period;
    std::uint64_t checkpoint;
    std::uint64_t log_bytes;
    FrameList replaced;
  };
  // Nothing if all is durable already.
  std::optional<Sync> begin_sync();
  void end_sync(Sync& sync);
  // Syncs, and waits for the seal too. No later open looks at what the drive no longer needs.
  void settle();
  // Leaves a checkpoint, an empty log, and no free frame that takes space.
  void close();

 private:
  void migrate(Header& header);
  void note(const Change& change, Bytes stored = {});
  Place save(std::uint32_t place, Bytes page);
  void move(std::uint32_t place, Bytes page);
  void append_if_large();
  void append_record(bool is_sync);
  void refresh_parity();
  void copy_log();
  void write_roots(std::uint64_t sealed_bytes);
  void checkpoint();

  File& file_;
  State& state_;
  const Layout& layout_;
  FramePool frames_;
  std::uint32_t salt_;
  std::uint32_t link_;
  std::vector<std::byte> record_;   // the next, with room for its head
  std::uint64_t copied_bytes_ = 0;  // of the log, to its second copy

  // Each sync and each checkpoint ends a period.
  std::uint64_t period_ = 1;
  std::uint64_t sealed_period_ = 0;
  std::uint64_t settled_period_ = 0;        // the last whose seal is on the disk
  std::vector<std::uint64_t> saved_in_;     // for each place
  std::vector<std::uint64_t> erased_in_;    // for each block
  std::vector<std::uint32_t> full_blocks_;  // since the last record
  FrameList free_after_record_;
  FrameList free_after_sync_;
};

}  // namespace omniflash::sim::image
