#include "host/experiments/replay.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cstring>
#include <ctime>
#include <optional>

#include "driver/commands.hpp"
#include "driver/error.hpp"
#include "driver/queue_pair.hpp"
#include "host/experiments/replay_checker.hpp"
#include "host/experiments/replay_schedule.hpp"
#include "host/open/backend.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash {
namespace {

constexpr std::uint64_t kRequestsPerProgress = 4096;
constexpr std::uint64_t kSlotBytes = std::uint64_t{kMaxTransferPages} * kPageBytes;

Nanos thread_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * Nanos{1000000000} + time.tv_nsec;
}

// The rings, a page for the counters, and a buffer for each command in flight.
struct HostLayout {
  explicit HostLayout(std::uint16_t queue_depth)
      : depth(queue_depth),
        counters(QueuePair::bytes_for(depth)),
        buffers(counters + kPageBytes),
        end(buffers + depth * kSlotBytes) {}

  std::uint16_t depth;
  CardAddress counters;
  CardAddress buffers;
  CardAddress end;
};

class Replayer {
 public:
  Replayer(const ReplaySchedule& schedule, const ReplayOptions& options, const HostLayout& layout,
           Backend& backend, Clock& clock, ReplayResult& result)
      : schedule_(schedule),
        options_(options),
        layout_(layout),
        backend_(backend),
        transport_(backend.sim_transport()),
        memory_(transport_.memory().data()),
        clock_(clock),
        result_(result),
        capacity_(backend.card().config().capacity_pages),
        pair_(transport_, 0, 0, layout.depth),
        slots_(layout.depth) {
    enable_device(transport_);
    for (std::uint16_t slot = layout.depth; slot-- > 0;) free_slots_.push_back(slot);
    if (options.checking == Checking::kNone) return;
    const bool whole = options.checking == Checking::kWholePages;
    checker_.emplace(capacity_, options.age != sim::Age::kNone,
                     whole ? kPageBytes : sizeof(sim::StandIn));
  }

  void run() {
    result_.free_blocks_at_start = free_blocks();
    backend_.controller().record_collections();
    start_ = clock_.now();
    take_next_request();
    while (!sent_all() || pair_.outstanding() != 0) {
      const Nanos due = sent_all() || pair_.full() ? kNever : start_ + rest_.arrival;
      if (transport_.wait(pair_.bit(), due)) {
        complete(pair_.poll().value());
      } else {
        submit();
      }
    }
    collect_results();
  }

 private:
  struct Slot {
    std::uint64_t request = 0;
    ScheduledRequest part{};
    std::vector<std::uint32_t> versions;
  };

  bool sent_all() const {
    return result_.arrival_ns.size() == schedule_.size() && rest_.pages == 0;
  }
  CardAddress buffer_of(std::uint16_t slot) const { return layout_.buffers + slot * kSlotBytes; }

  std::uint64_t free_blocks() const {
    const ftl::Ftl& ftl = backend_.controller().ftl();
    std::uint64_t count = 0;
    for (std::uint32_t plane = 0; plane < ftl.striping.planes; ++plane)
      count += ftl.planes[plane].free_blocks;
    return count;
  }

  // Passes over trims that cover no whole page, which end at once.
  void take_next_request() {
    while (rest_.pages == 0 && !sent_all()) {
      const std::uint64_t index = result_.arrival_ns.size();
      rest_ = schedule_.at(index);
      result_.arrival_ns.push_back(rest_.arrival);
      result_.op[index] = static_cast<std::uint8_t>(rest_.op);
      if (index == schedule_.size() * 3 / 4) result_.free_blocks_at_three_quarters = free_blocks();
      if (index % kRequestsPerProgress == 0 && options_.progress) {
        options_.progress(static_cast<double>(index) / static_cast<double>(schedule_.size()));
      }
    }
  }

