#include "host/replay/jobs/pattern.hpp"

#include <algorithm>
#include <cmath>

#include "driver/base/error.hpp"

namespace omniflash {
namespace {

using sim::TraceOp;
using Mix = ReplayJob::Mix;
using Spread = ReplayJob::Spread;

constexpr TraceOp kOps[] = {TraceOp::kRead, TraceOp::kWrite, TraceOp::kTrim};
constexpr Nanos kLongestTimeNs = Nanos{1} << 56U;

bool is_share(double value) { return value >= 0 && value <= 1; }

bool is_sound(const ReplayJob::Direction& direction) {
  const auto sound = [](const ReplayJob::Sizes& it) {
    return it.least != 0 && it.least <= it.most && it.most <= sim::kMaxRequestBytes &&
           it.weight > 0 && std::isfinite(it.weight);
  };
  return !direction.sizes.empty() && std::ranges::all_of(direction.sizes, sound) &&
         direction.alignment != 0 && is_share(direction.random_share) &&
         (direction.bytes_per_s == 0 || direction.bytes_per_s >= 1);
}

bool has_sound_spread(const ReplayJob& job) {
  if (job.spread == Spread::kZipf) return job.skew > 0 && job.skew <= 100;
  if (job.spread == Spread::kPareto) return job.skew > 0 && job.skew < 1;
  const auto shares = [](const auto& zone) {
    return is_share(zone.first) && is_share(zone.second);
  };
  return job.spread != Spread::kZoned ||
         (!job.zones.empty() && std::ranges::all_of(job.zones, shares));
}

}  // namespace

void check_job(const ReplayJob& job, std::uint64_t capacity_bytes) {
  const auto require = [&](bool holds, const char* rule) {
    if (!holds) throw InputError("job " + job.name + ": " + rule);
  };
  require(is_share(job.read_share), "its share of reads must be from 0 to 1");
  require(job.first_byte < capacity_bytes && job.span_bytes <= capacity_bytes - job.first_byte,
          "it reaches past the end of the drive");
  for (const TraceOp op : kOps) {
    require(is_sound(direction_of(job, op)), "a size, an alignment or a rate is out of range");
    require(!issues(job, op) || smallest_request(job, op) <= job.span_bytes,
            "its span is smaller than one request");
  }
  require(has_sound_spread(job), "its distribution is out of range");
  require(job.depth != 0 && job.run_length != 0 && job.think_requests != 0,
          "its depth and its counts must be at least 1");
  require(job.runtime_ns != 0 || job.most_bytes != 0 || job.most_requests != 0, "it never ends");
  require(std::max({job.delay_ns, job.ramp_ns, job.runtime_ns, job.think_ns}) <= kLongestTimeNs,
          "it has a time of over two years");
}

bool issues(const ReplayJob& job, TraceOp op) {
  if (op == TraceOp::kTrim) return job.mix != Mix::kReadsAndWrites;
  if (job.mix != Mix::kReadsAndWrites) return op == TraceOp::kWrite && job.mix != Mix::kTrims;
  return op == TraceOp::kRead ? job.read_share > 0 : job.read_share < 1;
}

std::uint32_t smallest_request(const ReplayJob& job, TraceOp op) {
  return std::ranges::min(direction_of(job, op).sizes, {}, &ReplayJob::Sizes::least).least;
}

double mean_request(const ReplayJob& job, TraceOp op) {
  double bytes = 0;
  double weights = 0;
  for (const ReplayJob::Sizes& sizes : direction_of(job, op).sizes) {
    bytes += sizes.weight * (sizes.least + sizes.most - sizes.most % sizes.least) / 2;
    weights += sizes.weight;
  }
  return bytes / weights;
}

JobPattern::JobPattern(const ReplayJob& job, std::uint64_t seed, std::uint64_t hot_seed)
    : job_(&job), dice_(seed) {
  std::pair<std::uint64_t, std::uint32_t> previous;
  for (const TraceOp op : kOps) {
    if (!issues(job, op)) continue;
    const std::uint32_t alignment = direction_of(job, op).alignment;
    const std::pair grid{(job.span_bytes - smallest_request(job, op)) / alignment + 1, alignment};
    if (grid != previous) choosers_.emplace_back(job, grid.first, hot_seed);
    chooser_of_[static_cast<std::size_t>(op)] = choosers_.size() - 1;
    previous = grid;
  }
}

// A size that would pass the end of the span gives way to the largest that does not.
std::uint32_t JobPattern::draw_size(TraceOp op, std::uint64_t room) {
  const std::vector<ReplayJob::Sizes>& all = direction_of(*job_, op).sizes;
  auto chosen = all.begin();
  if (all.size() > 1) {
    double left = 0;
    for (const ReplayJob::Sizes& sizes : all) left += sizes.weight;
    left *= dice_.share();
    for (; chosen + 1 != all.end() && left >= chosen->weight; ++chosen) left -= chosen->weight;
  }
  const std::uint32_t multiples = chosen->most / chosen->least;
  const std::uint64_t bytes = chosen->least * (multiples == 1 ? 1 : 1 + dice_.below(multiples));
  if (bytes <= room) return bytes;
  std::uint64_t largest = 0;
  for (const ReplayJob::Sizes& sizes : all) {
    const std::uint64_t most = std::min<std::uint64_t>(room, sizes.most);
    largest = std::max(largest, most - most % sizes.least);
  }
  return largest;
}

sim::TraceRequest JobPattern::next(TraceOp op) {
  const ReplayJob& job = *job_;
  if (job.mix == Mix::kTrimThenWrite && op == TraceOp::kWrite) {
    return {0, last_.offset, last_.bytes, op};
  }
  const ReplayJob::Direction& direction = direction_of(job, op);
  std::uint64_t& place = next_place_[static_cast<std::size_t>(op)];
  if (run_left_ != 0) {
    --run_left_;
    place = last_.offset - job.first_byte + (job.run_stays ? 0 : last_.bytes);
  } else {
    run_left_ = job.run_length - 1;
    if (dice_.chance(direction.random_share)) {
      place =
          choosers_[chooser_of_[static_cast<std::size_t>(op)]].next(dice_) * direction.alignment;
    }
  }
  if (place > job.span_bytes - smallest_request(job, op)) place = 0;
  last_ = {0, job.first_byte + place, draw_size(op, job.span_bytes - place), op};
  place += last_.bytes + std::min(job.skip_bytes, job.span_bytes);
  return last_;
}

}  // namespace omniflash
