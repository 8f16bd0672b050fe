#include "host/replay/loop.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "driver/base/assert.hpp"
#include "host/replay/checker.hpp"
#include "host/replay/meter.hpp"

namespace omniflash {
namespace {

using sim::TraceOp;

constexpr Nanos kLongestDeadlineNs = ~std::uint32_t{0};
// Counted in requests and pages together, so that a run of large requests can be interrupted too.
constexpr std::uint64_t kWorkPerProgress = 16384;

class ReplayLoop {
 public:
  ReplayLoop(Load& load, ReplayTarget& target, Clock& clock, const ReplayOptions& options,
             ReplayResult& result)
      : load_(load),
        target_(target),
        clock_(clock),
        options_(options),
        result_(result),
        capacity_(result.capacity_pages),
        meter_(load, options, result),
        slots_(target.slots()),
        free_slots_(target.slots()) {
    std::iota(free_slots_.rbegin(), free_slots_.rend(), 0);
    if (options.checking == Checking::kNone) return;
    checker_.emplace(capacity_, options.age != Ageing::kNone, carried_bytes(options.checking));
  }

  void run() {
    // A trace may be any length behind, so its next request is left in it until it can be sent.
    const bool bounded = load_.shape().depth != 0;
    target_.start();
    start_ = clock_.now();
    for (;;) {
      const Nanos due = bounded || unsent_.empty() ? load_.next_due() : kNever;
      if (due == kNever && free_slots_.size() == slots_.size()) break;
      if (const auto ended = target_.next_end(due == kNever ? kNever : start_ + due)) {
        end_part(*ended);
      } else {
        take_request();
      }
      while (!unsent_.empty() && !free_slots_.empty()) send_part();
    }
    if (!meter_.measuring()) target_.begin_measuring();
    target_.finish(result_);
    meter_.finish();
    result_.verified_pages = checker_ ? checker_->checked_pages() : 0;
    result_.mismatches = checker_ ? checker_->mismatches() : 0;
  }

 private:
  struct Flight {
    LoadRequest request{};
    std::uint64_t row = 0;
    std::uint32_t sent_pages = 0;
    std::uint32_t ended_pages = 0;
    RequestOutcome outcome;
  };
  struct Slot {
    std::uint32_t flight = 0;
    ReplayTarget::Part part{};
    Nanos waited_ns = 0;  // for this place in the queue
    std::vector<std::uint32_t> versions;
  };

  Nanos now() const { return clock_.now() - start_; }

  void note_work(std::uint64_t work) {
    work_ += work;
    if (work_ < kWorkPerProgress || !options_.progress) return;
    work_ = 0;
    options_.progress(load_.share_done(now()));
  }

  void take_request() {
    note_work(1);
    const LoadRequest request = load_.take();
    if (request.measured && !meter_.measuring()) target_.begin_measuring();
    if (free_flights_.empty()) {
      free_flights_.push_back(flights_.size());
      flights_.emplace_back();
    }
    const std::uint32_t id = free_flights_.back();
    free_flights_.pop_back();
    flights_[id] = {request, meter_.arrived(request)};
    // A trim that covers no whole page ends at once.
    request.pages == 0 ? end_request(id) : unsent_.push_back(id);
  }

  void send_part() {
    const std::uint32_t id = free_slots_.back();
    free_slots_.pop_back();
    Slot& slot = slots_[id];
    slot.flight = unsent_.front();
    Flight& flight = flights_[slot.flight];
    const LoadRequest& request = flight.request;
    const std::uint32_t first = (std::uint64_t{request.first_page} + flight.sent_pages) % capacity_;
    const std::uint32_t left = request.pages - flight.sent_pages;
    slot.part = {request.op, first,
                 std::min({left, target_.most_pages(request.op), capacity_ - first})};
    slot.part.handle = request.handle;
    flight.sent_pages += slot.part.pages;
    if (flight.sent_pages == request.pages) unsent_.pop_front();
    if (request.op == TraceOp::kRead && options_.deadline_ns != 0) {
      slot.waited_ns = now() - request.arrival;
      const Nanos within =
          options_.deadline_ns - std::min(slot.waited_ns, options_.deadline_ns - 1);
      slot.part.deadline = {static_cast<std::uint32_t>(std::min(within, kLongestDeadlineNs)),
                            kDeadlineAdvisory};
    }
    if (request.op != TraceOp::kTrim) note_work(slot.part.pages);
    if (checker_) begin_checks(id);
    target_.send(id, slot.part);
  }

