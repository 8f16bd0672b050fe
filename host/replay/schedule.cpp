#include "host/replay/schedule.hpp"

#include <algorithm>
#include <random>
#include <ranges>
#include <unordered_set>

#include "driver/base/error.hpp"

namespace omniflash {

ReplaySchedule::ReplaySchedule(const sim::Trace& trace, std::uint32_t capacity_pages, double speed,
                               std::uint32_t repeat)
    : trace_(trace), capacity_(capacity_pages), speed_(speed), repeat_(repeat) {
  // A repeat follows the last request by the trace's mean gap.
  const Nanos span = trace.requests.back().time;
  period_ = span + span / std::max<std::size_t>(1, trace.requests.size() - 1);
  if (static_cast<double>(period_) * repeat / std::min(speed, 1.0) > 0x1p62) {
    throw InputError("the replay would last over a century; raise --speed or lower --repeat");
  }
}

// A read or write covers every page that it touches, and a trim only those that it covers whole.
ScheduledRequest ReplaySchedule::in_lap(const sim::TraceRequest& request, std::uint64_t lap) const {
  const std::uint64_t begin = request.offset % kPageBytes;
  const std::uint64_t end = begin + request.bytes;
  const bool is_trim = request.op == sim::TraceOp::kTrim;
  const std::uint64_t skipped = is_trim ? pages_for(begin) : 0;
  const std::uint64_t last = is_trim ? std::max(skipped, end / kPageBytes) : pages_for(end);
  const Nanos time = request.time + lap * period_;
  return {speed_ == 1 ? time : static_cast<Nanos>(static_cast<double>(time) / speed_),
          static_cast<std::uint32_t>(
              (request.offset / kPageBytes + skipped + lap * kRepeatShiftPages) % capacity_),
          static_cast<std::uint32_t>(last - skipped), request.op};
}

ScheduledRequest ReplaySchedule::at(std::uint64_t index) const {
  return in_lap(trace_.requests[index % trace_.requests.size()], index / trace_.requests.size());
}

std::vector<std::uint32_t> ReplaySchedule::pages_written_before(std::uint32_t count,
                                                                std::uint64_t seed) const {
  std::vector<std::uint32_t> newest_first;
  std::unordered_set<std::uint32_t> seen;
  const std::uint32_t back = capacity_ - kRepeatShiftPages % capacity_;
  const auto add = [&](std::uint64_t page) {
    if (newest_first.size() < count && seen.insert(page % capacity_).second)
      newest_first.push_back(page % capacity_);
  };
  for (const sim::TraceRequest& request : trace_.requests | std::views::reverse) {
    if (newest_first.size() == count) break;
    if (request.op != sim::TraceOp::kWrite) continue;
    const ScheduledRequest write = in_lap(request, 0);
    for (std::uint64_t page = write.pages; page-- > 0;) add(write.first_page + page + back);
  }
  // Each page of one repeat was written a shift further back by the repeat before.
  for (std::size_t i = 0; i < newest_first.size() && newest_first.size() < count; ++i) {
    add(std::uint64_t{newest_first[i]} + back);
  }
  for (std::mt19937_64 random(seed); newest_first.size() < count;) add(random());
  std::ranges::reverse(newest_first);
  return newest_first;
}

void ReplaySchedule::describe(const ftl::Config& config, sim::AgePlan& plan) const {
  const ftl::Striping striping(config);
  plan.uses.assign(striping.stripes, sim::StripeUse::kUnused);
  const auto mark = [&](std::uint32_t first_page, std::uint32_t pages, sim::StripeUse use) {
    for (std::uint32_t stripe = first_page / striping.data;
         stripe * striping.data < first_page + pages; ++stripe) {
      plan.uses[stripe] = std::max(plan.uses[stripe], use);
    }
  };
  for (std::uint64_t index = 0; index < size(); ++index) {
    const ScheduledRequest request = at(index);
    const auto use =
        request.op == sim::TraceOp::kRead ? sim::StripeUse::kRead : sim::StripeUse::kWritten;
    const std::uint32_t before_end = std::min(request.pages, capacity_ - request.first_page);
    mark(request.first_page, before_end, use);
    mark(0, std::min(request.pages - before_end, capacity_), use);
  }
  plan.buffered = pages_written_before(std::min(config.flush_above_pages, capacity_), plan.seed);
  for (const std::uint32_t page : plan.buffered) mark(page, 1, sim::StripeUse::kWritten);
}

}  // namespace omniflash
