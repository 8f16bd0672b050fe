#include "host/open/images.hpp"

#include <vector>

#include "host/files/journal.hpp"
#include "host/files/stores.hpp"
#include "host/open/block_drive.hpp"
#include "sim/model/image/format.hpp"

namespace omniflash {
namespace {

StoreSummary summarise_store(Device& device, Store& store) {
  StoreSummary summary{files::Journal(device).version(), store.space()};
  for (std::vector<std::string> open{""}; !open.empty();) {
    const std::string directory = std::move(open.back());
    open.pop_back();
    for (const auto& [name, info] : store.list(directory)) {
      const bool is_directory = info.kind == FileKind::kDirectory;
      ++(is_directory ? summary.directories : summary.files);
      if (is_directory) open.emplace_back(directory).append("/").append(name);
    }
  }
  return summary;
}

}  // namespace

void format_image(const std::filesystem::path& path, const sim::Profile& profile,
                  const FormatOptions& format, const BackendOptions& backend) {
  check_backend_for_image(backend);
  // What can be refused is tried in memory first, so that a refusal replaces no file.
  if (profile.has_flash()) {
    const BlockDrive trial(profile, {backend});
    if (!format.raw) files::Journal::require_capacity(trial.device().identity().capacity_pages);
  }
  sim::Image::create(path, profile, format.raw, format.force);
  if (format.raw) return;
  try {
    const BlockDrive drive(path, {.backend = backend, .allow_files = true});
    format_flash_store(drive.clock(), drive.device());
    drive.backend().sync_image();
  } catch (const std::exception&) {
    std::error_code ignored;
    std::filesystem::remove(std::filesystem::canonical(path, ignored), ignored);
    throw;
  }
}

// The count of written pages would not do, since a repair may have restarted it.
bool never_written(const BlockDrive& drive) {
  const sim::Card& card = drive.backend().card();
  for (std::uint32_t block = 0; block < ftl::block_count(card.config()); ++block) {
    if (card.image()->fill(block).pages != 0) return false;
  }
  return drive.device().counters().buffered_pages == 0;
}

ImageSummary summarise_image(const std::filesystem::path& path, const BackendOptions& backend) {
  BackendOptions reading = backend;
  reading.image_use = ImageUse::kRead;
  const BlockDrive drive(path, {.backend = reading, .allow_files = true});
  Device& device = drive.device();
  const Counters counters = device.counters();
  ImageSummary summary{drive.backend().profile(), device.identity().capacity_pages * kPageBytes,
                       counters.free_blocks, counters.buffered_pages,
                       drive.backend().card().image()->version()};
  try {
    if (drive.holds_files())
      summary.store = summarise_store(device, *open_flash_store(drive.clock(), device));
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
  return summary;
}

}  // namespace omniflash
