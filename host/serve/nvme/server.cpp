#include "host/serve/nvme/server.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <random>

#include "host/block/array/array.hpp"
#include "host/open/backend.hpp"
#include "host/open/served_flash.hpp"

namespace omniflash {
namespace {

// Card memory beside the leased window, for the commands of every other host.
constexpr std::uint64_t kOwnBytes = std::uint64_t{256} << 20U;

ServeOptions for_fabrics(ServeOptions options, const nvme::Limits& limits) {
  options.allow_lone_member = true;
  options.allow_files = true;
  if (options.drives.size() <= 1)
    options.backend.card.shared_bytes = limits.window_bytes + kOwnBytes;
  return options;
}

PacerOptions pacing_for(const ServeOptions& options, double background_share) {
  PacerOptions pacing = peak_rates_of(options);
  pacing.background_share = background_share;
  return pacing;
}

bool is_remote(const ServeOptions& options) {
  return options.scratch.empty() && nvme::is_remote(options.drives[0]);
}

// A host must not reconnect to another drive that has taken this one's place.
std::string identity_of(const ServeOptions& options) {
  if (!options.scratch.empty()) {
    std::random_device random;
    return fmt::format("{} {} {} {}", random(), random(), random(), random());
  }
  const std::string& drive = options.drives[0];
  struct statx file{};
  if (statx(AT_FDCWD, drive.c_str(), 0, STATX_INO | STATX_BTIME, &file) != 0) return drive;
  return fmt::format("{} {} {}", file.stx_ino, file.stx_btime.tv_sec, file.stx_btime.tv_nsec);
}

}  // namespace

NvmeServer::NvmeServer(ServeOptions options, const nvme::TargetSettings& settings,
                       const std::filesystem::path& record, double background_share)
    : options_(for_fabrics(std::move(options), settings.limits)),
      pacing_(pacing_for(options_, background_share)),
      drive_(options_) {
  if (!record.empty() && drive_.holds_files()) {
    throw InputError("--record needs an image made by `omniflash format --raw`");
  }
  queues_.emplace(drive_.blocks(), drive_.clock(), pacing_);
  target_ = std::make_unique<nvme::Target>(drive_.clock(), describe(), settings);
  // These come after the ports, so that a server that cannot start replaces no trace.
  drive_.begin();
  if (record.empty()) return;
  recorder_.emplace(drive_.blocks(), drive_.clock(), record, settings.warn);
  queues_.emplace(*recorder_, drive_.clock(), pacing_);
}

nvme::Served NvmeServer::describe() {
  nvme::Served served{
      .blocks = [this](Priority priority) -> auto& { return queues_->queue(priority); },
      .admit = [this](Priority priority, Work work) { queues_->pacer().admit(priority, work); },
      .device = drive_.device(),
      .namespaces = drive_.namespaces(),
      .wear = [this] { return wear(); }};
  if (const array::Array* array = drive_.array()) {
    served.uuid = std::bit_cast<nvme::Uuid>(array->status().superblock.array_id);
    return served;
  }
  const BackendOptions& backend = options_.backend;
  served.holds_files = drive_.holds_files();
  if (!backend.realtime && backend.backend == "model" && !is_remote(options_)) {
    served.never_sleeps = [this] { return !queues_->pacer().paced(Priority::kForeground); };
  }
  served.uuid = nvme::uuid_of(identity_of(options_));
  return served;
}

nvme::Wear NvmeServer::wear() {
  if (const array::Array* array = drive_.array()) {
    return nvme::Wear{.degraded = std::string_view(array->status().state()) != "healthy"};
  }
  if (is_remote(options_) || drive_.backend()->real_card() != nullptr) return {};
  return wear_of(*drive_.backend());
}

void NvmeServer::run(int stop) {
  target_->run(stop);
  target_.reset();
  drive_.end();
}

}  // namespace omniflash
