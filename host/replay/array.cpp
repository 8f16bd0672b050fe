#include "host/replay/array.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>
#include <ranges>
#include <unordered_set>

#include "host/block/array/array.hpp"
#include "host/replay/checker.hpp"
#include "host/replay/member.hpp"
#include "host/replay/schedule.hpp"
#include "sim/clock/sim_clock.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash {
namespace {

using array::Band;
using sim::StripeUse;
using sim::TraceOp;

// Enough that no read waits for a thread. Each is started only when it is needed.
constexpr unsigned kArrayThreads = 8192;
// A longer request goes in parts, one after another.
constexpr std::uint32_t kMostPages = 8192;

array::Superblock shape_of(const ReplayOptions& options) {
  const std::uint64_t pages =
      sim::ftl_config(replayed_profile(options), options.policy).capacity_pages;
  array::Superblock shape = array::shape_for(options.drives, pages, {});
  if (shape.stripes == 0) {
    throw InputError("the profile's drive is too small for an array; give it more blocks");
  }
  if (shape.layout().capacity_pages() > ~std::uint32_t{0}) {
    throw InputError("a replayed array must be under 16 TiB; lower --drives");
  }
  shape.generation = array::kUnfinishedGeneration + 1;
  return shape;
}

// Calls `visit(first page, pages)` for the parts of a request, none of which wraps.
template <typename Visit>
void each_part(ScheduledRequest rest, std::uint32_t capacity, Visit visit) {
  while (rest.pages != 0) {
    const std::uint32_t pages = std::min({rest.pages, kMostPages, capacity - rest.first_page});
    visit(rest.first_page, pages);
    rest.first_page = (rest.first_page + pages) % capacity;
    rest.pages -= pages;
  }
}

// Any drive may be read to rebuild another's page, or to work out parity.
void describe_member(const ReplaySchedule& schedule, const array::Layout& layout, unsigned position,
                     const ftl::Config& config, sim::AgePlan& plan) {
  const ftl::Striping striping(config);
  plan.uses.assign(striping.stripes, StripeUse::kUnused);
  const auto mark = [&](std::uint64_t first, std::uint64_t pages, StripeUse use) {
    for (auto stripe = first / striping.data; stripe * striping.data < first + pages; ++stripe) {
      plan.uses[stripe] = std::max(plan.uses[stripe], use);
    }
  };
  const auto changes = [&](const Band& band) {
    return position == layout.parity_drive(band.stripe) ||
           array::has(layout.data_drives(band), position);
  };
  mark(0, layout.first_page, StripeUse::kWritten);
  for (std::uint64_t index = 0; index < schedule.size(); ++index) {
    const ScheduledRequest request = schedule.at(index);
    each_part(request, layout.capacity_pages(), [&](std::uint32_t first, std::uint32_t pages) {
      layout.each_band(first, pages, [&](const Band& band) {
        const bool written = request.op != TraceOp::kRead && changes(band);
        mark(layout.drive_page(band), band.rows, written ? StripeUse::kWritten : StripeUse::kRead);
      });
    });
  }
  // Twice what fills the buffers with data, so that this drive's share is almost surely enough.
  const std::uint64_t wanted = std::min<std::uint64_t>(
      std::uint64_t{2} * config.flush_above_pages * layout.drives, layout.capacity_pages());
  const std::vector<std::uint32_t> written = schedule.pages_written_before(wanted, plan.seed);
  std::unordered_set<std::uint32_t> seen;
  for (const std::uint32_t page : written | std::views::reverse) {
    if (seen.size() == config.flush_above_pages) break;
    layout.each_band(page, 1, [&](const Band& band) {
      if (!changes(band) || !seen.insert(layout.drive_page(band)).second) return;
      plan.buffered.push_back(layout.drive_page(band));
      mark(layout.drive_page(band), 1, StripeUse::kWritten);
    });
  }
  std::ranges::reverse(plan.buffered);
}

// Threads are fibres, so what they share needs no lock of its own.
class ArrayReplayer {
 public:
  ArrayReplayer(const sim::Trace& trace, const ReplayOptions& options, ReplayResult& result)
      : options_(options),
        shape_(shape_of(options)),
        layout_(shape_.layout()),
        schedule_(trace, layout_.capacity_pages(), options.speed, options.repeat),
        result_(result),
        changes_(clock_),
        mutex_(clock_.make_mutex()),
        progressed_(clock_.make_condition()) {
    result.make_room(schedule_.size());
    result.capacity_pages = layout_.capacity_pages();
    for (unsigned position = 0; position < layout_.drives; ++position) {
      if (options.progress) options.progress(0);
      members_.push_back(std::make_shared<ReplayMember>(
          options, layout_, position, clock_,
          [&](const ftl::Config& config, sim::AgePlan& plan) {
            describe_member(schedule_, layout_, position, config, plan);
          },
          result, [this](std::uint64_t page) { note_met_gc(page); }));
    }
    if (options.checking == Checking::kNone) return;
    checker_.emplace(layout_.capacity_pages(), options.age != sim::Age::kNone,
                     carried_bytes(options));
  }

