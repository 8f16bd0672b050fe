// Random 1 KiB reads of one file: from the host cache, and by pread from the kernel's page cache.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "driver/base/wall_clock.hpp"
#include "host/files/disk_file.hpp"
#include "host/runtime/cache/file_system.hpp"

namespace omniflash {

class CachedReadRace {
 public:
  static constexpr std::size_t kReadBytes = 1024;

  // Loads the whole file into both caches.
  CachedReadRace(const std::string& path, std::size_t reads);

  // Both do the same reads, and return the same sum of a word from each.
  std::uint64_t run_ours() const;
  std::uint64_t run_pread() const;

 private:
  template <typename Read>
  std::uint64_t run(const Read& read) const;

  WallClock clock_;
  FileDescriptor descriptor_;
  FileSystem files_;
  File file_;
  std::vector<std::uint64_t> offsets_;
};

}  // namespace omniflash
