#include "host/bench/offload.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>

#include "host/bench/synthetic.hpp"
#include "host/open/backend.hpp"

namespace omniflash {
namespace {

constexpr std::uint64_t kFileBytes = std::uint64_t{16} << 20U;
constexpr KnnShape kShape{KnnType::kUint8, KnnMetric::kL2, 128, 10, false};
constexpr unsigned kMaxQueries = 1024;

DriveOptions for_bench(DriveOptions options) {
  options.simulated = options.backend.backend != "xrt";
  options.caches.host_bytes = options.caches.device_bytes = 2 * kFileBytes;
  return options;
}

Drive open_drive(const sim::Profile& profile, DriveOptions options, const std::string& folder) {
  if (profile.has_flash()) return Drive(profile, options);
  options.profile = profile;
  return Drive(std::filesystem::path(folder), options);
}

// Other programs, which want every core all the time.
class BusyHost {
 public:
  explicit BusyHost(Clock& clock) {
    constexpr Nanos kSliceNs = 100'000;
    for (unsigned core = 0; core < clock.cores(); ++core) {
      threads_.push_back(clock.spawn([this, &clock] {
        while (!stopping_) clock.charge(kSliceNs);
      }));
    }
  }
  ~BusyHost() { stopping_ = true; }

 private:
  bool stopping_ = false;
  std::vector<std::unique_ptr<Thread>> threads_;
};

double median(std::vector<double>& values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

void check(const OffloadLoad& load) {
  if (load.request_bytes == 0 || load.request_bytes % (2 * kPageBytes) != 0 ||
      load.request_bytes > kFileBytes) {
    throw InputError("a request must be a multiple of 8 KiB, and at most 16 MiB");
  }
  if (load.threads == 0 || load.requests == 0 || load.knn_queries - 1 >= kMaxQueries) {
    throw InputError("a run needs a thread, a request, and 1 to 1024 queries");
  }
}

}  // namespace

OffloadBench::OffloadBench(const sim::Profile& profile, const DriveOptions& options,
                           std::span<const std::byte> text, const std::string& folder)
    : compute_options_(options.compute),
      drive_(open_drive(profile, for_bench(options), folder)),
      text_(drive_.files().open("text", OpenMode::kCreateNew)),
      vectors_(drive_.files().open("vectors", OpenMode::kCreateNew)),
      queries_(synthetic_vectors(kShape.type, kMaxQueries * knn_vector_bytes(kShape), 2)) {
  // A SmartSSD's drive wants long transfers, and the commands give it them too.
  if (!profile.has_flash()) compute_options_.part_bytes = std::uint64_t{1} << 20U;
  if (text.empty()) throw InputError("the benchmark needs some data");
  while (text_.size() < kFileBytes) {
    text_.append(text.first(std::min(text.size(), kFileBytes - text_.size())));
  }
  vectors_.append(synthetic_vectors(kShape.type, kFileBytes, 1));
  // Reads must find the data in flash, and none of it still in the drive's write buffer.
  const File filler = drive_.files().open("filler", OpenMode::kCreateNew);
  drive_.files().sync();
  filler.append(std::vector<std::byte>(profile.buffer_bytes, std::byte{1}));
  drive_.files().sync();
  filler.move_to(Tier::kStorage, 0, filler.size());
  constexpr Nanos kSettleNs = 1'000'000'000;
  drive_.clock().sleep_until(drive_.clock().now() + kSettleNs);
}

const File& OffloadBench::arrange(const OffloadLoad& load) {
  const bool knn = load.op == OffloadOp::kKnn;
  const File& file = knn ? vectors_ : text_;
  const std::tuple wanted(knn, load.cached, load.request_bytes);
  if (std::exchange(arranged_, wanted) == wanted) return file;
  text_.move_to(Tier::kStorage, 0, kFileBytes);
  vectors_.move_to(Tier::kStorage, 0, kFileBytes);
  if (load.cached == Cached::kHalf) {
    const std::uint64_t half = load.request_bytes / 2;
    for (std::uint64_t at = 0; at + half <= kFileBytes; at += half) {
      file.move_to(at / half % 2 == 0 ? Tier::kHost : Tier::kDevice, at, half);
    }
  } else if (load.cached != Cached::kNowhere) {
    file.move_to(load.cached == Cached::kHost ? Tier::kHost : Tier::kDevice, 0, kFileBytes);
  }
  return file;
}

OffloadRun OffloadBench::measure(Compute& compute, const OffloadLoad& load, unsigned requests) {
  const File& file = arrange(load);
  Clock& clock = drive_.clock();
  const RequestOptions options{load.placement, true};
  const auto queries = std::span(queries_).first(load.knn_queries * knn_vector_bytes(kShape));
  // The frame is copied out to the application, as it would be into the host cache.
  const Sink take_frame = [&](std::span<const std::byte> bytes) {
    clock.charge(work_for(bytes.size(), compute_options_.calibration.copy));
  };
  const auto request = [&](unsigned number) -> Report {
    const ByteRange range{number % (kFileBytes / load.request_bytes) * load.request_bytes,
                          load.request_bytes};
    if (load.op == OffloadOp::kCrc) return compute.crc(file, range, options);
    if (load.op == OffloadOp::kCompress) return compute.compress(file, range, take_frame, options);
    return compute.knn({file, "vectors", range}, kShape, queries, options);
  };

  const Nanos start = clock.now();
  std::atomic<unsigned> started = 0;
  std::mutex tally;  // for a card's real threads; no fibre yields while it holds this
  std::uint64_t device_bytes = 0;
  std::vector<double> errors;
  std::vector<double> terms_errors;
  const auto work = [&] {
    while (started < requests || clock.now() - start < load.least_ns) {
      const Report report = request(started++);
      if (!report.notes.empty()) throw Error(report.notes.front());
      const std::lock_guard lock(tally);
      device_bytes += report.device_bytes;
      for (const Explanation& made : report.explanations) {
        const auto taken = static_cast<double>(made.taken_ns);
        errors.push_back(std::abs(made.decision.expected() - taken) / taken);
        terms_errors.push_back(std::abs(made.decision.chosen().total() - taken) / taken);
      }
    }
  };
  const sim::LinkTraffic before = drive_.backend()->traffic();
  std::vector<std::unique_ptr<Thread>> threads(load.threads);
  for (auto& thread : threads) thread = clock.spawn(work);
  for (const auto& thread : threads) thread->join();
  const sim::LinkTraffic after = drive_.backend()->traffic();

  const auto bytes = static_cast<double>(started * load.request_bytes);
  return {bytes / static_cast<double>(clock.now() - start) * 1e3,
          static_cast<double>(device_bytes) / bytes,
          median(errors),
          median(terms_errors),
          static_cast<double>(after.to_device_bytes - before.to_device_bytes) / bytes,
          static_cast<double>(after.from_device_bytes - before.from_device_bytes) / bytes};
}

OffloadRun OffloadBench::run(const OffloadLoad& load) {
  check(load);
  Compute compute(drive_.clock(), drive_.device(), compute_options_);
  if (load.warm_up_requests != 0) measure(compute, load, load.warm_up_requests);
  return measure(compute, load, load.requests);
}

std::vector<OffloadRun> OffloadBench::run_upset(const OffloadLoad& load, Upset upset,
                                                unsigned phases) {
  check(load);
  Backend& backend = *drive_.backend();
  std::optional<BusyHost> busy;
  const auto set_slow = [&](bool slow) {
    if (upset == Upset::kDeviceHalved || upset == Upset::kDeviceRestored) {
      backend.set_device_clock_mhz(backend.profile().clock_mhz / (slow ? 2 : 1));
    } else if (slow) {
      busy.emplace(drive_.clock());
    } else {
      busy.reset();
    }
  };
  const bool starts_slow = upset == Upset::kDeviceRestored || upset == Upset::kHostFreed;
  arrange(load);
  Compute compute(drive_.clock(), drive_.device(), compute_options_);
  set_slow(starts_slow);
  if (load.warm_up_requests != 0) measure(compute, load, load.warm_up_requests);
  std::vector<OffloadRun> runs{measure(compute, load, load.requests)};
  set_slow(!starts_slow);
  while (runs.size() <= phases) runs.push_back(measure(compute, load, load.requests));
  set_slow(false);
  return runs;
}

}  // namespace omniflash
