#include "host/replay/drive_under_test.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "driver/base/error.hpp"
#include "driver/commands.hpp"
#include "host/replay/ageing.hpp"
#include "host/replay/card.hpp"
#include "sim/profile/ftl_config.hpp"

namespace omniflash {
namespace {

// Card memory begins with a page for the counters and a queue pair to ask for them.
constexpr CardAddress kCountersAt = 0;
constexpr CardAddress kQueryPairAt = kPageBytes;
constexpr CardAddress kPairAt = 3 * std::uint64_t{kPageBytes};

template <typename Combine>
Counters combined(const Counters& one, const Counters& other, Combine combine) {
  using Words = std::array<std::uint64_t, sizeof(Counters) / sizeof(std::uint64_t)>;
  Words words{};
  std::ranges::transform(std::bit_cast<Words>(one), std::bit_cast<Words>(other), words.begin(),
                         combine);
  return std::bit_cast<Counters>(words);
}

sim::Profile with_free_link(sim::Profile profile) {
  profile.link_gb_per_s = profile.link_latency_us = 0;
  return profile;
}

// A card's tables cannot be built, so it is aged before any queue of the replay's exists.
Transport& aged_transport(BlockDrive& drive, const ReplayOptions& options) {
  Transport& transport = drive.backend().transport();
  if (options.backend == "xrt") age_by_writing(transport, drive.clock(), options);
  return transport;
}

}  // namespace

sim::Profile replayed_profile(const ReplayOptions& options) {
  sim::Profile profile = options.profile.fields();
  if (!profile.has_flash()) {
    throw InputError("profile " + profile.name + " has no NAND to replay a trace on");
  }
  if (policy_uses_parity(options.policy) || profile.stripe_width == 0) return profile;
  if (options.equal_fill)
    profile.export_share *= profile.stripe_width / (profile.stripe_width - 1.0);
  profile.stripe_width = 0;
  if (options.equal_fill) sim::check_profile(profile);
  return profile;
}

DriveUnderTest::DriveUnderTest(const ReplayOptions& options, const Queue& queue, Clock& clock,
                               const Preparation& age)
    : options_(options),
      queue_(queue),
      clock_(clock),
      on_card_(options.backend == "xrt"),
      carries_data_(carries_data(options)),
      buffers_(kPairAt + QueuePair::bytes_for(queue.slots)),
      outbound_(options.profile.fields(), clock),
      inbound_(outbound_),
      drive_(on_card_ ? replayed_profile(options) : with_free_link(replayed_profile(options)),
             drive_options(), on_card_ ? nullptr : &age),
      transport_(aged_transport(drive_, options)),
      pair_(transport_, 0, kPairAt, queue.slots),
      query_pair_(transport_, 1, kQueryPairAt, 1),
      slots_(queue.slots) {
  enable_device(transport_);
  if (on_card_) return;
  if (!carries_data_) backend().card().store().leave_blank();
  lead_ = 0 - backend().sim_transport().to_clock_time(0);
  rest();
}

BlockDriveOptions DriveUnderTest::drive_options() const {
  const CardAddress end = buffer_of(queue_.slots);
  BackendOptions where{
      .backend = options_.backend,
      .waves = options_.waves,
      .card = {options_.policy, on_card_ ? std::max(end, kAgeingSharedBytes) : end}};
  if (options_.checking != Checking::kWholePages) where.card.stand_ins_from = buffers_;
  return {.backend = where, .device = std::nullopt, .clock = &clock_};
}

void DriveUnderTest::rest() {
  backend().device().run_until(kNever, 0);
  clock_.sleep_until(backend().device().now() - lead_);
}

void DriveUnderTest::submit(std::uint16_t slot, const ReplayTarget::Part& part) {
  Opcode opcode = part.op == sim::TraceOp::kRead ? Opcode::kRead : Opcode::kWriteZeroes;
  if (part.op == sim::TraceOp::kWrite) {
    opcode = Opcode::kWrite;
    if (carries_data_) transport_.to_device(buffer_of(slot), part.pages * kPageBytes);
  }
  Command command = io_command(opcode, part.first_page, part.pages, buffer_of(slot));
  command.io.deadline = part.deadline;
  name_handle(command, part.handle);
  submit(slot, command);
}

void DriveUnderTest::submit(std::uint16_t slot, Command command) {
  command.id = slot;
  slots_[slot].read_pages = command.opcode == Opcode::kRead ? command.io.pages_less_one + 1 : 0;
  if (finder_) {
    slots_[slot].submitted_at = clock_.now();
    slots_[slot].taken_at = kNever;
    pair_.outstanding() < kCommandSlots ? take_up(slot) : in_ring_.push_back(slot);
  }
  pair_.submit(command);
}

void DriveUnderTest::take_up(std::uint16_t slot) {
  slots_[slot].taken_at = clock_.now();
  if (slots_[slot].read_pages != 0) finder_->begin_read(slot, slots_[slot].taken_at + lead_);
}

std::optional<Completion> DriveUnderTest::completion_before(Nanos due) {
  std::optional<Completion> completion;
  if (on_card_) {
    completion = spin_for_completion(transport_, pair_, clock_, due, options_.progress);
  } else if (transport_.wait(pair_.bit(), due)) {
    completion = pair_.poll();
  }
  if (!completion) return completion;
  Slot& slot = slots_[completion->id];
  if (slot.read_pages != 0 && carries_data_ && status_of(*completion) == Status::kSuccess) {
    transport_.from_device(buffer_of(completion->id), slot.read_pages * kPageBytes);
  }
  if (!finder_) return completion;
  if (!in_ring_.empty()) {
    // Should the device run ahead of this count, the command that has ended is the one taken up.
    const auto next =
        slot.taken_at == kNever ? std::ranges::find(in_ring_, completion->id) : in_ring_.begin();
    take_up(*next);
    in_ring_.erase(next);
  }
  if (slot.read_pages != 0) {
    slot.causes = finder_->end_read(completion->id, clock_.now() + lead_);
    slot.causes[static_cast<std::size_t>(Cause::kQueue)] = slot.taken_at - slot.submitted_at;
  }
  return completion;
}

Counters DriveUnderTest::counters() {
  if (!on_card_) {
    transport_.wait(0, clock_.now());  // an idle drive's time lags the clock's
    return backend().controller().counters();
  }
  query_pair_.submit(plain_command(Opcode::kCounters, kCountersAt));
  spin_for_completion(transport_, query_pair_, clock_, kNever, {});
  transport_.from_device(kCountersAt, sizeof(Counters));
  Counters counted{};
  std::memcpy(&counted, &transport_.memory()[kCountersAt], sizeof counted);
  return counted;
}

void DriveUnderTest::start() {
  start_ = clock_.now();
  if (on_card_) return;
  const std::uint64_t bytes_each = std::uint64_t{queue_.pages_each} * kPageBytes;
  const ftl::Config& config = backend().card().config();
  finder_.emplace(config.channels, config.channels * config.planes_per_channel,
                  sim::policy_traits(options_.policy).blocks_channel,
                  static_cast<Nanos>(backend().profile().firmware_us * 1000),
                  CauseFinder::Buffers{buffers_, bytes_each, queue_.slots});
  const auto [from, until] = options_.window;
  if (from < until) finder_->record(start_ + lead_ + from, start_ + lead_ + until);
  backend().controller().watch(&*finder_);
}

void DriveUnderTest::begin_measuring() {
  at_start_ = counters();
  if (!on_card_ && options_.keep != Keep::kTotals) backend().controller().record_collections();
}

void DriveUnderTest::finish(unsigned position, ReplayResult& result) {
  const Counters now = counters();
  Counters counted = combined(now, at_start_, std::minus{});
  counted.free_blocks = now.free_blocks;
  counted.buffered_pages = now.buffered_pages;
  result.counters = combined(result.counters, counted, std::plus{});
  result.free_blocks_at_start += at_start_.free_blocks;
  result.buffered_pages_at_start += at_start_.buffered_pages;
  if (on_card_) return;

  const ftl::Config& config = backend().card().config();
  const std::uint32_t first_plane = position * config.channels * config.planes_per_channel;
  const auto since_start = [&](Nanos time) { return std::max(time - lead_, start_) - start_; };
  const std::span records = backend().controller().collections();
  // The controller may not have heard yet of the last erase that has ended.
  for (const auto& it : records.first(std::min(records.size(), counted.erased_blocks))) {
    result.collections.push_back(
        {since_start(it.start), since_start(it.end), first_plane + it.plane, it.block});
  }
  for (const FlashSpan& it : finder_->recorded()) {
    result.flash.push_back(
        {since_start(it.start_ns), since_start(it.end_ns), first_plane + it.plane, it.kind});
  }
}

}  // namespace omniflash
