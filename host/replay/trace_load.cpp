#include "host/replay/trace_load.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "driver/base/error.hpp"

namespace omniflash {

using sim::TraceOp;

TraceLoad::TraceLoad(const sim::Trace& trace, std::uint32_t capacity_pages, double speed,
                     std::uint32_t repeat)
    : requests_(trace.requests), capacity_(capacity_pages), speed_(speed) {
  if (requests_.empty() || repeat == 0 || !(speed > 0)) {
    throw InputError("a replay needs a request, a repeat and a speed above 0");
  }
  // A repeat follows the last request by the trace's mean gap.
  const Nanos span = requests_.back().time;
  period_ = span + span / std::max<std::size_t>(1, requests_.size() - 1);
  if (static_cast<double>(period_) * repeat / std::min(speed, 1.0) > 0x1p62) {
    throw InputError("the replay would last over a century; raise --speed or lower --repeat");
  }
  shape_.requests = requests_.size() * repeat;
  for (const sim::TraceRequest& request : requests_) {
    shape_.writes |= request.op == TraceOp::kWrite;
    shape_.trims |= request.op == TraceOp::kTrim;
    if (request.op == TraceOp::kTrim) continue;
    shape_.most_pages = std::max<std::uint32_t>(shape_.most_pages, pages_for(request.bytes) + 1);
  }
  next_ = at(0);
}

LoadRequest TraceLoad::at(std::uint64_t index) const {
  const std::uint64_t lap = index / requests_.size();
  LoadRequest request =
      to_pages(requests_[index % requests_.size()], lap * kRepeatShiftPages, capacity_);
  const Nanos time = request.arrival + lap * period_;
  request.arrival = speed_ == 1 ? time : static_cast<Nanos>(static_cast<double>(time) / speed_);
  return request;
}

LoadRequest TraceLoad::take() { return std::exchange(next_, at(++taken_)); }

double TraceLoad::share_done(Nanos /*now*/) const {
  return static_cast<double>(taken_) / static_cast<double>(shape_.requests);
}

void TraceLoad::each_extent(const Visit& visit) const {
  for (std::uint64_t index = 0; index < shape_.requests; ++index) {
    const LoadRequest request = at(index);
    const std::uint32_t before_end = std::min(request.pages, capacity_ - request.first_page);
    if (before_end != 0) visit(request.op, request.first_page, before_end);
    if (before_end == request.pages) continue;
    visit(request.op, 0, std::min(request.pages - before_end, capacity_));
  }
}

// Each page of one repeat was written a shift further back by the repeat before.
void TraceLoad::recall_writes(const std::function<bool(std::uint32_t)>& take) const {
  const std::uint64_t back = capacity_ - kRepeatShiftPages % capacity_;
  std::vector<std::uint32_t> pages;
  std::unordered_set<std::uint32_t> seen;
  const auto add_earlier = [&](std::uint64_t later) {
    const auto page = static_cast<std::uint32_t>((later + back) % capacity_);
    if (!seen.insert(page).second) return true;
    pages.push_back(page);
    return take(page);
  };
  for (const sim::TraceRequest& request : requests_ | std::views::reverse) {
    if (request.op != TraceOp::kWrite) continue;
    const LoadRequest write = to_pages(request, 0, capacity_);
    for (std::uint64_t page = write.pages; page-- > 0;) {
      if (!add_earlier(write.first_page + page)) return;
    }
  }
  for (std::size_t i = 0; i < pages.size() && add_earlier(pages[i]); ++i) {
  }
}

// The laps go backwards, so that those which are replayed do not come just after themselves.
std::function<LoadRequest()> TraceLoad::past() const {
  std::vector<sim::TraceRequest> changes;
  std::ranges::copy_if(requests_, std::back_inserter(changes),
                       [](const sim::TraceRequest& it) { return it.op != TraceOp::kRead; });
  const std::uint64_t back = capacity_ - kRepeatShiftPages % capacity_;
  return [changes = std::move(changes), capacity = capacity_, back, shift = back,
          next = std::size_t{0}]() mutable {
    if (next == changes.size()) {
      next = 0;
      shift = (shift + back) % capacity;
    }
    return to_pages(changes[next++], shift, capacity);
  };
}

std::string TraceLoad::past_identity() const {
  std::string identity = "trace";
  for (const sim::TraceRequest& request : requests_) {
    if (request.op == TraceOp::kRead) continue;
    const LoadRequest change = to_pages(request, 0, capacity_);
    const std::uint32_t words[] = {change.first_page,
                                   change.pages * 2 + (change.op == TraceOp::kTrim ? 1 : 0)};
    identity.append(reinterpret_cast<const char*>(words), sizeof words);
  }
  return identity;
}

}  // namespace omniflash
