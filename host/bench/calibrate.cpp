#include "host/bench/calibrate.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "driver/base/wall_clock.hpp"
#include "host/bench/synthetic.hpp"
#include "host/kernels/crc32c.hpp"
#include "host/kernels/grep/search.hpp"
#include "host/kernels/knn.hpp"
#include "host/kernels/lz4.hpp"
#include "host/runtime/compute/options.hpp"
#include "host/runtime/placement/placer.hpp"

namespace omniflash {
namespace {

using Bytes = std::span<const std::byte>;

// Larger than a core's caches, as a host cache is.
constexpr std::size_t kScanBytes = std::size_t{64} << 20U;

class Stopwatch {
 public:
  explicit Stopwatch(unsigned rounds) : rounds_(std::max(rounds, 1U)) {}

  template <typename Function>
  double best_ns(Function function) {
    Nanos best = kNever;
    for (unsigned round = 0; round < rounds_; ++round) {
      const Nanos start = clock_.work_done();
      function();
      best = std::min(best, clock_.work_done() - start);
    }
    return static_cast<double>(std::max<Nanos>(best, 1));
  }

  template <typename Function>
  double gb_per_s(std::size_t bytes, Function function) {
    return static_cast<double>(bytes) / best_ns(function);
  }

 private:
  unsigned rounds_;
  WallClock clock_;
};

template <typename Function>
void in_pieces(Bytes bytes, std::size_t piece_bytes, Function function) {
  for (std::size_t at = 0; at < bytes.size(); at += piece_bytes) {
    function(bytes.subspan(at, std::min(piece_bytes, bytes.size() - at)));
  }
}

// The sample is cut into lines that each hold a mark. The other patterns are seldom found.
void time_grep(Stopwatch& watch, Bytes sample, Calibration& calibration) {
  constexpr std::size_t kLineBytes = 80;
  constexpr std::string_view kMark = "@@\n";
  std::vector<std::byte> text(kScanBytes);
  for (std::size_t at = 0; at < text.size(); at += sample.size()) {
    std::memcpy(&text[at], sample.data(), std::min(sample.size(), text.size() - at));
  }
  for (std::size_t at = 0; at + kLineBytes <= text.size(); at += kLineBytes) {
    std::memcpy(&text[at], kMark.data(), kMark.size());
  }
  const auto rate = [&](const std::string& pattern, Bytes bytes) {
    const grep::Search search(grep::parse({&pattern, 1}, grep::Syntax::kBasic, false), false, 0);
    return watch.gb_per_s(bytes.size(), [&] {
      in_pieces(bytes, ComputeOptions().part_bytes, [&](Bytes piece) { search.on_host(piece); });
    });
  };
  calibration.grep_strings = rate("warning", text);
  calibration.grep_expression = rate("^[a-z]*.[a-z]*$", Bytes(text).first(kScanBytes / 16));
  calibration.grep_line_ns = kLineBytes / rate("@@", Bytes(text).first(kScanBytes / 16));
}

void time_lz4(Stopwatch& watch, Bytes sample, Calibration& calibration) {
  std::vector<std::byte> buffer(lz4_compress_bound(kLz4BlockBytes));
  std::vector<std::vector<std::byte>> blocks;
  in_pieces(sample, kLz4BlockBytes, [&](Bytes content) {
    blocks.emplace_back(buffer.data(), buffer.data() + lz4::compress_block(content, buffer));
  });
  calibration.lz4_compress = watch.gb_per_s(sample.size(), [&] {
    in_pieces(sample, kLz4BlockBytes, [&](Bytes content) { lz4::compress_block(content, buffer); });
  });
  calibration.lz4_checksum = watch.gb_per_s(sample.size(), [&] { lz4::checksum(sample); });
  calibration.lz4_decompress = watch.gb_per_s(sample.size(), [&] {
    for (const auto& block : blocks) static_cast<void>(lz4::decompress_block(block, buffer));
  });
}

std::pair<double, double> time_knn(Stopwatch& watch, KnnType type, Bytes base) {
  const KnnShape shape{type, KnnMetric::kL2, 128, 10, false};
  const std::vector<std::byte> floats = synthetic_vectors(KnnType::kFloat32, 1U << 16U, 3);
  const auto rate = [&](std::size_t queries) {
    const Bytes some =
        (knn_ranks_floats(shape) ? Bytes(floats) : base).first(queries * knn_query_bytes(shape));
    return watch.gb_per_s(base.size(), [&] { KnnSearch(shape, some).scan(base, 0); });
  };
  return {rate(1), rate(Calibration::kKnnBatch)};
}

// Until a list is full, every row gets its exact key.
double time_exact_keys(Stopwatch& watch) {
  constexpr std::size_t kQueries = 64;
  const KnnShape shape{KnnType::kFloat32, KnnMetric::kL2, 384, 128, false};
  const std::size_t row_bytes = knn_vector_bytes(shape);
  const std::vector<std::byte> rows = synthetic_vectors(shape.type, shape.k * row_bytes, 4);
  const Bytes queries = Bytes(rows).first(kQueries * row_bytes);
  return watch.gb_per_s(kQueries * rows.size(), [&] { KnnSearch(shape, queries).scan(rows, 0); });
}

// Two threads wake each other in turn. One's CPU time for a turn is what a handoff costs.
double time_handoff(Stopwatch& watch) {
  constexpr unsigned kTurns = 2000;
  WallClock clock;
  const auto mutex = clock.make_mutex();
  const auto turned = clock.make_condition();
  unsigned turn = 0;
  const auto play = [&](unsigned player) {
    const std::lock_guard lock(*mutex);
    for (unsigned played = 0; played < kTurns; ++played) {
      while (turn != player) turned->wait_until(*mutex, kNever);
      turn = 1 - player;
      turned->notify_all();
    }
  };
  const double all_turns_ns = watch.best_ns([&] {
    const auto partner = clock.spawn([&] { play(1); });
    play(0);
    partner->join();
  });
  return all_turns_ns / kTurns;
}

}  // namespace

Calibration calibrate(Bytes sample, unsigned rounds) {
  Stopwatch watch(rounds);
  Calibration calibration;
  const std::vector<std::byte> bytes = synthetic_vectors(KnnType::kUint8, kScanBytes, 1);
  std::vector<std::byte> part(ComputeOptions().part_bytes);
  calibration.copy = watch.gb_per_s(bytes.size(), [&] {
    in_pieces(bytes, part.size(), [&](Bytes piece) {
      std::memcpy(part.data(), piece.data(), piece.size());
      asm volatile("" : : "r"(part.data()) : "memory");  // or only the last copy would be made
    });
  });
  calibration.crc32c = watch.gb_per_s(bytes.size(), [&] { crc32c(bytes); });
  time_grep(watch, sample, calibration);
  time_lz4(watch, sample, calibration);
  std::tie(calibration.knn_int_one, calibration.knn_int_batch) =
      time_knn(watch, KnnType::kUint8, bytes);
  std::tie(calibration.knn_float_one, calibration.knn_float_batch) =
      time_knn(watch, KnnType::kFloat32, synthetic_vectors(KnnType::kFloat32, kScanBytes, 2));
  std::tie(calibration.knn_half_one, calibration.knn_half_batch) =
      time_knn(watch, KnnType::kFloat16, synthetic_vectors(KnnType::kFloat16, kScanBytes, 2));
  calibration.knn_exact = time_exact_keys(watch);
  calibration.handoff_ns = time_handoff(watch);
  return calibration;
}

Nanos time_decisions(unsigned count) {
  using namespace placement;
  constexpr std::uint64_t kBytes = 4096;
  WallClock clock;
  Placer placer(clock, true);
  const auto history = placer.history({KernelId::kCrc32c});
  const std::array<Residency, 3> cases{{{kBytes, 0, 0}, {0, kBytes, 0}, {0, 0, kBytes}}};
  // Every route has been measured, as in a running system, so that each decision is a full one.
  for (const Residency& cached : cases) {
    for (const Side side : {Side::kHost, Side::kDevice}) {
      Booking booking;
      placer.book(side, *history, cached, booking);
      const Nanos now = clock.now();
      for (const Station way : {kStorage, kSend, kFetch})
        placer.moved(booking, way, {now, now + 1000});
      placer.executed(booking, 500);
      placer.finish(booking, 500);
    }
  }
  std::vector<Booking> bookings(1024);
  Nanos taken = 0;
  for (unsigned done = 0; done < count;) {
    const Nanos start = clock.work_done();
    for (std::size_t index = 0; index < bookings.size() && done < count; ++index, ++done) {
      placer.decide_part(*history, cases[done % cases.size()], 0, bookings[index]);
    }
    taken += clock.work_done() - start;
    for (Booking& booking : bookings) placer.finish(booking, 0);
  }
  return taken;
}

}  // namespace omniflash
