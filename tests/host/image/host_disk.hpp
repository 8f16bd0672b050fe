// Stands between images and the host's disk, by taking the place of the C library's calls. It
// records writes and syncs, builds what a crash could leave of them, and fails on request.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <random>
#include <vector>

namespace omniflash::test {

constexpr std::uint64_t kSectorBytes = 512;
using Sector = std::array<char, kSectorBytes>;

// A sparse file.
struct Contents {
  static Contents of(const std::filesystem::path& path);
  // Keeps the file's identity, if it exists.
  void save(const std::filesystem::path& path) const;
  bool operator==(const Contents&) const = default;

  std::uint64_t size = 0;
  std::map<std::uint64_t, Sector> sectors;  // that are not all zeros
};

struct DiskEvent {
  enum class Kind : std::uint8_t { kWrite, kPunch, kResize, kSync };

  Kind kind;
  std::size_t file;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::vector<char> bytes;
};

struct HostDisk {
  // Starts a new record, of these files. They are taken to be on the disk as they are now.
  void watch(const std::vector<std::filesystem::path>& paths);
  void stop_watching() { inodes.clear(); }

  // The files after a crash that comes once `count` events have happened. What a file's last sync
  // covered is there. After each later event, each piece of `grain` sectors that it touched reaches
  // the disk, as it is then, with the given chance.
  std::vector<Contents> after_crash(std::size_t count, double chance, std::uint64_t grain,
                                    std::mt19937_64& random) const;

  std::vector<std::uint64_t> inodes;
  std::vector<Contents> at_start;
  std::vector<DiskEvent> events;
  std::uint64_t writes_left = ~std::uint64_t{0};  // before the disk is full
  unsigned failing_syncs = 0;
};

// No sync reaches the real disk.
HostDisk& host_disk();

}  // namespace omniflash::test