  void run() {
    array::Assembly assembly{shape_};
    for (const auto& member : members_) assembly.members.push_back({"simulated", member});
    array::Options running{.threads = kArrayThreads,
                           .fast_fail = options_.tactics.fast_fail,
                           .shortest_wait = options_.tactics.shortest_wait,
                           .windows = options_.windows};
    running.warn = [this](const std::string& text) { failure_ = text; };
    array::Array array(clock_, std::move(assembly), running);
    start_ = clock_.now();
    serve_all(array);
    const array::Status status = array.status();
    array.close();
    if (!failure_.empty()) throw Error("under policy " + options_.policy + ", " + failure_);
    result_.array = status.counts;
    result_.window_us = status.window_us;
    for (const auto& member : members_) member->drive().collect_results(start_);
    result_.verified_pages = checker_ ? checker_->checked_pages() : 0;
    result_.mismatches = checker_ ? checker_->mismatches() : 0;
  }

 private:
  struct Reading {
    std::uint64_t request;
    std::uint64_t first_stripe;
    std::uint64_t last_stripe;
  };

  // Progress is reported from this thread, since a caller's function may need a real stack.
  void serve_all(array::Array& array) {
    std::vector<std::unique_ptr<Thread>> clients;
    while (clients.size() < std::size_t{options_.profile.queue_depth} * layout_.drives) {
      clients.push_back(clock_.spawn([&] { serve(array); }));
    }
    try {
      std::unique_lock lock(*mutex_);
      while (next_ < schedule_.size()) {
        progressed_->wait_until(*mutex_, kNever);
        if (!options_.progress) continue;
        options_.progress(static_cast<double>(next_) / static_cast<double>(schedule_.size()));
      }
    } catch (...) {
      next_ = schedule_.size();
      throw;
    }
    for (const auto& client : clients) client->join();
  }

  void serve(array::Array& array) try {
    std::vector<std::byte> data;
    while (next_ < schedule_.size()) {
      const std::uint64_t index = next_++;
      if (next_ % kRequestsPerProgress == 0) progressed_->notify_all();
      const ScheduledRequest request = schedule_.at(index);
      clock_.sleep_until(start_ + request.arrival);
      if (index == schedule_.size() * 3 / 4) {
        for (const auto& member : members_)
          result_.free_blocks_at_three_quarters += member->drive().free_blocks();
      }
      each_part(request, layout_.capacity_pages(), [&](std::uint32_t first, std::uint32_t pages) {
        data.resize(std::max<std::size_t>(data.size(), pages * kPageBytes));
        const auto part = std::span(data).first(pages * kPageBytes);
        request.op == TraceOp::kRead ? read(array, index, first, part)
                                     : change(array, request.op, first, part);
      });
      result_.arrival_ns[index] = request.arrival;
      result_.op[index] = static_cast<std::uint8_t>(request.op);
      result_.latency_ns[index] = clock_.now() - start_ - request.arrival;
      (request.op == TraceOp::kRead ? result_.asked_read_pages : result_.asked_written_pages) +=
          request.op == TraceOp::kTrim ? 0 : request.pages;
    }
    progressed_->notify_all();
  } catch (...) {
    next_ = schedule_.size();
    progressed_->notify_all();
    throw;
  }

