#include "host/open/drive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "driver/base/wall_clock.hpp"
#include "host/files/stores.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/model/cxl_transport.hpp"

namespace omniflash {
namespace {

// Card memory beside the device cache: rings, staging, and the parts in flight.
constexpr std::uint64_t kWorkingBytes = std::uint64_t{128} << 20U;
constexpr std::uint64_t kLeastInFlightBytes = std::uint64_t{4} << 20U;
// A SmartSSD's drive reaches 2% of its bandwidth in transfers of 4 KiB, and two thirds in these.
constexpr std::uint64_t kLeastPeerBytes = std::uint64_t{1} << 20U;
// A SmartSSD has 4 GB in all.
constexpr std::uint64_t kMaxDeviceCacheBytes = std::uint64_t{3} << 30U;

std::unique_ptr<Clock> make_clock(const DriveOptions& options) {
  if (options.simulated) return std::make_unique<sim::SimClock>(options.host_cores);
  return std::make_unique<WallClock>();
}

BackendOptions with_room_for_cache(const DriveOptions& options) {
  if (options.caches.device_bytes > kMaxDeviceCacheBytes) {
    throw InputError("the device cache can hold at most 3 GiB");
  }
  BackendOptions backend = options.backend;
  const std::uint64_t wanted = (options.caches.device_bytes / kWorkingBytes + 2) * kWorkingBytes;
  backend.card.shared_bytes = std::max(backend.card.shared_bytes, wanted);
  return backend;
}

}  // namespace

Drive::Drive(const std::filesystem::path& path, const DriveOptions& options)
    : clock_(make_clock(options)), closing_(clock_->make_mutex()) {
  std::error_code ignored;
  if (path.empty() || std::filesystem::is_directory(path, ignored)) {
    const sim::Profile profile = sim::load_profile("smartssd");
    if (options.card) {
      backend_ = std::make_unique<Backend>(profile, with_room_for_cache(options), *clock_);
      start_device(options);
    }
    const auto transfer_ns = [profile](std::uint64_t bytes) {
      return profile.drive_transfer_ns(bytes);
    };
    start_runtime(open_directory_store(*clock_, device(), {path, transfer_ns, options.direct}),
                  options);
    return;
  }
  if (!options.card) {
    throw InputError(fmt::format("{}: only a directory can be opened with no card", path.string()));
  }
  backend_ = std::make_unique<Backend>(path, with_room_for_cache(options), *clock_);
  if (backend_->raw()) {
    throw InputError(fmt::format(
        "{}: is a block device and holds no files; format one without --raw", path.string()));
  }
  start_device(options);
  try {
    start_runtime(flash_store(options), options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

Drive::Drive(const sim::Profile& profile, const DriveOptions& options)
    : clock_(make_clock(options)), closing_(clock_->make_mutex()) {
  if (!profile.has_flash()) {
    throw InputError(fmt::format("profile {} has no flash to keep files in", profile.name));
  }
  backend_ = std::make_unique<Backend>(profile, with_room_for_cache(options), *clock_);
  start_device(options);
  format_flash_store(*clock_, *device_);
  start_runtime(flash_store(options), options);
}

Drive::~Drive() = default;

void Drive::start_device(const DriveOptions& options) {
  DeviceOptions device = options.device;
  // A thread that sends a command sleeps, and is woken.
  device.command_work_ns = static_cast<Nanos>(options.compute.calibration.handoff_ns);
  if (options.cxl) {
    if (options.backend.backend != "model") throw InputError("only the model backend offers CXL");
    cxl_ = std::make_unique<sim::CxlTransport>(backend_->sim_transport(), *clock_,
                                               backend_->profile());
  }
  device_ = std::make_unique<Device>(cxl_ ? *cxl_ : backend_->transport(), *clock_, device);
}

std::unique_ptr<Store> Drive::flash_store(const DriveOptions& options) {
  const auto persist = [backend = backend_.get()] { backend->sync_image(); };
  return open_flash_store(*clock_, *device_, {options.compute.calibration.copy, persist});
}

void Drive::start_runtime(std::unique_ptr<Store> store, const DriveOptions& options) {
  CacheOptions caches = options.caches;
  caches.costs.copy_bytes_per_ns = options.compute.calibration.copy;
  if (!device_) caches.device_bytes = 0;
  // In wall time a simulated card's copy would be this process's memory too.
  caches.host_beside_card =
      device_ && !cxl_ && (options.simulated || backend_->real_card() != nullptr);
  files_ = std::make_unique<FileSystem>(*clock_, device(), std::move(store), caches);
  // Data that streams past the caches is held meanwhile, so a small budget bounds that too.
  ComputeOptions compute = options.compute;
  compute.in_flight_bytes =
      std::min(compute.in_flight_bytes, std::max(caches.host_bytes / 2, kLeastInFlightBytes));
  if (device_ && backend_->real_card() != nullptr && !device_->transport().peer_memory().empty()) {
    compute.part_bytes = std::max<std::uint64_t>(compute.part_bytes, kLeastPeerBytes);
  }
  compute_ = std::make_unique<Compute>(*clock_, device(), compute);
}

void Drive::close() {
  const std::lock_guard lock(*closing_);
  std::exception_ptr failure;
  try {
    files_->close();
  } catch (...) {
    failure = std::current_exception();
  }
  device_.reset();
  cxl_.reset();
  backend_.reset();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace omniflash
