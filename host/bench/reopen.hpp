// The two halves of `omniflash bench reopen`, which run in different processes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

namespace omniflash {

// Writes a pattern to the first `pages` pages of a block device, then goes round again, and never
// returns. `progress` gets the number of pages that have been acknowledged.
void write_until_killed(const std::filesystem::path& image, std::uint64_t pages,
                        const std::function<void(std::uint64_t)>& progress);

struct Reopening {
  // From before the file is opened until the first read has completed.
  double wall_s = 0;
  double cpu_s = 0;
  double simulated_s = 0;
  std::uint64_t wrong_pages = 0;  // of all `pages`, which are read afterwards
};

Reopening time_reopening(const std::filesystem::path& image, std::uint64_t pages);

}  // namespace omniflash
