#include "host/open/members.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "driver/base/messages.hpp"
#include "host/nvme/address.hpp"
#include "host/nvme/initiator/association.hpp"
#include "host/open/backend.hpp"
#include "host/open/block_drive.hpp"
#include "host/open/images.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash {
namespace {

using nvme::is_remote;

void require_distinct(const std::vector<std::string>& names) {
  for (auto name = names.begin(); name != names.end(); ++name) {
    for (auto earlier = names.begin(); earlier != name; ++earlier) {
      std::error_code unknown;
      if (*name != *earlier && !std::filesystem::equivalent(*name, *earlier, unknown)) continue;
      throw InputError(
          fmt::format("{} and {} are the same drive; name each member once", *earlier, *name));
    }
  }
}

// A drive that is there and refuses us is not gone: serving without it would make it stale.
bool is_gone(const std::string& name, const Error& error) {
  if (is_remote(name)) {
    return dynamic_cast<const InputError*>(&error) == nullptr &&
           dynamic_cast<const nvme::Refusal*>(&error) == nullptr;
  }
  std::error_code unknown;
  return !std::filesystem::exists(name, unknown);
}

}  // namespace

bool ServeOptions::set(std::string_view key, const std::string& value) {
  if (key == "overwrite") {
    overwrite.push_back(value);
  } else if (key == "scratch") {
    scratch = value;
  } else if (key == "set") {
    overrides.push_back(value);
  } else if (key == "control") {
    control = value;
  } else if (key == "chunk") {
    chunk_bytes = sim::parse_size(value);
    if (chunk_bytes == 0 || chunk_bytes % kPageBytes != 0 ||
        chunk_bytes / kPageBytes > array::kMaxChunkPages) {
      throw InputError("--chunk must be a multiple of 4KiB, from 4KiB to 1MiB");
    }
  } else if (key == "gc-windows") {
    windows = array::parse_windows(value);
  } else if (key == "barriers") {
    if (value != "on" && value != "off") throw InputError("--barriers must be on or off");
    barriers = value == "on";
  } else if (key == "rebuild-rate") {
    rebuild_bytes_per_s = sim::parse_size(value);
  } else {
    return false;
  }
  return true;
}

// An image that is not run in real time does its work on the thread that waits for it, and its
// clock stands still between commands. Turns at GC would gain nothing, and threads only let
// the parts of a request share a flush.
array::Options array_options(const ServeOptions& serve) {
  array::Options options;
  const bool drives_wait = serve.backend.realtime || std::ranges::any_of(serve.drives, is_remote);
  if (serve.chunk_bytes != 0) options.chunk_pages = serve.chunk_bytes / kPageBytes;
  options.barriers = serve.barriers;
  if (!drives_wait && !serve.barriers) options.threads = 0;
  options.fast_fail = drives_wait;
  options.windows = drives_wait ? serve.windows : array::Windows::kOff;
  options.rebuild_bytes_per_s = serve.rebuild_bytes_per_s;
  options.warn = print_warning;
  return options;
}

array::Disk open_member(const std::string& name, const BackendOptions& options) {
  const auto drive = std::make_shared<BlockDrive>(name, BlockDriveOptions{options});
  const bool unwritten = !is_remote(name) && never_written(*drive);
  return {
      .name = is_remote(name) ? name : std::filesystem::absolute(name).lexically_normal().string(),
      .blocks = {drive, &drive->blocks()},
      .unwritten = unwritten};
}

array::Assembly open_members(const ServeOptions& serve, const array::Options& options,
                             bool may_create) {
  if (!serve.backend.waves.empty()) throw InputError("--waves records one drive, not an array");
  require_distinct(serve.drives);
  std::vector<array::Disk> drives;
  std::exception_ptr first_gone;
  std::string gone;
  for (const std::string& name : serve.drives) {
    try {
      drives.push_back(open_member(name, serve.backend));
      drives.back().overwrite = std::ranges::count(serve.overwrite, name) != 0;
    } catch (const Error& error) {
      if (first_gone || !is_gone(name, error)) throw;
      first_gone = std::current_exception();
      gone = error.what();
    }
  }
  const auto in_array = [](const array::Disk& drive) {
    return array::has_superblock(*drive.blocks);
  };
  if (first_gone && std::ranges::none_of(drives, in_array)) std::rethrow_exception(first_gone);
  if (first_gone) options.warn(gone);
  array::Assembly assembly = array::assemble(std::move(drives), options, may_create && !first_gone);
  const std::uint64_t chunk_bytes = std::uint64_t{assembly.superblock.chunk_pages} * kPageBytes;
  if (serve.chunk_bytes != 0 && serve.chunk_bytes != chunk_bytes) {
    throw InputError(fmt::format("the array was made with chunks of {}KiB; leave out --chunk",
                                 chunk_bytes / 1024));
  }
  return assembly;
}

}  // namespace omniflash
