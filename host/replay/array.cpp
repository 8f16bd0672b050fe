#include "host/replay/array.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>
#include <ranges>
#include <unordered_set>

#include "host/block/array/array.hpp"
#include "host/replay/ageing.hpp"
#include "host/replay/member.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash {
namespace {

using array::Band;
using sim::StripeUse;
using sim::TraceOp;

// Enough that no read waits for a thread. Each is started only when it is needed.
constexpr unsigned kArrayThreads = 8192;
constexpr std::uint32_t kMostPages = 8192;
constexpr std::uint32_t kMostClients = 1024;

array::Superblock shape_of(const ReplayOptions& options) {
  if (options.drives < array::kMinDrives || options.drives > array::kMaxDrives) {
    throw InputError("--drives must be 1, or from 3 to 32 for a RAID-5 array");
  }
  if (!options.waves.empty()) throw InputError("--waves records one drive, not an array");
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

// Any drive may be read to rebuild another's page, or to work out parity.
void describe_member(const Load& load, const array::Layout& layout, unsigned position,
                     const ftl::Config& config, sim::AgePlan& plan) {
  StripeUses uses(config, plan);
  const auto changes = [&](const Band& band) {
    return position == layout.parity_drive(band.stripe) ||
           array::has(layout.data_drives(band), position);
  };
  uses.mark(0, layout.first_page, StripeUse::kWritten);
  load.each_extent([&](TraceOp op, std::uint32_t first, std::uint32_t pages) {
    layout.each_band(first, pages, [&](const Band& band) {
      const bool written = op != TraceOp::kRead && changes(band);
      uses.mark(layout.drive_page(band), band.rows,
                written ? StripeUse::kWritten : StripeUse::kRead);
    });
  });
  // Twice what fills the buffers with data, so that this drive's share is almost surely enough.
  const std::uint64_t wanted = std::min<std::uint64_t>(
      std::uint64_t{2} * config.flush_above_pages * layout.drives, layout.capacity_pages());
  const auto written = pages_written_before(load, layout.capacity_pages(), wanted, plan.seed);
  std::unordered_set<std::uint32_t> seen;
  for (const std::uint32_t page : written | std::views::reverse) {
    if (seen.size() == config.flush_above_pages) break;
    layout.each_band(page, 1, [&](const Band& band) {
      if (!changes(band) || !seen.insert(layout.drive_page(band)).second) return;
      plan.buffered.push_back(layout.drive_page(band));
      uses.mark(layout.drive_page(band), 1, StripeUse::kWritten);
    });
  }
  std::ranges::reverse(plan.buffered);
}

// The array's calls block, so each slot has a client of its own. Those are fibres, so what they
// share needs no lock.
class ArrayTarget final : public ReplayTarget {
 public:
  ArrayTarget(const Load& load, const ReplayOptions& options, Clock& clock, double& touched_share)
      : options_(options),
        clock_(clock),
        shape_(shape_of(options)),
        layout_(shape_.layout()),
        changes_(clock),
        mutex_(clock.make_mutex()),
        part_ended_(clock.make_condition()) {
    const array::Windows windows = array::parse_windows(options.gc_windows);
    array::Assembly assembly{shape_};
    for (unsigned position = 0; position < layout_.drives; ++position) {
      if (options.progress) options.progress(0);
      const auto describe = [&](const ftl::Config& config, sim::AgePlan& plan) {
        describe_member(load, layout_, position, config, plan);
      };
      members_.push_back(std::make_shared<ReplayMember>(
          options, layout_, position, clock,
          table_ageing(options, position, describe, touched_share),
          [this](const ReplayMember::Read& read) { note_read(read); }));
      assembly.members.push_back({"simulated", members_.back()});
    }
    array::Options running{.threads = kArrayThreads,
                           .fast_fail = options.fast_fail,
                           .shortest_wait = options.shortest_wait,
                           .windows = windows};
    running.warn = [this](const std::string& text) { failure_ = text; };
    array_.emplace(clock, std::move(assembly), running);
    const std::uint32_t depth = load.shape().depth;
    clients_.resize(depth != 0 ? std::min(depth, kMostClients)
                               : options.profile.fields().queue_depth * layout_.drives);
  }

  ~ArrayTarget() override {
    stopping_ = true;
    for (Client& client : clients_) {
      if (client.thread) client.has_work->notify_all();
    }
    for (Client& client : clients_) client.thread.reset();
  }

  std::uint32_t slots() const override { return clients_.size(); }
  std::uint32_t most_pages(TraceOp /*op*/) const override { return kMostPages; }

  std::byte* data(std::uint32_t slot, std::uint32_t pages) override {
    std::vector<std::byte>& bytes = clients_[slot].data;
    bytes.resize(std::max<std::size_t>(bytes.size(), pages * kPageBytes));
    return bytes.data();
  }

  void send(std::uint32_t slot, const Part& part) override {
    Client& client = clients_[slot];
    client.part = part;
    client.sent_at = clock_.now();
    client.ended = {slot};
    if (client.thread) return client.has_work->notify_all();
    client.has_work = clock_.make_condition();
    client.thread = clock_.spawn([this, slot] { serve(slot); });
    started_clients_ = std::max(started_clients_, slot + 1);
  }

  std::optional<Ended> next_end(Nanos due) override {
    const std::lock_guard lock(*mutex_);
    while (ended_.empty() && failure_.empty() && clock_.now() < due) {
      part_ended_->wait_until(*mutex_, due);
    }
    check_failure();
    if (ended_.empty()) return std::nullopt;
    const std::uint32_t slot = ended_.front();
    ended_.pop_front();
    return clients_[slot].ended;
  }

  void start() override {
    for (const auto& member : members_) member->drive().start();
  }

  void begin_measuring() override {
    at_start_ = array_->status().counts;
    for (const auto& member : members_) member->drive().begin_measuring();
  }

  void finish(ReplayResult& result) override {
    const array::Status status = array_->status();
    result.array = {status.counts.bands_read - at_start_.bands_read,
                    status.counts.busy_reads - at_start_.busy_reads,
                    status.counts.twice_busy_reads - at_start_.twice_busy_reads, status.window_us};
    for (unsigned position = 0; position < layout_.drives; ++position) {
      members_[position]->drive().finish(position, result);
    }
    array_->close();
    check_failure();
  }

 private:
  struct Client {
    std::optional<Part> part;
    Nanos sent_at = 0;
    Ended ended;
    std::vector<std::byte> data;
    std::unique_ptr<Condition> has_work;
    std::unique_ptr<Thread> thread;
  };

  void check_failure() const {
    if (!failure_.empty()) throw Error("under policy " + options_.policy + ", " + failure_);
  }

  void serve(std::uint32_t slot) try {
    Client& client = clients_[slot];
    for (;;) {
      {
        const std::lock_guard lock(*mutex_);
        while (!client.part && !stopping_) client.has_work->wait_until(*mutex_, kNever);
      }
      if (stopping_) return;
      run(slot, *client.part);
      client.part.reset();
      ended_.push_back(slot);
      part_ended_->notify_all();
    }
  } catch (const std::exception& error) {
    failure_ = error.what();
    part_ended_->notify_all();
  }

  // An array may reorder changes that overlap, so each waits for those before it.
  void run(std::uint32_t slot, const Part& part) {
    const std::uint64_t offset = std::uint64_t{part.first_page} * kPageBytes;
    const std::size_t bytes = std::size_t{part.pages} * kPageBytes;
    if (part.op == TraceOp::kRead) return array_->read(offset, {data(slot, part.pages), bytes});
    Claim claim(changes_);
    {
      const std::lock_guard lock(changes_.mutex());
      claim.acquire({part.first_page, part.first_page + part.pages}, LockMode::kExclusive);
    }
    if (part.op == TraceOp::kTrim) return array_->trim(offset, bytes);
    std::byte* pages = data(slot, part.pages);
    for (std::size_t i = 0; i < part.pages && options_.checking == Checking::kNone; ++i) {
      // The array would trim zeros, whether data or parity.
      const sim::StandIn stand_in = sim::pattern_stand_in(part.first_page + i, ++writes_);
      std::memcpy(pages + i * kPageBytes, &stand_in, sizeof stand_in);
    }
    array_->write(offset, {pages, bytes});
  }

  // A drive does not know whose read it serves, so it counts for each that waits on its stripe.
  void note_read(const ReplayMember::Read& read) {
    const std::uint64_t stripe = (read.first_page - layout_.first_page) / layout_.chunk_pages;
    for (Client& client : std::span(clients_).first(started_clients_)) {
      const std::optional<Part>& part = client.part;
      if (!part || part->op != TraceOp::kRead ||
          stripe < part->first_page / layout_.stripe_pages() ||
          stripe > (part->first_page + part->pages - 1) / layout_.stripe_pages()) {
        continue;
      }
      client.ended.result |= read.result & kResultMetGc;
      if (read.began >= client.sent_at) client.ended.causes = read.causes;
    }
  }

  const ReplayOptions& options_;
  Clock& clock_;
  array::Superblock shape_;
  array::Layout layout_;
  RangeLock changes_;
  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> part_ended_;
  std::string failure_;
  std::vector<Client> clients_;
  std::uint32_t started_clients_ = 0;
  std::deque<std::uint32_t> ended_;
  std::vector<std::shared_ptr<ReplayMember>> members_;
  std::optional<array::Array> array_;
  array::Counts at_start_;
  std::uint32_t writes_ = 0;
  bool stopping_ = false;
};

}  // namespace

std::uint32_t array_capacity_pages(const ReplayOptions& options) {
  return shape_of(options).layout().capacity_pages();
}

std::unique_ptr<ReplayTarget> make_array_target(const Load& load, const ReplayOptions& options,
                                                Clock& clock, double& touched_share) {
  return std::make_unique<ArrayTarget>(load, options, clock, touched_share);
}

}  // namespace omniflash
