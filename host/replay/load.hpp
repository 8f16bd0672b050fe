// A source of requests, as the replay loop and ageing see it. A trace and jobs are the two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "driver/abi/command.hpp"
#include "host/replay/trace/trace.hpp"

namespace omniflash {

struct LoadRequest {
  Nanos arrival;
  std::uint64_t offset;
  std::uint32_t bytes;
  std::uint32_t first_page;
  std::uint32_t pages;  // they may wrap past the end; none for a trim of less than a page
  sim::TraceOp op;
  bool measured = true;
  PlacementHandle handle = 0;
  std::uint32_t issuer = 0;  // the load's own
  std::uint32_t report = 0;  // an index into Load::report_names()
};

// A read or write covers every page that it touches, and a trim only those that it covers whole.
// The pages are moved on by `shift`, and folded into the capacity.
inline LoadRequest to_pages(const sim::TraceRequest& request, std::uint64_t shift,
                            std::uint32_t capacity_pages) {
  const std::uint64_t begin = request.offset % kPageBytes;
  const std::uint64_t end = begin + request.bytes;
  const bool is_trim = request.op == sim::TraceOp::kTrim;
  const std::uint64_t skipped = is_trim ? pages_for(begin) : 0;
  const std::uint64_t last = is_trim ? std::max(skipped, end / kPageBytes) : pages_for(end);
  const std::uint64_t first = (request.offset / kPageBytes + skipped + shift) % capacity_pages;
  return {request.time,
          request.offset,
          request.bytes,
          static_cast<std::uint32_t>(first),
          static_cast<std::uint32_t>(last - skipped),
          request.op};
}

class Load {
 public:
  struct Shape {
    std::uint32_t depth = 0;       // the most requests in flight; 0 if they come regardless
    std::uint32_t most_pages = 1;  // in a read or a write
    std::uint64_t requests = 0;    // 0 if that is not known
    bool writes = false;
    bool trims = false;
  };
  struct Stretch {
    Nanos from = 0;
    Nanos until = 0;  // at the least
  };
  using Visit = std::function<void(sim::TraceOp, std::uint32_t first_page, std::uint32_t pages)>;

  virtual ~Load() = default;

  virtual Shape shape() const = 0;
  // When the next request arrives, or kNever if none will before another ends.
  virtual Nanos next_due() const = 0;
  virtual LoadRequest take() = 0;
  virtual void ended(const LoadRequest& /*request*/, Nanos /*now*/) {}
  virtual double share_done(Nanos now) const = 0;

  virtual std::vector<std::string> report_names() const { return {}; }
  // Once it has run: when a report's requests were measured.
  virtual Stretch stretch(std::uint32_t /*report*/) const { return {}; }

  // Visits runs of pages, none of which wraps, that cover all that the requests can touch.
  virtual void each_extent(const Visit& visit) const = 0;
  // Calls `take` with the pages that a past like this load wrote last, newest first, until it
  // returns false or there are no more.
  virtual void recall_writes(const std::function<bool(std::uint32_t)>& take) const = 0;
  // The writes and trims of an endless past like this load. It must have writes.
  virtual std::function<LoadRequest()> past() const = 0;
  // Equal for two loads only if their pasts are.
  virtual std::string past_identity() const = 0;
};

// `count` distinct pages, oldest first: the load's last writes, and then any. It must not exceed
// the capacity.
std::vector<std::uint32_t> pages_written_before(const Load& load, std::uint32_t capacity_pages,
                                                std::uint32_t count, std::uint64_t seed);

}  // namespace omniflash
