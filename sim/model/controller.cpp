#include "sim/model/controller.hpp"

#include "hls/ftl/ftl.hpp"
#include "hls/ftl/log/log.hpp"
#include "hls/ftl/recovery.hpp"
#include "hls/ftl/repair.hpp"
#include "sim/model/identity.hpp"
#include "sim/profile/log_config.hpp"

namespace omniflash::sim {
namespace {

constexpr std::uint64_t kPicosPerNano = 1000;

template <typename From, typename To>
void take_in(From& stream, To& fifo) {
  while (!stream.empty() && !fifo.full()) fifo.push(stream.read());
}

// Returns whether anything is left.
template <typename From, typename To>
bool send_out(From& fifo, To& stream) {
  while (!fifo.empty() && !stream.full()) stream.write(fifo.pop());
  return !fifo.empty();
}

std::shared_ptr<ftl::Ftl> started_ftl(const Card& card) {
  if (card.profile().is_log()) {
    auto log = std::make_shared<ftl::log::Log>();
    ftl::log::start(*log, card.config(), log_settings(card.profile()), card.layout().ftl);
    return log;
  }
  auto fixed = std::make_shared<ftl::Ftl>();
  ftl::start(*fixed, card.config(), card.layout().ftl);
  return fixed;
}

}  // namespace

Controller::Controller(Card& card)
    : card_(card),
      dispatch_block_(card),
      ftl_block_(card),
      added_clocks_(card.profile().step_cycles) {
  set_clock_mhz(card.profile().clock_mhz);
  if (card.has_flash()) {
    is_log_ = card.profile().is_log();
    ftl_ = started_ftl(card);
    ftl_block_.due = ftl_block_.wake = 0;
  }
  dispatch::start(dispatch_,
                  identity_of(card.profile(), card.config(), card.shared_memory().size()));
}

void Controller::set_clock_mhz(double clock_mhz) { clock_ps_ = std::llround(1e6 / clock_mhz); }

void Controller::step(Nanos now) {
  if (ftl_block_.busy && ftl_block_.due <= now) {
    ftl_block_.busy = false;
    publish_ftl();
  }
  if (dispatch_block_.busy && dispatch_block_.due <= now) {
    dispatch_block_.busy = false;
    publish_dispatch();
  }
  notice_inputs(now);
}

void Controller::publish_ftl() {
  ftl::Ftl& ftl = *ftl_;
  sent_flash_ops_ = ftl.flash.ops.size();
  while (!ftl.dispatch.replies.empty()) dispatch_.ftl.replies.push(ftl.dispatch.replies.pop());
  while (!ftl.lane.jobs.empty()) {
    const Job& job = ftl.lane.jobs.pop();
    if (watcher_ != nullptr) watcher_->queued(job);
    ftl_lane.jobs.write(job);
  }
  ftl_block_.has_backlog = send_out(ftl.memory.requests, ftl_memory.requests);
}

void Controller::publish_dispatch() {
  while (!dispatch_.ftl.requests.empty()) {
    const FtlRequest& request = dispatch_.ftl.requests.pop();
    if (request.kind == FtlRequestKind::kWrite || request.kind == FtlRequestKind::kSetTenancy)
      card_.host_changes(0);
    if (request.kind == FtlRequestKind::kTrim) card_.host_changes(request.pages);
    ftl_->dispatch.requests.push(request);
  }
  send_out(dispatch_.finished, queues.finished);
  const bool jobs_wait = send_out(dispatch_.lane.jobs, compute_lane.jobs);
  dispatch_block_.has_backlog =
      send_out(dispatch_.memory.requests, dispatch_memory.requests) || jobs_wait;
}

void Controller::take_responses(Block& block, MemoryLink& link, MemoryPorts& ports, Nanos now) {
  if (owner_serves_memory_) return take_in(ports.responses, link.responses);
  if (block.port.next_response() <= now) block.port.deliver(link, now);
}

template <typename Run>
std::uint32_t Controller::charge(Block& block, MemoryLink& link, Nanos now, Run run) {
  const std::uint32_t accesses = link.accesses();
  counted_clocks() = added_clocks_;
  block.wake = run();
  const auto clocks = static_cast<std::uint32_t>(counted_clocks());
  block.busy = true;
  block.due = now + std::max<Nanos>(1, (clocks * clock_ps_ + kPicosPerNano / 2) / kPicosPerNano);
  ++costs.steps;
  costs.longest_step_clocks = std::max(costs.longest_step_clocks, clocks);
  costs.memory_requests += link.accesses() - accesses;
  if (!owner_serves_memory_ && !link.requests.empty()) block.port.take(link, block.due);
  return clocks;
}

void Controller::notice_for_dispatch(Nanos now) {
  Block& block = dispatch_block_;
  if (block.has_backlog) {
    const bool was_full = dispatch_.lane.jobs.full();
    publish_dispatch();
    if (was_full && !dispatch_.lane.jobs.full()) block.wake = now;
  }
  take_in(queues.fetched, dispatch_.fetched);
  take_in(compute_lane.done, dispatch_.lane.done);
  take_responses(block, dispatch_.memory, dispatch_memory, now);
  if (block.wake <= now || has_input(dispatch_)) {
    costs.dispatch_clocks +=
        charge(block, dispatch_.memory, now, [&] { return dispatch::step(dispatch_, now); });
  } else {
    block.due = std::min(block.wake, block.port.next_response());
  }
}

void Controller::notice_for_ftl(Nanos now) {
  Block& block = ftl_block_;
  ftl::Ftl& ftl = *ftl_;
  if (block.has_backlog) publish_ftl();
  take_in(ftl_lane.done, ftl.lane.done);
  take_responses(block, ftl.memory, ftl_memory, now);
  if (block.wake <= now || has_input(ftl)) {
    costs.ftl_clocks += charge(block, ftl.memory, now, [&] {
      return is_log_ ? ftl::log::step(static_cast<ftl::log::Log&>(ftl), now) : ftl::step(ftl, now);
    });
  } else {
    block.due = std::min(block.wake, block.port.next_response());
  }
}

Counters Controller::counters() const {
  Counters counted = ftl_->counters;
  counted.buffered_pages = ftl_->occupied_slots;
  return counted;
}

std::size_t Controller::request_repairs(std::span<const ftl::StripeId> stripes, Nanos now) {
  std::size_t taken = 0;
  for (; taken < stripes.size() && !ftl_->repair.waiting.full(); ++taken) {
    request_repair(*ftl_, stripes[taken]);
  }
  ftl_block_.wake = now;
  if (!ftl_block_.busy) ftl_block_.due = now;
  return taken;
}

void Controller::record_collections() {
  recording_ = true;
  under_way_.assign(ftl_->striping.planes, {kNever});
}

void Controller::note_collection_op(const FlashOp& op, Nanos now) {
  CollectionRecord& record = under_way_[op.plane];
  if (record.start == kNever)
    record = {now, kNever, op.plane, op.page / ftl_->config.pages_per_block};
}

void Controller::note_collection_end(const FlashDone& done, Nanos now) {
  CollectionRecord& record = under_way_[done.plane];
  record.end = now;
  if (record.start != kNever) collections_.push_back(record);
  record.start = kNever;
}

void resume_from_tables(Card& card, ftl::Ftl& ftl) {
  trust_tables(ftl);
  while (ftl.mode != ftl::Mode::kServing) {
    ftl::step(ftl, 0);
    serve_at_once(card, ftl.memory);
  }
}

}  // namespace omniflash::sim
