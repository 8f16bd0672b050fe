#include "host/bench/reopen.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "driver/base/wall_clock.hpp"
#include "host/open/backend.hpp"
#include "host/open/block_drive.hpp"

namespace omniflash {
namespace {

constexpr std::uint64_t kRunPages = 256;

std::vector<std::byte> run_at(std::uint64_t first, std::uint64_t end) {
  std::vector<std::byte> run(std::min(kRunPages, end - first) * kPageBytes);
  for (std::uint64_t i = 0; i < run.size() / kPageBytes; ++i) {
    sim::fill_pattern(&run[i * kPageBytes], first + i, 1);
  }
  return run;
}

double seconds(Nanos duration) { return static_cast<double>(duration) / 1e9; }

}  // namespace

void write_until_killed(const std::filesystem::path& image, std::uint64_t pages,
                        const std::function<void(std::uint64_t)>& progress) {
  const BlockDrive drive(image);
  Device& device = drive.device();
  for (std::uint64_t written = 0;;) {
    const std::vector<std::byte> run = run_at(written % pages, pages);
    device.write(written % pages, run);
    progress(written += run.size() / kPageBytes);
  }
}

Reopening time_reopening(const std::filesystem::path& image, std::uint64_t pages) {
  WallClock clock;
  const Nanos began = clock.now();
  const Nanos work_before = clock.work_done();
  const BlockDrive drive(image, {.clock = &clock});
  Device& device = drive.device();
  std::vector<std::byte> got(kPageBytes);
  device.read(0, got);
  Reopening result{seconds(clock.now() - began), seconds(clock.work_done() - work_before),
                   seconds(drive.backend().device().now())};
  for (std::uint64_t first = 0; first < pages; first += kRunPages) {
    const std::vector<std::byte> expected = run_at(first, pages);
    got.resize(expected.size());
    device.read(first, got);
    for (std::size_t at = 0; at < got.size(); at += kPageBytes) {
      result.wrong_pages += std::memcmp(&got[at], &expected[at], kPageBytes) != 0 ? 1 : 0;
    }
  }
  return result;
}

}  // namespace omniflash