  void read(array::Array& array, std::uint64_t index, std::uint32_t first,
            std::span<std::byte> data) {
    const std::uint32_t pages = data.size() / kPageBytes;
    std::vector<std::uint32_t> versions(checker_ ? pages : 0);
    for (std::uint32_t i = 0; i < versions.size(); ++i)
      versions[i] = checker_->begin_read(first + i);
    const auto reading = reading_.insert(
        reading_.end(),
        {index, first / layout_.stripe_pages(), (first + pages - 1) / layout_.stripe_pages()});
    array.read(std::uint64_t{first} * kPageBytes, data);
    reading_.erase(reading);
    for (std::uint32_t i = 0; i < versions.size(); ++i)
      checker_->end_read(first + i, versions[i], &data[i * kPageBytes]);
  }

  // An array may reorder changes that overlap, so each waits for those before it.
  void change(array::Array& array, TraceOp op, std::uint32_t first, std::span<std::byte> data) {
    const std::uint32_t pages = data.size() / kPageBytes;
    Claim claim(changes_);
    {
      const std::lock_guard lock(changes_.mutex());
      claim.acquire({first, first + pages}, LockMode::kExclusive);
    }
    std::vector<std::uint32_t> versions(checker_ ? pages : 0);
    for (std::uint32_t i = 0; i < pages; ++i) {
      std::byte* page = op == TraceOp::kWrite ? &data[i * kPageBytes] : nullptr;
      if (checker_) {
        versions[i] = checker_->begin_write(first + i, page);
      } else if (page != nullptr) {
        // The array would trim zeros, whether data or parity.
        const sim::StandIn stand_in = sim::pattern_stand_in(first + i, ++writes_);
        std::memcpy(page, &stand_in, sizeof stand_in);
      }
    }
    const std::uint64_t offset = std::uint64_t{first} * kPageBytes;
    op == TraceOp::kWrite ? array.write(offset, data) : array.trim(offset, data.size());
    for (std::uint32_t i = 0; i < versions.size(); ++i) checker_->end_write(first + i, versions[i]);
  }

  void note_met_gc(std::uint64_t first_page) {
    const std::uint64_t stripe = (first_page - layout_.first_page) / layout_.chunk_pages;
    for (const Reading& reading : reading_) {
      if (reading.first_stripe <= stripe && stripe <= reading.last_stripe)
        result_.met_gc[reading.request] = 1;
    }
  }

  const ReplayOptions& options_;
  array::Superblock shape_;
  array::Layout layout_;
  ReplaySchedule schedule_;
  ReplayResult& result_;
  sim::SimClock clock_;
  RangeLock changes_;
  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> progressed_;
  std::vector<std::shared_ptr<ReplayMember>> members_;
  std::optional<ReplayChecker> checker_;
  std::list<Reading> reading_;
  std::string failure_;
  std::uint64_t next_ = 0;
  std::uint32_t writes_ = 0;
  Nanos start_ = 0;
};

}  // namespace

void replay_array(const sim::Trace& trace, const ReplayOptions& options, ReplayResult& result,
                  const std::function<void()>& aged) {
  if (options.drives < array::kMinDrives || options.drives > array::kMaxDrives) {
    throw InputError("--drives must be 1, or from 3 to 32 for a RAID-5 array");
  }
  if (!options.waves.empty()) throw InputError("--waves records one drive, not an array");
  ArrayReplayer replayer(trace, options, result);
  aged();
  replayer.run();
}

}  // namespace omniflash
