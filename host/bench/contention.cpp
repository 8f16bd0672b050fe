#include "host/bench/contention.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "host/block/priority_queues.hpp"
#include "host/open/backend.hpp"
#include "host/open/block_drive.hpp"
#include "host/open/peak_rates.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/model/ageing/ageing.hpp"

namespace omniflash {
namespace {

constexpr unsigned kReaders = 128;
// The rings lie below this. Above it only stand-ins for the pages are carried.
constexpr CardAddress kStandInsFrom = CardAddress{1} << 20U;

class Run {
 public:
  explicit Run(const Contention& setup)
      : setup_(setup),
        ageing_([&](sim::Card& card, ftl::Ftl& ftl) { age(card, ftl, setup.seed); }),
        drive_(setup.profile,
               {.backend = {.card = {.policy = setup.policy, .stand_ins_from = kStandInsFrom}},
                .clock = &clock_},
               &ageing_),
        blocks_(drive_.blocks()),
        read_places_(setup.seed),
        background_places_(setup.seed + 1) {
    while (below_stand_ins_.empty() || below_stand_ins_.back().address() < kStandInsFrom) {
      below_stand_ins_.push_back(drive_.device().memory().allocate(kPageBytes));
    }
    if (setup.background_bytes > blocks_.size_bytes()) {
      throw InputError("the background's requests are larger than the drive");
    }
    if (!setup.background_share) return;
    PacerOptions options = peak_rates(setup.profile);
    options.background_share = *setup.background_share;
    queues_.emplace(blocks_, clock_, options);
  }

  ContentionResult run() {
    start_ = arrival_ = clock_.now() + setup_.head_start_ns;
    end_ = start_ + setup_.duration_ns;
    std::vector<std::unique_ptr<Thread>> threads;
    threads.reserve(setup_.background_threads + kReaders);
    for (unsigned index = 0; index < setup_.background_threads; ++index) {
      threads.push_back(clock_.spawn([this] { load(); }));
    }
    for (unsigned index = 0; index < kReaders && setup_.reads_per_s > 0; ++index) {
      threads.push_back(clock_.spawn([this] { read(); }));
    }
    clock_.sleep_until(start_);
    const std::uint64_t erased_before = erased();
    clock_.sleep_until(end_);
    result_.erases = erased() - erased_before;
    for (const auto& thread : threads) thread->join();
    return std::move(result_);
  }

 private:
  static void age(sim::Card& card, ftl::Ftl& ftl, std::uint64_t seed) {
    sim::AgePlan plan{sim::Age::kSteady, 1, seed};
    plan.uses.assign(ftl.striping.stripes, sim::StripeUse::kWritten);
    sim::age_drive(card, ftl, plan);
  }

  std::uint64_t erased() { return drive_.backend().controller().ftl().counters.erased_blocks; }

  block::BlockDevice& queue(Priority priority) {
    return queues_ ? queues_->queue(priority) : blocks_;
  }

  // Whichever reader is free takes the next arrival, so slow reads do not thin out the later ones.
  void read() {
    std::vector<std::byte> page(kPageBytes);
    for (;;) {
      const double uniform = std::ldexp(static_cast<double>(read_places_() >> 11U), -53);
      const Nanos arrival = arrival_ +=
          std::llround(-std::log1p(-uniform) / setup_.reads_per_s * 1e9);
      if (arrival >= end_) return;
      const std::uint64_t offset =
          read_places_() % (blocks_.size_bytes() / kPageBytes) * kPageBytes;
      clock_.sleep_until(arrival);
      queue(Priority::kForeground).read(offset, page);
      result_.read_ns.push_back(clock_.now() - arrival);
    }
  }

  void load() {
    std::vector<std::byte> data(setup_.background_bytes);
    block::BlockDevice& background = queue(Priority::kBackground);
    for (Nanos began = clock_.now(); began < end_; began = clock_.now()) {
      const std::uint64_t offset =
          background_places_() % (blocks_.size_bytes() / data.size()) * data.size();
      setup_.background_reads ? background.read(offset, data) : background.write(offset, data);
      if (began >= start_ && clock_.now() <= end_) result_.background_bytes += data.size();
    }
  }

  const Contention& setup_;
  sim::SimClock clock_;
  Preparation ageing_;
  BlockDrive drive_;
  std::vector<CardBuffer> below_stand_ins_;
  block::BlockDevice& blocks_;
  std::optional<block::PriorityQueues> queues_;
  std::mt19937_64 read_places_;
  std::mt19937_64 background_places_;
  Nanos start_ = 0;
  Nanos end_ = 0;
  Nanos arrival_ = 0;
  ContentionResult result_;
};

}  // namespace

ContentionResult run_contention(const Contention& setup) {
  if (!setup.profile.has_flash()) {
    throw InputError(fmt::format("profile {} has no NAND to contend for", setup.profile.name));
  }
  if (setup.background_threads != 0 && setup.background_bytes == 0) {
    throw InputError("the background's requests are empty");
  }
  return Run(setup).run();
}

}  // namespace omniflash
