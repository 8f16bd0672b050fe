// A trace as one drive sees it: repeated, sped up, rounded out to pages and folded into its size.
#pragma once

#include <cstdint>
#include <vector>

#include "host/replay/trace/trace.hpp"
#include "sim/model/ageing/ageing.hpp"

namespace omniflash {

struct ScheduledRequest {
  Nanos arrival;
  std::uint32_t first_page;
  std::uint32_t pages;  // they may wrap past the end; none for a trim of less than a page
  sim::TraceOp op;
};

class ReplaySchedule {
 public:
  // Many traces write less than the buffer holds, so each repeat moves by this many pages.
  static constexpr std::uint64_t kRepeatShiftPages = 1000003;

  // The trace must outlive this. Throws InputError if the run would be too long to time.
  ReplaySchedule(const sim::Trace& trace, std::uint32_t capacity_pages, double speed,
                 std::uint32_t repeat);

  std::uint64_t size() const { return trace_.requests.size() * repeat_; }
  ScheduledRequest at(std::uint64_t index) const;

  // Fills in `uses` and `buffered`. The buffer gets what earlier repeats would have left there.
  void describe(const ftl::Config& config, sim::AgePlan& plan) const;
  // Distinct pages, oldest first. `count` must not exceed the capacity.
  std::vector<std::uint32_t> pages_written_before(std::uint32_t count, std::uint64_t seed) const;

 private:
  ScheduledRequest in_lap(const sim::TraceRequest& request, std::uint64_t lap) const;

  const sim::Trace& trace_;
  std::uint32_t capacity_;
  double speed_;
  std::uint32_t repeat_;
  Nanos period_;
};

}  // namespace omniflash
