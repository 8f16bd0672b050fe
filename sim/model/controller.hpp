// The HLS control blocks with their streams, stepped in simulated time. Both simulators hold one.
//
// A block begins a step as soon as it is free and has input or work. The step takes the clocks that
// it counts (hls/common/count.hpp) and the profile's `step_cycles`, and what it sends appears when
// it ends. The owner pushes inputs, calls notice_inputs, calls step at next_step(), and drains the
// outputs.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "hls/dispatch/dispatch.hpp"
#include "hls/ftl/state.hpp"
#include "sim/model/card.hpp"
#include "sim/model/memory_port.hpp"
#include "sim/model/streams.hpp"
#include "sim/model/watcher.hpp"

namespace omniflash::sim {

struct CollectionRecord {
  Nanos start;
  Nanos end;
  std::uint32_t plane;
  std::uint32_t block;
};

inline Nanos cycles_to_ns(std::uint64_t cycles, double clock_mhz) {
  return std::llround(static_cast<double>(cycles) * 1000 / clock_mhz);
}

// What the two blocks have cost since the counts were last cleared.
struct ControllerCosts {
  std::uint64_t steps = 0;
  std::uint64_t ftl_clocks = 0;
  std::uint64_t dispatch_clocks = 0;
  std::uint32_t longest_step_clocks = 0;
  std::uint64_t memory_requests = 0;  // reads and writes, without fences
};

class Controller {
 public:
  // The FTL recovers from the card's NAND in its first steps, unless the card has been aged.
  explicit Controller(Card& card);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;

  QueuePorts queues;
  LanePorts compute_lane;
  LanePorts ftl_lane;
  MemoryPorts dispatch_memory;
  MemoryPorts ftl_memory;
  ControllerCosts costs;

  // The owner serves both memory streams from now on, in place of the model's ports.
  void use_owners_memory_ports() { owner_serves_memory_ = true; }
  // The model's port for the FTL.
  MemoryPort& ftl_memory_port() { return ftl_block_.port; }

  bool take_flash_op(FlashOp& op, Nanos now) {
    if (sent_flash_ops_ == 0) return false;
    --sent_flash_ops_;
    op = ftl_->flash.ops.pop();
    if (recording_ && (op.kind == FlashOpKind::kCopyback || op.kind == FlashOpKind::kErase)) {
      note_collection_op(op, now);
    }
    if (watcher_ != nullptr) watcher_->started(op, now);
    return true;
  }

  void give_flash_done(const FlashDone& done, Nanos now) {
    ftl_->flash.done.push(done);
    if (recording_ && done.kind == FlashOpKind::kErase) note_collection_end(done, now);
    if (watcher_ != nullptr) watcher_->ended(done, now);
  }

  // Begins a step of each block that is free and has something to do.
  void notice_inputs(Nanos now) {
    if (!dispatch_block_.busy && dispatch_has_news(now)) notice_for_dispatch(now);
    if (!ftl_block_.busy && ftl_ && ftl_has_news(now)) notice_for_ftl(now);
  }

  Nanos next_step() const { return std::min(dispatch_block_.due, ftl_block_.due); }
  // Ends the steps that are due at or before `now`, and begins the next.
  void step(Nanos now);

  // Whether recovery has ended. Commands that come earlier wait for it.
  bool ready() const { return ftl_ == nullptr || ftl_->mode == ftl::Mode::kServing; }
  void set_clock_mhz(double clock_mhz);

  // The rest is only for a card with flash.

  ftl::Ftl& ftl() { return *ftl_; }
  // What the counters command would report now.
  Counters counters() const;
  bool is_read_only() const { return ftl::is_read_only(*ftl_); }
  // Has the FTL check and repair the first of these stripes, as many as it has room for, once the
  // device runs on from `now`. Returns how many that is.
  std::size_t request_repairs(std::span<const ftl::StripeId> stripes, Nanos now);
  // The watcher must outlive this object's last step.
  void watch(Watcher* watcher) { watcher_ = watcher; }
  // From now on, keeps a record of every collection that ends.
  void record_collections();
  const std::vector<CollectionRecord>& collections() const { return collections_; }

 private:
  struct Block {
    explicit Block(Card& card) : port(card) {}

    bool busy = false;
    bool has_backlog = false;  // of outputs that found their stream full
    Nanos due = kNever;        // the end of its step, or else when it next begins one
    Nanos wake = kNever;       // when it next has work without new input
    MemoryPort port;
  };

  // Whether a free block could have anything to take or to do. Most events concern neither.
  bool dispatch_has_news(Nanos now) const {
    return dispatch_block_.due <= now || dispatch_block_.has_backlog || !queues.fetched.empty() ||
           !dispatch_.ftl.replies.empty() || !compute_lane.done.empty() ||
           !dispatch_memory.responses.empty();
  }
  bool ftl_has_news(Nanos now) const {
    return ftl_block_.due <= now || !ftl_->flash.done.empty() || !ftl_lane.done.empty() ||
           !ftl_->dispatch.requests.empty() || ftl_block_.has_backlog ||
           !ftl_memory.responses.empty();
  }
  void notice_for_dispatch(Nanos now);
  void notice_for_ftl(Nanos now);
  void publish_dispatch();
  void publish_ftl();
  void take_responses(Block& block, MemoryLink& link, MemoryPorts& ports, Nanos now);
  // Runs `run`, which is a step, and returns its clocks.
  template <typename Run>
  std::uint32_t charge(Block& block, MemoryLink& link, Nanos now, Run run);
  void note_collection_op(const FlashOp& op, Nanos now);
  void note_collection_end(const FlashDone& done, Nanos now);

  const Card& card_;
  dispatch::Dispatch dispatch_;
  std::shared_ptr<ftl::Ftl> ftl_;  // which may be a log::Log, and is deleted as one
  bool is_log_ = false;
  Block dispatch_block_;
  Block ftl_block_;
  std::uint32_t sent_flash_ops_ = 0;
  std::uint32_t added_clocks_;
  std::uint64_t clock_ps_ = 0;
  bool owner_serves_memory_ = false;
  Watcher* watcher_ = nullptr;
  bool recording_ = false;
  std::vector<CollectionRecord> under_way_;
  std::vector<CollectionRecord> collections_;
};

// Starts an FTL, in no simulated time, on tables that were built directly in the card's memory.
void resume_from_tables(Card& card, ftl::Ftl& ftl);

}  // namespace omniflash::sim
