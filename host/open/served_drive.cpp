#include "host/open/served_drive.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "host/block/array/control.hpp"
#include "host/nvme/address.hpp"
#include "host/nvme/initiator/association.hpp"
#include "sim/model/health.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash {
namespace {

using nvme::is_remote;

void tell(const std::string& text) { std::fputs(text.c_str(), stderr); }

// Draws a bar on a terminal, and says when the work is done.
array::Progress progress_bar(const char* label, const char* done) {
  return [=, terminal = isatty(STDERR_FILENO) != 0, shown = -1](double share) mutable {
    constexpr int kWidth = 40;
    const auto percent = static_cast<int>(share * 100);
    if (share == 1) {
      tell(fmt::format("{}omniflash: {}\n", terminal ? "\33[K" : "", done));
    } else if (terminal && percent != shown) {
      const std::string filled(percent * kWidth / 100, '#');
      tell(fmt::format("\33[K{} [{:<{}}] {}%\r", label, filled, kWidth, percent));
    }
    shown = percent;
  };
}

array::Drive open_drive(const std::string& name, const BackendOptions& options) {
  const auto drive = std::make_shared<RawDrive>(name, options);
  const bool unwritten =
      !is_remote(name) && sim::read_health(drive->backend().card()).lifetime.written_pages == 0;
  return {
      .name = is_remote(name) ? name : std::filesystem::absolute(name).lexically_normal().string(),
      .blocks = {drive, &drive->blocks()},
      .unwritten = unwritten};
}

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
  } else if (key == "rebuild-rate") {
    rebuild_bytes_per_s = sim::parse_size(value);
  } else {
    return false;
  }
  return true;
}

// An image that is not run in real time does its work on the thread that waits for it, and its
// clock stands still between commands. Threads and turns at GC would gain nothing.
array::Options array_options(const ServeOptions& serve) {
  array::Options options;
  const bool drives_wait = serve.backend.realtime || std::ranges::any_of(serve.drives, is_remote);
  if (serve.chunk_bytes != 0) options.chunk_pages = serve.chunk_bytes / kPageBytes;
  if (!drives_wait) options.threads = 0;
  options.fast_fail = drives_wait;
  options.windows = drives_wait ? serve.windows : array::Windows::kOff;
  options.rebuild_bytes_per_s = serve.rebuild_bytes_per_s;
  options.warn = [](const std::string& text) { tell("omniflash: warning: " + text + "\n"); };
  return options;
}

array::Assembly open_members(const ServeOptions& serve, const array::Options& options,
                             bool may_create) {
  if (!serve.backend.waves.empty()) throw InputError("--waves records one drive, not an array");
  require_distinct(serve.drives);
  std::vector<array::Drive> drives;
  std::exception_ptr first_gone;
  std::string gone;
  for (const std::string& name : serve.drives) {
    try {
      drives.push_back(open_drive(name, serve.backend));
      drives.back().overwrite = std::ranges::count(serve.overwrite, name) != 0;
    } catch (const Error& error) {
      if (first_gone || !is_gone(name, error)) throw;
      first_gone = std::current_exception();
      gone = error.what();
    }
  }
  const auto in_array = [](const array::Drive& drive) {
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

ServedDrive::ServedDrive(const ServeOptions& options) : options_(options) {
  if (options.drives.empty()) throw InputError("name an image made by `omniflash format --raw`");
  if (options.drives.size() == 1) {
    lone_ = std::make_unique<RawDrive>(options.drives[0], options.backend, options.allow_files);
    if (options.allow_lone_member || !array::has_superblock(lone_->blocks())) return;
    throw InputError(options.drives[0] +
                     " is a member of an array, which a client would damage; name the other "
                     "members too, or wipe it with `omniflash format --raw --force`");
  }
  array::Options running = array_options(options);
  running.rebuild_progress = progress_bar("rebuilding", "the array is rebuilt");
  running.scan_progress = [this, bar = progress_bar("looking for data", "")](double share) {
    if (ending_) throw Error("the server is stopping");
    bar(share);
  };
  array::Assembly assembly = open_members(options, running, true);
  for (unsigned position = 0; position < assembly.members.size(); ++position) {
    if (assembly.members[position].blocks) continue;
    running.warn(assembly.spare ? fmt::format("member {} is missing, and is being rebuilt on {}",
                                              position, assembly.spare->name)
                                : fmt::format("member {} is missing, so no parity is left to "
                                              "spare; the first write makes that drive stale",
                                              position));
  }
  array_ = std::make_unique<array::Array>(clock_, std::move(assembly), std::move(running));
}

ServedDrive::~ServedDrive() { ending_ = true; }

block::BlockDevice& ServedDrive::blocks() { return lone_ ? lone_->blocks() : *array_; }

void ServedDrive::begin() {
  if (!array_ || options_.control.empty()) return;
  control_ = std::make_unique<array::ControlSocket>(
      *array_, clock_, options_.control,
      [this](const std::string& name) { return open_drive(name, options_.backend); });
}

void ServedDrive::end() {
  ending_ = true;
  control_.reset();
  lone_ ? lone_->sync_image() : array_->close();
}

}  // namespace omniflash
