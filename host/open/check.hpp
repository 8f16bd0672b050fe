// Auditing an image: its map, its parity and its files.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/open/backend.hpp"
#include "sim/model/audit.hpp"
#include "sim/model/health.hpp"

namespace omniflash {

struct CheckOptions {
  bool repair = false;  // have the drive rewrite what parity can rebuild
  BackendOptions backend;
  std::function<void(double share)> progress;
};

struct CheckReport {
  sim::Audit audit;  // after any repair
  std::uint64_t repaired_pages = 0;
  sim::Health health;
  bool has_files = false;
  std::uint64_t files = 0;
  std::string store_error;  // why the file store cannot be opened, if it cannot
  std::vector<std::string> unreadable_files;

  bool clean() const { return audit.clean() && store_error.empty() && unreadable_files.empty(); }
};

// Throws as Backend does if the image cannot be opened at all.
CheckReport check_image(const std::filesystem::path& path, const CheckOptions& options = {});

// Needs no recovery, and changes nothing.
sim::Health read_image_health(const std::filesystem::path& path);

}  // namespace omniflash
