#include "host/replay/replay.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <ctime>
#include <optional>

#include "driver/base/error.hpp"
#include "driver/base/wall_clock.hpp"
#include "driver/commands.hpp"
#include "host/replay/array.hpp"
#include "host/replay/card.hpp"
#include "host/replay/checker.hpp"
#include "host/replay/drive.hpp"
#include "host/replay/schedule.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash {
namespace {

constexpr Nanos kLongestDeadlineNs = ~std::uint32_t{0};

Nanos thread_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * Nanos{1000000000} + time.tv_nsec;
}

class Replayer {
 public:
  Replayer(const ReplaySchedule& schedule, const ReplayOptions& options, ReplayDrive& drive,
           Clock& clock, ReplayResult& result)
      : schedule_(schedule),
        options_(options),
        drive_(drive),
        transport_(drive.transport()),
        clock_(clock),
        result_(result),
        capacity_(result.capacity_pages),
        pair_(drive.pair()),
        slots_(drive.depth()) {
    for (std::uint16_t slot = drive.depth(); slot-- > 0;) free_slots_.push_back(slot);
    if (options.checking == Checking::kNone) return;
    checker_.emplace(capacity_, options.age != sim::Age::kNone, carried_bytes(options));
  }

  void run() {
    const std::function<void()> idle = [this] { report_progress(); };
    start_ = clock_.now();
    take_next_request();
    while (!sent_all() || pair_.outstanding() != 0) {
      const Nanos due = sent_all() || pair_.full() ? kNever : start_ + rest_.arrival;
      if (const std::optional<Completion> completion = drive_.completion_before(due, idle)) {
        complete(*completion);
      } else {
        submit();
      }
    }
    drive_.collect_results(start_);
    result_.verified_pages = checker_ ? checker_->checked_pages() : 0;
    result_.mismatches = checker_ ? checker_->mismatches() : 0;
  }

 private:
  struct Slot {
    std::uint64_t request = 0;
    ScheduledRequest part{};
    Nanos waited_ns = 0;  // for this place in the queue
    std::vector<std::uint32_t> versions;
  };

  bool sent_all() const { return taken_ == schedule_.size() && rest_.pages == 0; }

  void report_progress() const {
    if (!options_.progress) return;
    options_.progress(static_cast<double>(taken_ - 1) / static_cast<double>(schedule_.size()));
  }

  // Passes over trims that cover no whole page, which end at once.
  void take_next_request() {
    while (rest_.pages == 0 && !sent_all()) {
      const std::uint64_t index = taken_++;
      rest_ = schedule_.at(index);
      result_.arrival_ns[index] = rest_.arrival;
      result_.op[index] = static_cast<std::uint8_t>(rest_.op);
      if (index == schedule_.size() * 3 / 4)
        result_.free_blocks_at_three_quarters = drive_.free_blocks();
      if (index % kRequestsPerProgress == 0) report_progress();
    }
  }

  // A request that is too long for one command, or wraps, goes as several.
  void submit() {
    const std::uint16_t id = free_slots_.back();
    free_slots_.pop_back();
    Slot& slot = slots_[id];
    slot.request = taken_ - 1;
    slot.part = rest_;
    slot.part.pages = std::min({rest_.pages, kMaxTransferPages, capacity_ - rest_.first_page});
    if (checker_) begin_checks(slot, drive_.data_of(id));

    Opcode opcode = rest_.op == sim::TraceOp::kRead ? Opcode::kRead : Opcode::kWriteZeroes;
    if (rest_.op == sim::TraceOp::kWrite) {
      opcode = Opcode::kWrite;
      transport_.to_device(drive_.buffer_of(id), slot.part.pages * kPageBytes);
    }
    Command command = io_command(opcode, rest_.first_page, slot.part.pages, drive_.buffer_of(id));
    command.id = id;
    if (opcode == Opcode::kRead && options_.deadline_ns != 0) {
      slot.waited_ns = clock_.now() - start_ - rest_.arrival;
      const Nanos left = options_.deadline_ns - std::min(slot.waited_ns, options_.deadline_ns - 1);
      command.io.deadline = {static_cast<std::uint32_t>(std::min(left, kLongestDeadlineNs)),
                             kDeadlineAdvisory};
    }
    pair_.submit(command);
    rest_.first_page = (rest_.first_page + slot.part.pages) % capacity_;
    rest_.pages -= slot.part.pages;
    take_next_request();
  }

