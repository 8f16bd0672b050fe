// A file system on a RamCard, and helpers for whole files.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <optional>
#include <random>

#include "driver/base/wall_clock.hpp"
#include "host/files/stores.hpp"
#include "host/runtime/cache/file_system.hpp"
#include "sim/clock/sim_clock.hpp"
#include "tests/host/files/ram_card.hpp"

namespace omniflash::test {

using Bytes = std::vector<std::byte>;

class TemporaryDirectory {
 public:
  TemporaryDirectory() : path_(std::filesystem::temp_directory_path() / "omniflash-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

struct RigOptions {
  std::uint64_t host_pages = 64;
  std::uint64_t device_pages = 32;
  std::uint64_t capacity_pages = 8192;
  bool directory = false;
  bool wall_time = false;
  bool prefetch = true;
};

struct Rig {
  // With `flash` it opens what that holds, and otherwise formats.
  explicit Rig(const RigOptions& wanted = {}, const Flash& flash = {})
      : options(wanted),
        clock(wanted.wall_time ? std::unique_ptr<Clock>(std::make_unique<WallClock>())
                               : std::make_unique<sim::SimClock>(4)),
        card(*clock, wanted.capacity_pages, flash),
        device(card, *clock) {
    if (!wanted.wall_time) card.command_ns = 20'000;
    card.peer_to_peer = !wanted.wall_time;
    if (wanted.directory) directory.emplace();
    if (!wanted.directory && flash.empty()) format_flash_store(*clock, device);
    reopen();
  }

  void reopen() {
    if (files) files->close();
    files.reset();
    CacheOptions caches{options.host_pages * kPageBytes, options.device_pages * kPageBytes};
    if (!options.prefetch) caches.prefetch_bytes = 0;
    const auto drive_ns = [](std::uint64_t bytes) { return 20'000 + bytes / 2; };
    files.emplace(*clock, &device,
                  directory ? open_directory_store(*clock, &device, {directory->path(), drive_ns})
                            : open_flash_store(*clock, device),
                  caches);
  }

  // Lets the background threads finish.
  void settle() const { clock->sleep_until(clock->now() + 10'000'000); }

  File put(std::string_view path, const Bytes& data) {
    File file = files->open(path, OpenMode::kCreate);
    file.write(0, data);
    return file;
  }

  // A file that no cache holds.
  File put_cold(std::string_view path, const Bytes& data) {
    File file = put(path, data);
    file.move_to(Tier::kStorage, 0, data.size());
    file.fsync();
    return file;
  }

  Bytes get(std::string_view path) {
    const File file = files->open(path);
    Bytes data(file.size());
    EXPECT_EQ(file.read(0, data), data.size());
    return data;
  }

  RigOptions options;
  std::unique_ptr<Clock> clock;
  RamCard card;
  Device device;
  std::optional<TemporaryDirectory> directory;
  std::optional<FileSystem> files;
};

// Quicker than random_bytes, for tests that need megabytes.
inline Bytes pattern(std::size_t count, std::uint64_t seed) {
  Bytes bytes(count + sizeof seed);
  for (std::size_t at = 0; at < count; at += sizeof seed) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    const std::uint64_t mixed = seed ^ seed >> 32U;
    std::memcpy(&bytes[at], &mixed, sizeof mixed);
  }
  bytes.resize(count);
  return bytes;
}

// Compares without printing megabytes.
inline ::testing::AssertionResult same(std::span<const std::byte> got,
                                       std::span<const std::byte> wanted) {
  if (got.size() == wanted.size() &&
      (got.empty() || std::memcmp(got.data(), wanted.data(), got.size()) == 0)) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << got.size() << " bytes for " << wanted.size() << ", which first differ at "
         << std::ranges::mismatch(got, wanted).in1 - got.begin();
}

// The errno that `call` fails with, or zero.
template <typename Call>
int errno_of(const Call& call) {
  try {
    call();
  } catch (const FileError& error) {
    return error.code();
  }
  return 0;
}

}  // namespace omniflash::test