  // A request that is too long for one command, or wraps, goes as several.
  void submit() {
    const std::uint16_t id = free_slots_.back();
    free_slots_.pop_back();
    Slot& slot = slots_[id];
    slot.request = result_.arrival_ns.size() - 1;
    slot.part = rest_;
    slot.part.pages = std::min({rest_.pages, kMaxTransferPages, capacity_ - rest_.first_page});
    if (checker_) begin_checks(slot, memory_ + buffer_of(id));

    Opcode opcode = rest_.op == sim::TraceOp::kRead ? Opcode::kRead : Opcode::kWriteZeroes;
    if (rest_.op == sim::TraceOp::kWrite) {
      opcode = Opcode::kWrite;
      transport_.to_device(buffer_of(id), slot.part.pages * kPageBytes);
    }
    Command command = io_command(opcode, rest_.first_page, slot.part.pages, buffer_of(id));
    command.id = id;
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
      transport_.from_device(buffer_of(completion.id), slot.part.pages * kPageBytes);
    }
    if (checker_) end_checks(slot, memory_ + buffer_of(completion.id));
    result_.latency_ns[slot.request] = clock_.now() - start_ - slot.part.arrival;
    if ((completion.result & kResultMetGc) != 0) result_.met_gc[slot.request] = 1;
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

  void collect_results() {
    pair_.submit(plain_command(Opcode::kCounters, layout_.counters));
    transport_.wait(pair_.bit(), kNever);
    pair_.poll();
    transport_.from_device(layout_.counters, sizeof(Counters));
    std::memcpy(&result_.counters, memory_ + layout_.counters, sizeof(Counters));
    result_.collections = backend_.controller().collections();
    result_.collections.resize(result_.counters.erased_blocks);  // not those that ended since
    for (sim::CollectionRecord& record : result_.collections) {
      record.start = std::max(transport_.to_clock_time(record.start), start_) - start_;
      record.end = transport_.to_clock_time(record.end) - start_;
    }
    result_.verified_pages = checker_ ? checker_->checked_pages() : 0;
    result_.mismatches = checker_ ? checker_->mismatches() : 0;
  }

  const ReplaySchedule& schedule_;
  const ReplayOptions& options_;
  const HostLayout& layout_;
  Backend& backend_;
  sim::SimTransport& transport_;
  std::byte* memory_;
  Clock& clock_;
  ReplayResult& result_;
  std::uint32_t capacity_;
  QueuePair pair_;
  std::vector<Slot> slots_;
  std::vector<std::uint16_t> free_slots_;
  std::optional<ReplayChecker> checker_;
  ScheduledRequest rest_{};  // what is not yet sent of the newest request
  Nanos start_ = 0;
};

}  // namespace

ReplayResult replay(const sim::Trace& trace, const ReplayOptions& options) {
  sim::Profile profile = options.profile;
  if (!profile.has_flash()) {
    throw InputError(fmt::format("profile {} has no NAND to replay a trace on", profile.name));
  }
  if (!sim::policy_traits(options.policy).uses_rain) profile.stripe_width = 0;
  const ftl::Config config = sim::ftl_config(profile, options.policy);
  const ReplaySchedule schedule(trace, config.capacity_pages, options.speed, options.repeat);
  ReplayResult result{.stripe_width = profile.stripe_width};
  result.arrival_ns.reserve(schedule.size());
  result.latency_ns.resize(schedule.size());
  result.op.resize(schedule.size());
  result.met_gc.resize(schedule.size());

  const HostLayout layout(profile.queue_depth);
  BackendOptions where{
      .backend = options.backend, .waves = options.waves, .card = {options.policy, layout.end}};
  if (options.checking != Checking::kWholePages) where.card.stand_ins_from = layout.buffers;
  const Nanos began = thread_cpu_ns();
  sim::SimClock clock;
  Backend backend(profile, where, clock, [&](sim::Card& card, ftl::Ftl& ftl) {
    sim::AgePlan plan{options.age, options.fill, options.seed};
    if (plan.age != sim::Age::kNone) {
      schedule.describe(config, plan);
      const auto unused = std::ranges::count(plan.uses, sim::StripeUse::kUnused);
      result.touched_share =
          1 - static_cast<double>(unused) / static_cast<double>(plan.uses.size());
    }
    sim::age_drive(card, ftl, plan);
  });
  result.ageing_cpu_ns = thread_cpu_ns() - began;
  Replayer(schedule, options, layout, backend, clock, result).run();
  result.replay_cpu_ns = thread_cpu_ns() - began - result.ageing_cpu_ns;
  if (options.inspect) options.inspect(backend);
  return result;
}

}  // namespace omniflash
