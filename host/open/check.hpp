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
  bool repair = false;  // rewrite what can be rebuilt, and save what is left of the rest
  BackendOptions backend;
  std::function<void(double share)> progress;
};

struct CheckReport {
  sim::Audit audit;  // after any repair
  std::uint64_t repaired_pages = 0;
  // Copies of the image's own records that fail their checksum.
  std::uint64_t damaged_records = 0;
  std::uint64_t repaired_records = 0;
  // Sentences on what a repair had to guess.
  std::vector<std::string> doubts;
  sim::Health health;
  bool has_files = false;
  std::uint64_t files = 0;
  std::string store_error;  // why the file store cannot be opened, if it cannot
  std::vector<std::string> unreadable_files;

  bool clean() const {
    return audit.clean() && damaged_records == 0 && doubts.empty() && store_error.empty() &&
           unreadable_files.empty();
  }
};

// Throws as Backend does if the image cannot be opened at all.
CheckReport check_image(const std::filesystem::path& path, const CheckOptions& options = {});

// Needs no recovery, and changes nothing.
sim::Health read_image_health(const std::filesystem::path& path);

}  // namespace omniflash
