// A drive's image file: a header with its profile, then the capacitor-backed RAM, the spare records
// and the pages. The file is sparse. docs/reference/image.md has the format.
#pragma once

#include <cstdint>
#include <filesystem>

#include "sim/profile/profile.hpp"

namespace omniflash::sim {

class Image {
 public:
  static constexpr std::uint64_t kHeaderBytes = 65536;

  // Makes the image of a new drive. It appears whole or not at all, and replaces a file only with
  // `force`. `raw` marks a block device, as opposed to a file store.
  static void create(const std::filesystem::path& path, const Profile& profile, bool raw,
                     bool force);

  // Takes the image for this process. Throws InputError, and leaves the file untouched, if it is
  // foreign, damaged, truncated or newer, and Error if another process has it.
  explicit Image(const std::filesystem::path& path);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image();

  const std::filesystem::path& path() const { return path_; }
  const Profile& profile() const { return profile_; }
  bool raw() const { return raw_; }
  int descriptor() const { return descriptor_; }

  // Gives a range disk space, so that a full disk is an Error here and not a signal at a store.
  void allocate(std::uint64_t offset, std::uint64_t bytes) const;
  // Waits until the host's disk has every store so far.
  void sync() const;

 private:
  void read_header();

  std::filesystem::path path_;
  int descriptor_;
  Profile profile_;
  bool raw_ = false;
};

}  // namespace omniflash::sim
