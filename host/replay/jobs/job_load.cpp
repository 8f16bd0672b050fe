#include "host/replay/jobs/job_load.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "driver/base/error.hpp"

namespace omniflash {
namespace {

using sim::TraceOp;

constexpr std::uint64_t kMostDepth = 65536;
// A small span never fills the buffer, so the search for its pages must end.
constexpr std::uint32_t kMostRecalledPages = 1U << 18U;

TraceOp change_of(const ReplayJob& job) {
  return job.mix == ReplayJob::Mix::kReadsAndWrites ? TraceOp::kWrite : TraceOp::kTrim;
}

}  // namespace

JobLoad::JobLoad(std::span<const ReplayJob> jobs, std::uint32_t capacity_pages, std::uint64_t seed)
    : jobs_(jobs), capacity_(capacity_pages), seed_(seed) {
  if (jobs.empty() || !std::ranges::is_sorted(jobs, {}, &ReplayJob::group)) {
    throw InputError("a replay needs at least one job, and its jobs in the order of their groups");
  }
  std::map<std::string, std::uint32_t> reports;
  std::map<std::uint32_t, std::uint64_t> depths;
  for (const ReplayJob& job : jobs) {
    check_job(job, std::uint64_t{capacity_pages} * kPageBytes);
    depths[job.group] += job.depth;
    if (depths[job.group] > kMostDepth) {
      throw InputError(
          fmt::format("job {}: over {} requests would be in flight at once", job.name, kMostDepth));
    }
    shape_.depth = std::max<std::uint32_t>(shape_.depth, depths[job.group]);
    shape_.writes |= issues(job, TraceOp::kWrite);
    shape_.trims |= issues(job, TraceOp::kTrim);
    for (const ReplayJob::Direction& direction : job.directions) {
      const auto most = std::ranges::max(direction.sizes, {}, &ReplayJob::Sizes::most).most;
      shape_.most_pages = std::max<std::uint32_t>(shape_.most_pages, pages_for(most) + 1);
    }
    const auto [report, is_new] = reports.try_emplace(job.name, names_.size());
    if (is_new) names_.push_back(job.name);
    report_of_.push_back(report->second);
    const std::uint64_t own_seed = Dice::join(hot_seed(job), running_.size());
    running_.emplace_back(job, own_seed, hot_seed(job));
    handles_.emplace_back(job, own_seed);
  }
  start_next_group(0);
  find_soonest();
}

void JobLoad::start_next_group(Nanos now) {
  for (first_ = end_; end_ < jobs_.size() && jobs_[end_].group == jobs_[first_].group; ++end_) {
    running_[end_].start(now);
  }
}

// Moves on to the next group, if this one is over.
void JobLoad::find_soonest() {
  for (;;) {
    const auto group = std::span(running_).subspan(first_, end_ - first_);
    Nanos stop_at = kNever;
    for (const RunningJob& job : group) {
      if (job.job().ends_group && job.over()) stop_at = std::min(stop_at, job.over_at());
    }
    if (stop_at != kNever) {
      for (RunningJob& job : group) job.stop(stop_at);
    }
    soonest_ = first_ + (std::ranges::min_element(group, {}, &RunningJob::due) - group.begin());
    if (end_ == jobs_.size() || !std::ranges::all_of(group, &RunningJob::over)) return;
    start_next_group(std::ranges::max_element(group, {}, &RunningJob::over_at)->over_at());
  }
}

LoadRequest JobLoad::take() {
  RunningJob& job = running_[soonest_];
  LoadRequest request = to_pages(job.take(), 0, capacity_);
  request.measured = request.arrival >= job.measured_from();
  request.handle = handles_[soonest_].next(request.op);
  request.issuer = soonest_;
  request.report = report_of_[soonest_];
  find_soonest();
  return request;
}

void JobLoad::ended(const LoadRequest& request, Nanos now) {
  running_[request.issuer].ended(now);
  find_soonest();
}

double JobLoad::share_done(Nanos now) const {
  double least = 1;
  for (std::size_t i = first_; i < end_; ++i) least = std::min(least, running_[i].share_done(now));
  return std::lerp(first_, end_, least) / static_cast<double>(jobs_.size());
}

Load::Stretch JobLoad::stretch(std::uint32_t report) const {
  Stretch whole{kNever, 0};
  for (std::size_t i = 0; i < running_.size(); ++i) {
    if (report_of_[i] != report) continue;
    whole.from = std::min(whole.from, running_[i].measured_from());
    whole.until = std::max(whole.until, running_[i].over_at());
  }
  return whole;
}

void JobLoad::each_extent(const Visit& visit) const {
  std::map<std::pair<std::uint64_t, std::uint64_t>, bool> changed;
  for (const ReplayJob& job : jobs_) {
    changed[{job.first_byte / kPageBytes, pages_for(job.first_byte + job.span_bytes)}] |=
        issues(job, change_of(job));
  }
  for (const auto& [pages, written] : changed) {
    visit(written ? TraceOp::kWrite : TraceOp::kRead, pages.first, pages.second - pages.first);
  }
}

// They share the past as their rates do. With no rate, a job's depth stands for its speed.
std::vector<JobLoad::Writer> JobLoad::writers() const {
  std::vector<Writer> found;
  for (const ReplayJob& job : jobs_) {
    if (issues(job, change_of(job))) found.push_back({&job, 0});
  }
  const auto rate_of = [](const Writer& writer) {
    const TraceOp op = change_of(*writer.job);
    return direction_of(*writer.job, op).bytes_per_s / mean_request(*writer.job, op);
  };
  const bool all_paced = std::ranges::count(found, 0.0, rate_of) == 0;
  double total = 0;
  for (Writer& writer : found) {
    const ReplayJob& job = *writer.job;
    const double changes = change_of(job) == TraceOp::kWrite ? 1 - job.read_share : 1;
    total += writer.share = all_paced ? rate_of(writer) : job.depth * changes;
  }
  for (Writer& writer : found) writer.share /= total;
  return found;
}

std::function<LoadRequest()> JobLoad::past() const {
  const std::vector<Writer> all = writers();
  std::vector<JobPattern> patterns;
  std::vector<HandleChooser> handles;
  for (const Writer& writer : all) {
    const std::uint64_t hot = hot_seed(*writer.job);
    const std::uint64_t own_seed = Dice::join(~hot, patterns.size());
    patterns.emplace_back(*writer.job, own_seed, hot);
    handles.emplace_back(*writer.job, own_seed);
  }
  return [all, patterns, handles, capacity = capacity_, dice = Dice(~seed_),
          chosen = std::size_t{0}, owes_write = false]() mutable {
    TraceOp op = TraceOp::kWrite;
    if (!std::exchange(owes_write, false)) {
      double left = dice.share();
      for (chosen = 0; chosen + 1 < all.size() && left >= all[chosen].share; ++chosen) {
        left -= all[chosen].share;
      }
      owes_write = all[chosen].job->mix == ReplayJob::Mix::kTrimThenWrite;
      op = change_of(*all[chosen].job);
    }
    LoadRequest request = to_pages(patterns[chosen].next(op), 0, capacity);
    request.handle = handles[chosen].next(op);
    return request;
  };
}

// What a sequential job wrote last lies at the end of its span, not where it is about to write.
void JobLoad::recall_writes(const std::function<bool(std::uint32_t)>& take) const {
  if (!shape_.writes) return;
  const std::vector<Writer> all = writers();
  const auto next = past();
  for (std::uint32_t tried = 0; tried < kMostRecalledPages; ++tried) {
    const LoadRequest write = next();
    if (write.op != TraceOp::kWrite) continue;
    const auto in_order = std::ranges::find_if(all, [&](const Writer& writer) {
      return direction_of(*writer.job, TraceOp::kWrite).random_share == 0 &&
             write.offset - writer.job->first_byte < writer.job->span_bytes;
    });
    for (std::uint32_t page = write.first_page; page < write.first_page + write.pages; ++page) {
      ++tried;
      std::uint32_t recalled = page;
      if (in_order != all.end()) {
        const ReplayJob& job = *in_order->job;
        const std::uint64_t last = pages_for(job.first_byte + job.span_bytes) - 1;
        recalled = last - std::min<std::uint64_t>(last, page - job.first_byte / kPageBytes);
      }
      if (!take(recalled)) return;
    }
  }
}

std::string JobLoad::past_identity() const {
  std::string identity = fmt::format("jobs {}", seed_);
  for (const auto& [job, share] : writers()) {
    identity +=
        fmt::format("\n{} {} {} {} {} {} {} {} {} {} {}", share, static_cast<int>(job->mix),
                    job->first_byte, job->span_bytes, static_cast<int>(job->spread), job->skew,
                    job->zones, job->skip_bytes, job->run_length, job->run_stays, job->seed);
    const ReplayJob::Direction& direction = direction_of(*job, change_of(*job));
    identity += fmt::format(" {} {} {} {}", direction.alignment, direction.random_share,
                            job->handles, job->handles_at_random);
    for (const ReplayJob::Sizes& sizes : direction.sizes) {
      identity += fmt::format(" {}-{}/{}", sizes.least, sizes.most, sizes.weight);
    }
  }
  return identity;
}

}  // namespace omniflash
