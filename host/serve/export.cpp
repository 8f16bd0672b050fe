#include "host/serve/export.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "host/block/array/control.hpp"
#include "host/open/backend.hpp"
#include "host/open/served_flash.hpp"

namespace omniflash {
namespace {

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

std::vector<block::Namespace> namespaces_on(const BlockDrive& drive, const std::string& name) {
  block::NamespaceTable table(drive.blocks(), &drive.device());
  if (!table.divided()) return {};
  if (table.list().empty()) {
    throw InputError(name + " has no namespace left; make one with `omniflash namespace create`");
  }
  table.finish_change();
  return table.list();
}

}  // namespace

Export::Export(const ServeOptions& options) : options_(options) {
  if (!options.scratch.empty()) {
    lone_ = std::make_unique<BlockDrive>(scratch_profile(options),
                                         BlockDriveOptions{.backend = options.backend});
    return;
  }
  if (options.drives.empty()) throw InputError("name an image made by `omniflash format --raw`");
  if (options.drives.size() == 1) {
    lone_ = std::make_unique<BlockDrive>(
        options.drives[0],
        BlockDriveOptions{.backend = options.backend, .allow_files = options.allow_files});
    if (!holds_files()) namespaces_ = namespaces_on(*lone_, options.drives[0]);
    if (options.allow_lone_member || !namespaces_.empty() ||
        !array::has_superblock(lone_->blocks()))
      return;
    throw InputError(options.drives[0] +
                     " is a member of an array, which a client would damage; name the other "
                     "members too, or wipe it with `omniflash format --raw --force`");
  }
  array::Options running = array_options(options);
  running.rebuild_progress = progress_bar("rebuilding", "the array is rebuilt");
  running.mend_progress =
      progress_bar("checking parity", "the array was not closed, and is recovered");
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

Export::~Export() { ending_ = true; }

block::BlockDevice& Export::blocks() { return lone_ ? lone_->blocks() : *array_; }

void Export::begin() {
  if (!array_ || options_.control.empty()) return;
  control_ = std::make_unique<array::ControlSocket>(
      *array_, clock_, options_.control,
      [this](const std::string& name) { return open_member(name, options_.backend); });
}

void Export::end() {
  ending_ = true;
  control_.reset();
  lone_ ? lone_->backend().sync_image() : array_->close();
}

}  // namespace omniflash