  void complete(const Completion& completion) {
    const Slot& slot = slots_[completion.id];
    if (status_of(completion) != Status::kSuccess) {
      throw Error(fmt::format("request {} failed under policy {}: {}", slot.request + 1,
                              options_.policy, describe(status_of(completion))));
    }
    if (slot.part.op == sim::TraceOp::kRead) {
      transport_.from_device(drive_.buffer_of(completion.id), slot.part.pages * kPageBytes);
    }
    if (checker_) end_checks(slot, drive_.data_of(completion.id));
    result_.latency_ns[slot.request] = clock_.now() - start_ - slot.part.arrival;
    if ((completion.result & kResultMetGc) != 0) result_.met_gc[slot.request] = 1;
    if (slot.part.op == sim::TraceOp::kRead && options_.deadline_ns != 0) {
      if ((completion.result & kResultLate) != 0) result_.predicted_late[slot.request] = 1;
      Nanos& predicted = result_.predicted_ns[slot.request];
      predicted = std::max(predicted, slot.waited_ns + remaining_ns_of(completion.result));
    }
    free_slots_.push_back(completion.id);
  }

  void begin_checks(Slot& slot, std::byte* data) {
    slot.versions.clear();
    for (std::uint32_t i = 0; i < slot.part.pages; ++i, data += kPageBytes) {
      const std::uint32_t page = slot.part.first_page + i;
      std::byte* contents = slot.part.op == sim::TraceOp::kWrite ? data : nullptr;
      slot.versions.push_back(slot.part.op == sim::TraceOp::kRead
                                  ? checker_->begin_read(page)
                                  : checker_->begin_write(page, contents));
    }
  }

  void end_checks(const Slot& slot, const std::byte* data) {
    for (std::uint32_t i = 0; i < slot.part.pages; ++i, data += kPageBytes) {
      const std::uint32_t page = slot.part.first_page + i;
      slot.part.op == sim::TraceOp::kRead ? checker_->end_read(page, slot.versions[i], data)
                                          : checker_->end_write(page, slot.versions[i]);
    }
  }

  const ReplaySchedule& schedule_;
  const ReplayOptions& options_;
  ReplayDrive& drive_;
  Transport& transport_;
  Clock& clock_;
  ReplayResult& result_;
  std::uint32_t capacity_;
  QueuePair& pair_;
  std::vector<Slot> slots_;
  std::vector<std::uint16_t> free_slots_;
  std::optional<ReplayChecker> checker_;
  ScheduledRequest rest_{};  // what is not yet sent of the newest request
  std::uint64_t taken_ = 0;
  Nanos start_ = 0;
};

}  // namespace

ReplayResult replay(const sim::Trace& trace, const ReplayOptions& options) {
  const bool on_card = options.backend == "xrt";
  if (on_card) check_replay_on_card(options);
  if (options.deadline_ns != 0 && options.drives != 1) {
    throw InputError("--deadline is for one drive; an array sets its own");
  }
  ReplayResult result{.stripe_width = replayed_profile(options).stripe_width};
  const Nanos began = thread_cpu_ns();
  const auto aged = [&] { result.ageing_cpu_ns = thread_cpu_ns() - began; };
  const auto ended = [&] { result.replay_cpu_ns = thread_cpu_ns() - began - result.ageing_cpu_ns; };
  if (options.drives != 1) {
    replay_array(trace, options, result, aged);
    ended();
    return result;
  }
  result.capacity_pages = sim::ftl_config(replayed_profile(options), options.policy).capacity_pages;
  const ReplaySchedule schedule(trace, result.capacity_pages, options.speed, options.repeat);
  result.make_room(schedule.size());
  if (options.deadline_ns != 0) {
    result.predicted_late.resize(schedule.size());
    result.predicted_ns.resize(schedule.size());
  }
  sim::SimClock simulated;
  WallClock wall;
  Clock& clock = on_card ? static_cast<Clock&>(wall) : simulated;
  const auto describe = [&](const auto& config, auto& plan) { schedule.describe(config, plan); };
  ReplayDrive drive(options, 0, clock, describe, result);
  aged();
  Replayer(schedule, options, drive, clock, result).run();
  ended();
  if (options.inspect) options.inspect(drive.backend());
  return result;
}

}  // namespace omniflash
