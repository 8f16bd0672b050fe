#include "host/bench/io_bench.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "driver/base/wall_clock.hpp"
#include "host/files/stores.hpp"
#include "host/open/backend.hpp"
#include "host/open/block_drive.hpp"
#include "host/runtime/cache/file_system.hpp"
#include "sim/clock/sim_clock.hpp"

namespace omniflash {
namespace {

constexpr std::uint64_t kMiB = 1U << 20U;

// Every byte of every file is a function of its place, so writes leave the contents as they were
// and any read can be checked.
class Contents {
 public:
  Contents() : bytes_(kPeriod + kMiB) {
    std::mt19937 random(1);
    for (std::size_t at = 0; at < bytes_.size(); ++at) {
      bytes_[at] = at < kPeriod ? static_cast<std::byte>(random()) : bytes_[at - kPeriod];
    }
  }

  std::span<const std::byte> at(unsigned file, std::uint64_t offset, std::size_t bytes) const {
    return std::span(bytes_).subspan((offset + file * 977) % kPeriod, bytes);
  }

 private:
  static constexpr std::uint64_t kPeriod = 65'521;
  std::vector<std::byte> bytes_;
};

struct Snapshot {
  Nanos time;
  sim::LinkTraffic traffic;
  CacheStats stats;
};

IoResult between(const Snapshot& start, const Snapshot& end, std::uint64_t requests) {
  const auto link = [](const Snapshot& at) {
    return at.traffic.to_device_bytes + at.traffic.from_device_bytes;
  };
  const auto hits = [](const Snapshot& at) { return at.stats.host_hits + at.stats.device_hits; };
  const double hit = hits(end) - hits(start);
  return {end.time - start.time, requests, link(end) - link(start),
          hit / (hit + end.stats.misses - start.stats.misses),
          end.stats.stalls - start.stats.stalls};
}

BackendOptions with_card_memory(const IoSetup& setup) {
  BackendOptions options{setup.backend, setup.waves};
  options.card.shared_bytes += setup.data_bytes / kMiB * kMiB;
  return options;
}

std::unique_ptr<Clock> clock_for(const IoSetup& setup) {
  if (setup.backend == "xrt") return std::make_unique<WallClock>();
  return std::make_unique<sim::SimClock>(setup.host_cores);
}

}  // namespace

struct IoBench::State {
  explicit State(const IoSetup& wanted)
      : setup(wanted),
        file_bytes(wanted.data_bytes / wanted.threads / kPageBytes * kPageBytes),
        owned_clock(clock_for(wanted)),
        drive(wanted.profile, {.backend = with_card_memory(wanted), .clock = &clock}) {}

  IoSetup setup;
  std::uint64_t file_bytes;
  Contents contents;
  std::unique_ptr<Clock> owned_clock;
  Clock& clock = *owned_clock;
  BlockDrive drive;
};

IoBench::IoBench(const IoSetup& setup) : state_(std::make_unique<State>(setup)) {
  Device& device = state_->drive.device();
  format_flash_store(state_->clock, device);
  FileSystem files(state_->clock, &device, open_flash_store(state_->clock, device), {0, 0});
  // One more file pushes the others out of the drive's write buffer.
  for (unsigned index = 0; index <= setup.threads; ++index) {
    const File file = files.open(std::to_string(index), OpenMode::kCreate);
    const std::uint64_t size =
        index < setup.threads ? state_->file_bytes : setup.profile.buffer_bytes;
    for (std::uint64_t offset = 0; offset < size; offset += kMiB) {
      file.write(offset, state_->contents.at(index, offset, std::min(kMiB, size - offset)));
    }
  }
  files.close();
  state_->clock.sleep_until(state_->clock.now() + 100'000'000);  // until the flash is idle
}

IoBench::~IoBench() = default;

IoResult IoBench::run(const IoCell& cell) {
  const IoSetup& setup = state_->setup;
  Clock& clock = state_->clock;
  const std::uint64_t slots = cell.request_bytes > 0 ? state_->file_bytes / cell.request_bytes : 0;
  if (slots == 0 || cell.request_bytes > kMiB || cell.requests == 0) {
    throw InputError("a request must be from 1 byte to 1 MiB, and fit in each thread's file");
  }
  BlockDrive& drive = state_->drive;
  drive.start_driver({.command_work_ns = static_cast<Nanos>(setup.calibration.handoff_ns)},
                     cell.cxl);
  Device& device = drive.device();
  CacheOptions caches{cell.host_bytes, cell.device_bytes};
  caches.costs.copy_bytes_per_ns = setup.calibration.copy;
  FileSystem files(clock, &device, open_flash_store(clock, device, {setup.calibration.copy}),
                   caches);

  // The threads run on across both ends of the measured stretch, so it sees only the steady state.
  const auto snapshot = [&] {
    return Snapshot{clock.now(), drive.backend().traffic(), files.stats()};
  };
  Snapshot start = snapshot();
  Snapshot end = start;
  std::atomic<std::uint64_t> done = 0;
  const auto work = [&](const File& file, unsigned index) {
    std::mt19937_64 random(cell.seed * setup.threads + index);
    std::vector<std::byte> buffer(cell.request_bytes);
    for (std::uint64_t step = 0; done < cell.warm_requests + cell.requests; ++step) {
      const std::uint64_t offset = (cell.sequential ? step : random()) % slots * cell.request_bytes;
      const auto wanted = state_->contents.at(index, offset, buffer.size());
      if (cell.write) {
        file.write(offset, wanted);
      } else if (file.read(offset, buffer) != buffer.size() ||
                 std::memcmp(buffer.data(), wanted.data(), buffer.size()) != 0) {
        throw Error("a read returned other bytes than were written");
      }
      const std::uint64_t count = ++done;
      if (count == cell.warm_requests) start = snapshot();
      if (count == cell.warm_requests + cell.requests) end = snapshot();
    }
  };
  std::vector<std::unique_ptr<Thread>> threads;
  for (unsigned index = 0; index < setup.threads; ++index) {
    const File file = files.open(std::to_string(index), OpenMode::kUpdate);
    threads.push_back(clock.spawn([&work, file, index] { work(file, index); }));
  }
  for (const auto& thread : threads) thread->join();
  threads.clear();
  files.close();
  return between(start, end, cell.requests);
}

}  // namespace omniflash
