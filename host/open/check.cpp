#include "host/open/check.hpp"

#include <algorithm>
#include <utility>

#include "host/files/stores.hpp"
#include "host/open/block_drive.hpp"
#include "host/open/tenant_repair.hpp"
#include "sim/model/image/salvage.hpp"
#include "sim/model/image/state.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash {
namespace {

constexpr std::uint64_t kReadPages = 256;

// The drive runs until it is idle, even with no stripe to repair, so that its scrub ends too.
void repair(Backend& backend, std::span<const ftl::StripeId> stripes) {
  sim::Controller& controller = backend.controller();
  do {
    stripes = stripes.subspan(controller.request_repairs(stripes, backend.device().now()));
    backend.device().run_until(kNever, 0);
  } while (!stripes.empty() && !controller.is_read_only());
  backend.sync_image();
}

bool is_readable(Store& store, const std::string& path) {
  const FileInfo file = store.open(path, OpenMode::kRead);
  std::vector<std::byte> buffer(kReadPages * kPageBytes);
  bool readable = true;
  try {
    for (std::uint64_t page = 0, found = 0;
         page < pages_for(file.size) && found * kPageBytes < file.stored_bytes;
         page += kReadPages) {
      const HostRun run{page, std::min(kReadPages, pages_for(file.size) - page), buffer.data()};
      std::uint64_t held = 0;
      for (std::uint64_t i = 0; i < run.pages; ++i) held += store.holds(file.id, page + i) ? 1 : 0;
      if (held != 0) store.read(file.id, {&run, 1});
      found += held;
    }
  } catch (const DeviceError&) {
    readable = false;
  }
  store.close(file.id);
  return readable;
}

// Opening the store has checked its journal, its tree and its extents, and the audit every page. So
// files are read only to learn whose the lost pages are.
void check_files(Store& store, CheckReport& report) {
  for (std::vector<std::string> open{""}; !open.empty();) {
    const std::string directory = std::move(open.back());
    open.pop_back();
    for (const auto& [name, info] : store.list(directory)) {
      const std::string path = directory + name;
      if (info.kind == FileKind::kDirectory) {
        open.push_back(path + "/");
        continue;
      }
      ++report.files;
      if (!report.audit.lost_pages.empty() && info.kind == FileKind::kFile &&
          !is_readable(store, path)) {
        report.unreadable_files.push_back(path);
      }
    }
  }
  std::ranges::sort(report.unreadable_files);
}

}  // namespace

CheckReport check_image(const std::filesystem::path& path, const CheckOptions& options) {
  BackendOptions opening = options.backend;
  opening.image_use = options.repair ? ImageUse::kRepair : ImageUse::kRead;
  BlockDrive drive(path, {.backend = opening, .device = std::nullopt, .allow_files = true});
  Backend& backend = drive.backend();
  sim::Card& card = backend.card();
  const auto audit = [&] {
    return sim::audit_drive(card, backend.controller().ftl(), options.progress);
  };
  CheckReport report{.audit = audit(),
                     .damaged_records = card.image()->damage().records,
                     .doubts = card.keeper()->doubts(),
                     .has_files = !backend.raw()};
  const std::vector<sim::image::Guess> guesses = sim::image::list_guesses(card);
  drive.start_driver();
  Device& device = drive.device();
  if (options.repair) {
    if (const auto doubt = restore_table(drive)) report.doubts.push_back(*doubt);
    trim_former_tenants(drive, guesses);
    card.image()->begin_changes();
    report.repaired_records = std::exchange(report.damaged_records, 0);
    const std::uint64_t before = report.audit.damaged_pages;
    repair(backend, report.audit.damaged_stripes);
    if (settle_listed_tenants(drive)) std::erase(report.doubts, sim::image::kForgottenTenants);
    report.audit = audit();
    report.repaired_pages = before - std::min(before, report.audit.damaged_pages);
  }
  try {
    if (report.has_files) check_files(*open_flash_store(drive.clock(), device), report);
  } catch (const InputError& error) {
    report.store_error = error.what();
  } catch (const DeviceError& error) {
    report.store_error = std::string("its journal cannot be read: ") + error.what();
  }
  report.health = sim::read_health(card);
  return report;
}

sim::Health read_image_health(const std::filesystem::path& path) {
  auto image = std::make_unique<sim::Image>(path, ImageUse::kRead);
  const CardOptions options{sim::plainest_policy(image->profile())};
  return sim::read_health(sim::Card(std::move(image), options));
}

}  // namespace omniflash
