// The three things that live in images, each seen as numbered items that hold one version or
// another. Version 0 is an item that was never written, or has been trimmed.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "host/open/block_drive.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::test {

using Paths = std::vector<std::filesystem::path>;

enum class Kind : std::uint8_t { kFiles, kRaw, kArray, kDegradedArray };

// 4 planes of 16 blocks of 8 pages, in stripes of 3+1.
const sim::Profile& tiny_profile();
// 4 dies of the log layout, in stripes of 3+1.
const sim::Profile& tiny_log_profile();

// Runs in simulated time, so a seed replays it. Its end is a clean close.
class Subject {
 public:
  // Makes the images in `folder`, with every item at version 0.
  static Paths format(Kind kind, const std::filesystem::path& folder,
                      const sim::Profile& profile = tiny_profile());
  static std::unique_ptr<Subject> open(Kind kind, const Paths& images);
  virtual ~Subject() = default;

  virtual std::uint32_t items() const = 0;
  // How many from `item` on can be written in one request.
  virtual std::uint32_t longest_run(std::uint32_t item) const = 0;
  virtual void write(std::uint32_t item, std::uint32_t count, std::uint32_t version) = 0;
  virtual void sync() = 0;
  // Nothing if the bytes are those of no version. Throws Error if the drive does.
  virtual std::optional<std::uint32_t> read(std::uint32_t item) = 0;
  virtual BlockDrive& drive() = 0;
};

// A test with a folder of its own, in memory if the host has such a place.
class WithFolder : public testing::Test {
 protected:
  WithFolder();
  ~WithFolder() override;

  // Unpacks a file of tests/fixtures.
  std::filesystem::path fixture(const std::string& name) const;

  std::filesystem::path folder;
};

}  // namespace omniflash::test