  void end_part(const ReplayTarget::Ended& ended) {
    const Slot& slot = slots_[ended.slot];
    Flight& flight = flights_[slot.flight];
    RequestOutcome& outcome = flight.outcome;
    if (checker_) end_checks(ended.slot);
    if (slot.part.op == TraceOp::kRead) {
      outcome.met_gc |= (ended.result & kResultMetGc) != 0;
      outcome.predicted_late |= (ended.result & kResultLate) != 0;
      outcome.predicted_ns =
          std::max(outcome.predicted_ns, slot.waited_ns + remaining_ns_of(ended.result));
      outcome.causes = ended.causes;
    }
    free_slots_.push_back(ended.slot);
    flight.ended_pages += slot.part.pages;
    if (flight.ended_pages == flight.request.pages) end_request(slot.flight);
  }

  // Whatever the target does not account for was spent waiting for it.
  void end_request(std::uint32_t id) {
    auto& [request, row, sent, ended, outcome] = flights_[id];
    const Nanos time = now();
    outcome.latency = time - request.arrival;
    if (request.op == TraceOp::kRead && clock_.simulated()) {
      const Nanos known = std::reduce(outcome.causes.begin(), outcome.causes.end());
      OMNIFLASH_ASSERT(known <= outcome.latency);
      outcome.causes[static_cast<std::size_t>(Cause::kQueue)] += outcome.latency - known;
    }
    meter_.ended(request, row, outcome);
    load_.ended(request, time);
    free_flights_.push_back(id);
  }

  std::byte* data_of(std::uint32_t id) {
    const ReplayTarget::Part& part = slots_[id].part;
    return part.op == TraceOp::kTrim ? nullptr : target_.data(id, part.pages);
  }

  void begin_checks(std::uint32_t id) {
    Slot& slot = slots_[id];
    std::byte* data = data_of(id);
    slot.versions.clear();
    for (std::size_t i = 0; i < slot.part.pages; ++i) {
      const std::uint32_t page = slot.part.first_page + i;
      std::byte* contents = data == nullptr ? nullptr : data + i * kPageBytes;
      slot.versions.push_back(slot.part.op == TraceOp::kRead
                                  ? checker_->begin_read(page)
                                  : checker_->begin_write(page, contents));
    }
  }

  void end_checks(std::uint32_t id) {
    const Slot& slot = slots_[id];
    const std::byte* data = data_of(id);
    for (std::size_t i = 0; i < slot.part.pages; ++i) {
      const std::uint32_t page = slot.part.first_page + i;
      slot.part.op == TraceOp::kRead
          ? checker_->end_read(page, slot.versions[i], data + i * kPageBytes)
          : checker_->end_write(page, slot.versions[i]);
    }
  }

  Load& load_;
  ReplayTarget& target_;
  Clock& clock_;
  const ReplayOptions& options_;
  ReplayResult& result_;
  std::uint32_t capacity_;
  Meter meter_;
  std::optional<ReplayChecker> checker_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> free_slots_;
  std::vector<Flight> flights_;
  std::vector<std::uint32_t> free_flights_;
  std::deque<std::uint32_t> unsent_;
  std::uint64_t work_ = kWorkPerProgress;
  Nanos start_ = 0;
};

}  // namespace

void run_load(Load& load, ReplayTarget& target, Clock& clock, const ReplayOptions& options,
              ReplayResult& result) {
  ReplayLoop(load, target, clock, options, result).run();
}

}  // namespace omniflash
