#include "sim/model/controller.hpp"

#include "hls/ftl/ftl.hpp"

namespace omniflash::sim {

Controller::Controller(Card& card) : step_cycles_(card.profile().step_cycles) {
  set_clock_mhz(card.profile().clock_mhz);
  dispatch_.card = reinterpret_cast<std::uint8_t*>(card.memory().data());
  dispatch_.identity.shared_bytes = card.shared_memory().size();
  if (!card.has_flash()) return;
  ftl_ = std::make_unique<ftl::Ftl>();
  ftl::start(*ftl_, card.config(), card.layout().ftl, card.tables());
  dispatch_.identity.capacity_pages = card.config().capacity_pages;
  dispatch_.identity.stripe_pages = ftl_->striping.data;
  ftl_due_ = 0;
}

void Controller::set_clock_mhz(double clock_mhz) {
  step_ns_ = std::max<Nanos>(1, cycles_to_ns(step_cycles_ != 0 ? step_cycles_ : 24, clock_mhz));
}

void Controller::step(Nanos now) {
  const auto due_after = [&](Nanos wake) { return wake == kNever ? kNever : wake + step_ns_; };
  if (ftl_due_ <= now) {
    FtlPorts ports{link_, ftl_lane, flash_};
    ftl_due_ = due_after(ftl::step(*ftl_, now, ports));
  }
  if (dispatch_due_ <= now) {
    DispatchPorts ports{queues, link_, compute_lane};
    dispatch_due_ = due_after(dispatch::step(dispatch_, now, ports));
  }
  notice_inputs(now);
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

}  // namespace omniflash::sim
