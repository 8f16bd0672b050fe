// The catalog, its journal and the free space, kept consistent with each other.
//
// Two rules make a cut at any moment harmless. An extent is logged only after its data is on flash,
// and a freed page is trimmed and reused only after the transaction that frees it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/files/catalog.hpp"
#include "host/files/journal.hpp"
#include "host/files/range_set.hpp"

namespace omniflash::files {

class Volume {
 public:
  // Replays the journal, and writes nothing.
  Volume(Clock& clock, Device& device);

  // Before any other call.
  void refuse_changes() { read_only_ = true; }

  // Locks the catalog. What is logged under one lock is committed together.
  std::unique_lock<Mutex> lock() { return std::unique_lock(*mutex_); }
  // The same for a change. It commits first if much is waiting, and throws if the journal failed.
  std::unique_lock<Mutex> lock_for_change();

  // With the lock held.
  const Catalog& catalog() const { return catalog_; }
  void log(const Record& record);
  // The catalog has the time at once, and flash with the next change, so a reader writes nothing.
  void note_access(FileId id, std::int64_t accessed_ns);
  // Throws ENOSPC if a snapshot would then no longer be sure to fit.
  void require_name_bytes(std::uint64_t bytes, std::string_view path) const;
  Space space() const;
  // Promised pages count as taken, though they get their place only when they are written.
  bool promise(std::uint64_t pages);
  void withdraw(std::uint64_t pages) { promised_ -= pages; }
  // Takes some of `pages` promised pages, at `goal` if that is free.
  PageRange allocate(std::optional<std::uint64_t> goal, std::uint64_t pages);
  // Takes back pages that were never logged, as promised ones.
  void give_back(PageRange range);

  // Without the lock.
  void commit();
  // Comes before the first write of data.
  void begin_use();
  // False if nothing was ever written.
  bool shut_down();

 private:
  void append(const Record& record);
  void find_free_space();
  void check_tree() const;
  void drop_leftovers();

  Device& device_;
  std::unique_ptr<Mutex> committing_;  // guards the journal, and is taken before the next
  std::unique_ptr<Mutex> mutex_;
  Journal journal_;
  Catalog catalog_;
  RangeSet free_;
  std::uint64_t promised_ = 0;
  std::uint64_t cursor_ = 0;
  std::vector<std::byte> waiting_;
  std::set<FileId> accessed_;     // since the last commit
  std::vector<PageRange> freed_;  // by the waiting records
  std::uint64_t freeing_pages_ = 0;
  bool changed_ = false;
  bool untrimmed_ = false;  // the last owner did not close it
  bool read_only_ = false;
  std::optional<std::string> failure_;  // why the journal could not be written
  std::atomic<bool> use_committed_ = false;
};

}  // namespace omniflash::files
