// Making an image, and looking into one.
#pragma once

#include <filesystem>
#include <optional>

#include "host/files/store.hpp"
#include "host/open/backend.hpp"

namespace omniflash {

class BlockDrive;

struct FormatOptions {
  bool raw = false;    // a block device, with no file store
  bool force = false;  // replace a file that exists
};

void format_image(const std::filesystem::path& path, const sim::Profile& profile,
                  const FormatOptions& format = {}, const BackendOptions& backend = {});

// Whether the drive of an image surely holds nothing. It is told without reading the flash.
bool never_written(const BlockDrive& drive);

struct StoreSummary {
  std::uint32_t format_version = 0;
  Space space;
  std::uint64_t files = 0;
  std::uint64_t directories = 0;  // besides the root
};

struct ImageSummary {
  sim::Profile profile;
  std::uint64_t capacity_bytes = 0;
  std::uint64_t free_blocks = 0;
  std::uint64_t buffered_pages = 0;
  std::uint32_t image_version = 0;
  std::optional<StoreSummary> store;  // none on a block device
};

ImageSummary summarise_image(const std::filesystem::path& path, const BackendOptions& backend = {});

}  // namespace omniflash
