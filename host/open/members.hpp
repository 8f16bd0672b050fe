// Opens the drives that a user names together, as the members of an array.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/block/array/assembly.hpp"
#include "host/open/options.hpp"

namespace omniflash {

struct ServeOptions {
  // Takes one of the settings that the command line passes on. Returns false for any other key.
  bool set(std::string_view key, const std::string& value);

  std::vector<std::string> drives;  // images, or the addresses of remote drives
  // In place of those, the profile of a new drive that lasts as long as it is served.
  std::string scratch;
  std::vector<std::string> overrides;  // of that profile
  BackendOptions backend;
  // An array's member is no use to a block client, but is just what another host's array needs.
  bool allow_lone_member = false;
  // A lone drive may hold a file store, if the protocol keeps block clients from writing to it.
  bool allow_files = false;

  // For an array.
  std::vector<std::string> overwrite;  // some of `drives`, spelt the same
  std::filesystem::path control;
  std::uint64_t chunk_bytes = 0;  // zero for the array's own, or the default
  array::Windows windows = array::Windows::kStatic;
  std::uint64_t rebuild_bytes_per_s = 0;
  bool barriers = true;
};

// Opens one drive, as an array takes it.
array::Disk open_member(const std::string& name, const BackendOptions& options);

// Opens the drives and works out their array, with no write. One that is gone or unreachable is
// passed over, with a warning, if the rest are an array that can do without it.
array::Assembly open_members(const ServeOptions& serve, const array::Options& options,
                             bool may_create);

// How to run an array of these drives. Warnings go to standard error.
array::Options array_options(const ServeOptions& serve);

}  // namespace omniflash
