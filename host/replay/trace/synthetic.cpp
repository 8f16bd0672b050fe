#include "host/replay/trace/synthetic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "driver/base/error.hpp"
#include "host/replay/trace/fields.hpp"

namespace omniflash::sim {
namespace {

// Calm spells and bursts take turns. Their lengths are in requests, on average.
constexpr double kCalmRequests = 300;
constexpr double kBurstRequests = 100;
constexpr double kBurstSpeed = 4;
// The chance that a request starts where the last of its kind ended.
constexpr double kSequentialShare = 0.25;
// Of the other requests, this share goes to the hot tenth of the addresses.
constexpr double kHotShare = 0.6;

// The standard library's distributions differ between its makers; its engine does not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  double share() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
  bool chance(double of) { return share() < of; }
  std::uint64_t below(std::uint64_t limit) { return engine_() % limit; }
  double exponential(double mean) { return -mean * std::log(1 - share()); }

 private:
  std::mt19937_64 engine_;
};

void require(bool holds, const char* rule) {
  if (!holds) throw InputError(std::string("synthetic workload: ") + rule);
}

void check(const Workload& workload) {
  require(workload.requests >= 1 && workload.requests <= 1'000'000'000,
          "requests must be from 1 to 1,000,000,000");
  require(workload.rate >= 1 && workload.rate <= 1e9, "rate must be from 1 to 1e9 a second");
  require(workload.read_share >= 0 && workload.read_share <= 1, "read_share must be from 0 to 1");
  require(!workload.sizes.empty(), "sizes must not be empty");
  for (const auto& [bytes, weight] : workload.sizes) {
    require(bytes >= 1 && bytes <= kMaxRequestBytes, "sizes must be from 1 byte to 256 MiB");
    require(weight > 0 && std::isfinite(weight), "the weights of sizes must be above 0");
    require(bytes <= workload.span_bytes, "span_bytes must hold the largest of sizes");
  }
}

std::uint32_t pick_size(const Workload& workload, Dice& dice) {
  double left = 0;
  for (const auto& size : workload.sizes) left += size.second;
  left *= dice.share();
  for (const auto& [bytes, weight] : workload.sizes) {
    left -= weight;
    if (left < 0) return bytes;
  }
  return workload.sizes.back().first;
}

}  // namespace

Trace synthetic_trace(const Workload& workload) {
  check(workload);
  Trace trace{
      .format = "synthetic", .time_unit = "ns", .offset_unit = "bytes", .size_unit = "bytes"};
  trace.requests.reserve(workload.requests);
  Dice dice(workload.seed);
  const double calm_gap_ns = 1e9 / workload.rate * (kCalmRequests + kBurstRequests) /
                             (kCalmRequests + kBurstRequests / kBurstSpeed);
  std::array<std::uint64_t, 2> next_page{};
  bool burst = false;
  double time = 0;
  while (trace.requests.size() < workload.requests) {
    const TraceOp op = dice.chance(workload.read_share) ? TraceOp::kRead : TraceOp::kWrite;
    const std::uint32_t bytes = pick_size(workload, dice);
    const std::uint64_t starts = (workload.span_bytes - bytes) / kPageBytes + 1;
    std::uint64_t& page = next_page[static_cast<std::size_t>(op)];
    if (!dice.chance(kSequentialShare) || page >= starts) {
      page = dice.below(dice.chance(kHotShare) ? (starts + 9) / 10 : starts);
    }
    trace.requests.push_back({static_cast<Nanos>(time), page * kPageBytes, bytes, op});
    page += pages_for(bytes);
    time += dice.exponential(burst ? calm_gap_ns / kBurstSpeed : calm_gap_ns);
    if (dice.chance(1 / (burst ? kBurstRequests : kCalmRequests))) burst = !burst;
  }
  trace.recorded_duration = trace.requests.back().time;
  trace.notes.push_back(fmt::format(
      "A synthetic workload, not a recording: seed {}, {} requests at about {} a second in bursts, "
      "{:.0f}% reads, over {:.4g} GiB.",
      workload.seed, grouped(workload.requests), grouped(std::llround(workload.rate)),
      workload.read_share * 100, static_cast<double>(workload.span_bytes) / 0x1p30));
  return trace;
}

}  // namespace omniflash::sim
