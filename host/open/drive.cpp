#include "host/open/drive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "driver/base/process.hpp"
#include "driver/base/wall_clock.hpp"
#include "host/files/stores.hpp"
#include "host/nvme/address.hpp"
#include "host/open/backend.hpp"
#include "host/open/block_drive.hpp"
#include "host/open/host_room.hpp"
#include "host/open/peak_rates.hpp"
#include "sim/clock/sim_clock.hpp"

namespace omniflash {
namespace {

// Card memory beside the device cache: rings, staging, and the parts in flight.
constexpr std::uint64_t kWorkingBytes = std::uint64_t{128} << 20U;
constexpr std::uint64_t kLeastInFlightBytes = std::uint64_t{4} << 20U;
// A SmartSSD's drive reaches 2% of its bandwidth in transfers of 4 KiB, and two thirds in these.
constexpr std::uint64_t kLeastPeerBytes = std::uint64_t{1} << 20U;
// A SmartSSD has 4 GB in all.
constexpr std::uint64_t kMaxDeviceCacheBytes = std::uint64_t{3} << 30U;

AssumedRates assumed_rates(const sim::Profile& profile, std::uint64_t part_bytes) {
  sim::Profile unlinked = profile;
  unlinked.link_gb_per_s = 0;
  const auto part_ns = static_cast<double>(profile.drive_transfer_ns(part_bytes));
  const double own_drive = part_ns == 0 ? 0 : static_cast<double>(part_bytes) / part_ns;
  return {.clock_ghz = profile.clock_mhz / 1e3,
          .link_gb_per_s = profile.link_gb_per_s,
          .link_latency_ns = profile.link_latency_us * 1e3,
          .storage_gb_per_s =
              profile.has_flash() ? peak_rates(unlinked).peak_read_bytes_per_ns : own_drive};
}

// In wall time a simulator runs on the host's own cores, far below a card's clock. So `auto` need
// not spend a first request on finding that out.
DriveOptions with_simulator_rates(DriveOptions options) {
  const std::string& backend = options.backend.backend;
  if (!options.simulated && !options.compute.assumed && (backend == "model" || backend == "rtl")) {
    options.compute.assumed = {.clock_ghz = backend == "model" ? 1e-3 : 5e-5,
                               .link_latency_ns = 1e4};
  }
  return options;
}

// The card before a directory has no NAND, and the directory's drive is only a curve of rates.
sim::Profile before_a_directory(const DriveOptions& options) {
  sim::Profile profile = options.profile.value_or(DriveProfile("smartssd")).fields();
  if (!profile.has_flash()) return profile;
  sim::Profile unlinked = profile;
  unlinked.link_gb_per_s = 0;
  const double peak = peak_rates(unlinked).peak_read_bytes_per_ns;
  profile.drive_gb_per_s.clear();
  for (std::uint64_t bytes = kPageBytes; bytes <= std::uint64_t{1} << 30U; bytes *= 2) {
    const auto size = static_cast<double>(bytes);
    const double transfer_ns = std::max(profile.read_us * 1e3 + size / peak, 1.0);
    profile.drive_gb_per_s.emplace_back(bytes, size / transfer_ns);
  }
  profile.channels = 0;
  return profile;
}

std::unique_ptr<Clock> make_clock(const DriveOptions& options) {
  if (options.clock != nullptr) return nullptr;
  if (options.simulated) return std::make_unique<sim::SimClock>(options.host_cores);
  return std::make_unique<WallClock>();
}

// Opens the card of an image or a profile, with room for the device cache.
template <typename Source>
std::unique_ptr<BlockDrive> card_for_files(const Source& source, const DriveOptions& options,
                                           Clock& clock) {
  if (options.caches.device_bytes > kMaxDeviceCacheBytes) {
    throw InputError("the device cache can hold at most 3 GiB");
  }
  BlockDriveOptions blocks{options.backend, std::nullopt, true, &clock};
  const std::uint64_t wanted = (options.caches.device_bytes / kWorkingBytes + 2) * kWorkingBytes;
  blocks.backend.card.shared_bytes = std::max(blocks.backend.card.shared_bytes, wanted);
  auto card = std::make_unique<BlockDrive>(source, blocks);
  DeviceOptions device = options.device;
  // A thread that sends a command sleeps, and is woken.
  device.command_work_ns = static_cast<Nanos>(options.compute.calibration.handoff_ns);
  card->start_driver(device, options.cxl);
  return card;
}

}  // namespace

Drive::Drive(const std::filesystem::path& path, const DriveOptions& options)
    : home_(std::make_unique<HomeProcess>()),
      own_clock_(make_clock(options)),
      clock_(own_clock_ ? own_clock_.get() : options.clock),
      closing_(clock_->make_mutex()) {
  std::error_code ignored;
  if (path.empty() || std::filesystem::is_directory(path, ignored)) {
    const sim::Profile profile = before_a_directory(options);
    if (options.card) card_ = card_for_files(DriveProfile(profile), options, *clock_);
    const auto transfer_ns = [profile](std::uint64_t bytes) {
      return profile.drive_transfer_ns(bytes);
    };
    const DirectoryOptions directory{path, transfer_ns, options.direct, profile.link_gb_per_s};
    start_runtime(open_directory_store(*clock_, device(), directory),
                  with_simulator_rates(options));
    return;
  }
  if (options.profile) {
    throw InputError(fmt::format(
        "{}: this drive has its own profile; --profile and --set are for ordinary files and "
        "directories",
        path.string()));
  }
  if (!options.card) {
    throw InputError(fmt::format("{}: only a directory can be opened with no card", path.string()));
  }
  card_ = card_for_files(path, options, *clock_);
  if (!card_->holds_files()) {
    throw InputError(fmt::format(
        "{}: is a block device and holds no files; format one without --raw", path.string()));
  }
  DriveOptions opened = nvme::is_remote(path.native()) ? options : with_simulator_rates(options);
  if (!nvme::is_remote(path.native()) && backend()->card().image()->read_only()) {
    opened.backend.image_use = ImageUse::kRead;
  }
  try {
    start_runtime(flash_store(opened), opened);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

Drive::Drive(const DriveProfile& profile, const DriveOptions& options)
    : home_(std::make_unique<HomeProcess>()),
      own_clock_(make_clock(options)),
      clock_(own_clock_ ? own_clock_.get() : options.clock),
      closing_(clock_->make_mutex()) {
  if (!profile.fields().has_flash()) {
    throw InputError(
        fmt::format("profile {} has no flash to keep files in", profile.fields().name));
  }
  card_ = card_for_files(profile, options, *clock_);
  format_flash_store(*clock_, *device());
  start_runtime(flash_store(options), with_simulator_rates(options));
}

Drive::~Drive() {
  if (home_->inherited()) abandon(compute_, files_, card_, closing_, own_clock_);
}

Device* Drive::device() const { return card_ ? &card_->device() : nullptr; }

Backend* Drive::backend() const { return card_ ? &card_->backend() : nullptr; }

std::unique_ptr<Store> Drive::flash_store(const DriveOptions& options) {
  const bool read_only = options.backend.image_use == ImageUse::kRead;
  const auto persist = [backend = backend()] { backend->sync_image(); };
  return open_flash_store(
      *clock_, *device(),
      {options.compute.calibration.copy, persist, read_only, room_check(backend()->image())});
}

void Drive::start_runtime(std::unique_ptr<Store> store, const DriveOptions& options) {
  CacheOptions caches = options.caches;
  caches.costs.copy_bytes_per_ns = options.compute.calibration.copy;
  if (!card_) caches.device_bytes = 0;
  // In wall time a simulated card's copy would be this process's memory too.
  caches.host_beside_card =
      card_ && !options.cxl && (options.simulated || backend()->real_card() != nullptr);
  files_ = std::make_unique<FileSystem>(*clock_, device(), std::move(store), caches);
  // Data that streams past the caches is held meanwhile, so a small budget bounds that too.
  ComputeOptions compute = options.compute;
  compute.in_flight_bytes =
      std::min(compute.in_flight_bytes, std::max(caches.host_bytes / 2, kLeastInFlightBytes));
  if (card_ && backend()->real_card() != nullptr && !device()->transport().peer_memory().empty()) {
    compute.part_bytes = std::max<std::uint64_t>(compute.part_bytes, kLeastPeerBytes);
  }
  // A profile says nothing of a relay through the host.
  if (card_ && !compute.assumed &&
      (options.simulated ||
       (backend()->real_card() != nullptr && (device()->identity().capacity_pages != 0 ||
                                              !device()->transport().peer_memory().empty())))) {
    compute.assumed = assumed_rates(backend()->profile(), compute.part_bytes);
  }
  compute_ = std::make_unique<Compute>(*clock_, device(), compute);
}

void Drive::close() {
  if (home_->inherited()) return;
  const std::lock_guard lock(*closing_);
  std::exception_ptr failure;
  try {
    files_->close();
  } catch (...) {
    failure = std::current_exception();
  }
  card_.reset();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace omniflash
