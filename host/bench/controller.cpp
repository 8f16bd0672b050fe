#include "host/bench/controller.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <unordered_set>

#include "driver/base/error.hpp"
#include "driver/commands.hpp"
#include "driver/queue_pair.hpp"
#include "host/open/backend.hpp"
#include "host/open/block_drive.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/model/ageing/ageing.hpp"

namespace omniflash {
namespace {

constexpr std::uint32_t kRequestsPerProgress = 512;

bool writes(ControllerLoad load) {
  return load == ControllerLoad::kWrites || load == ControllerLoad::kSteadyWrites;
}

// Writes start with a full buffer, so that each must make room for itself from the first.
void age(sim::Card& card, ftl::Ftl& ftl, ControllerLoad load) {
  const ftl::Config& config = card.config();
  sim::AgePlan plan{load == ControllerLoad::kSteadyWrites ? sim::Age::kSteady : sim::Age::kFilled};
  plan.uses.assign(ftl::Striping(config).stripes, sim::StripeUse::kRead);
  const std::uint32_t buffered = std::min(config.buffer_pages, config.capacity_pages / 2);
  std::minstd_rand random(2);
  for (std::unordered_set<std::uint32_t> seen; writes(load) && seen.size() < buffered;) {
    const auto page = static_cast<std::uint32_t>(random() % config.capacity_pages);
    if (seen.insert(page).second) plan.buffered.push_back(page);
  }
  sim::age_drive(card, ftl, plan);
}

class Run {
 public:
  explicit Run(const ControllerBenchOptions& options)
      : options_(options),
        ageing_([&](sim::Card& card, ftl::Ftl& ftl) { age(card, ftl, options.load); }),
        drive_(options.profile,
               {.backend = {.backend = options.backend,
                            .card = {.shared_bytes = buffer_of(kCounterId + 1)}},
                .device = std::nullopt,
                .clock = &clock_},
               &ageing_),
        transport_(drive_.backend().transport()),
        pair_(transport_, 0, 0, kRingDepth) {
    enable_device(transport_);
  }

  ControllerBenchResult measure() {
    const std::uint32_t depth = options_.load == ControllerLoad::kIdleReads ? 1 : kCommandSlots;
    for (std::uint32_t id = 0; id < depth; ++id) submit(id);
    const Mark first = run_until(options_.warm_up);
    sim::ControllerCosts& costs = drive_.backend().controller().costs = {};
    const Mark last = run_until(options_.warm_up + options_.requests);

    const auto grew = [&](std::uint64_t Counters::* count) {
      return static_cast<double>(last.counters.*count) - static_cast<double>(first.counters.*count);
    };
    const auto requests = static_cast<double>(last.completed - first.completed);
    const double settled = requests - std::max(0.0, grew(&Counters::buffered_pages));
    const double programs = grew(&Counters::host_programs) + grew(&Counters::parity_programs) +
                            grew(&Counters::gc_programs);
    if (options_.load == ControllerLoad::kWrites && last.counters.erased_blocks != 0) {
      throw InputError(fmt::format(
          "profile {}: GC starts within {} writes of filling the drive; lower export_share, or ask "
          "for fewer requests",
          options_.profile.name, completed_));
    }
    const auto latency_ns = static_cast<double>(last.latency_ns - first.latency_ns);
    return {std::max(0.0, settled) * 1e9 / static_cast<double>(last.time - first.time),
            latency_ns / requests * options_.profile.clock_mhz / 1000,
            costs.longest_step_clocks,
            static_cast<double>(costs.ftl_clocks) / requests,
            static_cast<double>(costs.memory_requests) / requests,
            programs / requests,
            grew(&Counters::regenerated_pages) / requests};
  }

 private:
  static constexpr std::uint16_t kCounterId = kCommandSlots;
  static constexpr std::uint16_t kRingDepth = kCounterId + 1;

  struct Mark {
    Nanos time;
    std::uint64_t completed;
    Nanos latency_ns;
    Counters counters;
  };

  static CardAddress buffer_of(std::uint16_t id) {
    return QueuePair::bytes_for(kRingDepth) + CardAddress{id} * kPageBytes;
  }

  void submit(std::uint16_t id) {
    const std::uint64_t page = random_() % drive_.backend().card().config().capacity_pages;
    const bool write = writes(options_.load);
    if (write) transport_.to_device(buffer_of(id), kPageBytes);
    Command command = io_command(write ? Opcode::kWrite : Opcode::kRead, page, 1, buffer_of(id));
    command.id = id;
    sent_at_[id] = clock_.now();
    pair_.submit(command);
  }

  // Takes one completion and, for a request, sends the next in its place. Returns its id.
  std::uint16_t turn() {
    std::optional<Completion> completion;
    while (!completion) {
      transport_.wait(pair_.bit(), kNever);
      completion = pair_.poll();
    }
    if (status_of(*completion) != Status::kSuccess) {
      throw Error(fmt::format("a request failed: {}", describe(status_of(*completion))));
    }
    const std::uint16_t id = completion->id;
    if (id == kCounterId) return id;
    if (!writes(options_.load)) transport_.from_device(buffer_of(id), kPageBytes);
    latency_ns_ += clock_.now() - sent_at_[id];
    if (++completed_ % kRequestsPerProgress == 0 && options_.progress) {
      const double all = options_.warm_up + options_.requests;
      options_.progress(std::min(1.0, static_cast<double>(completed_) / all));
    }
    submit(id);
    return id;
  }

  // The counters are asked for with the load still on.
  Mark run_until(std::uint64_t completed) {
    do {
      turn();
    } while (completed_ < completed);
    Command query = plain_command(Opcode::kCounters, buffer_of(kCounterId));
    query.id = kCounterId;
    pair_.submit(query);
    while (turn() != kCounterId) continue;
    Mark mark{clock_.now(), completed_, latency_ns_};
    transport_.from_device(buffer_of(kCounterId), sizeof(Counters));
    std::memcpy(&mark.counters, &transport_.memory()[buffer_of(kCounterId)], sizeof(Counters));
    return mark;
  }

  const ControllerBenchOptions& options_;
  sim::SimClock clock_;
  Preparation ageing_;
  BlockDrive drive_;
  Transport& transport_;
  QueuePair pair_;
  std::mt19937_64 random_{1};
  std::array<Nanos, kCommandSlots> sent_at_{};
  std::uint64_t completed_ = 0;
  Nanos latency_ns_ = 0;
};

}  // namespace

ControllerBenchResult bench_controller(const ControllerBenchOptions& options) {
  if (!options.profile.has_flash()) {
    throw InputError(fmt::format("profile {} has no NAND, and so no FTL to measure; use card",
                                 options.profile.name));
  }
  return Run(options).measure();
}

}  // namespace omniflash
