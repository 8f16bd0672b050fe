// The parts that only execute, in software or in RTL, with the test in the place of the HLS blocks.
#pragma once

#include <optional>

#include "sim/model/compute_lanes.hpp"
#include "sim/model/nand/nand.hpp"
#include "sim/rtl/board.hpp"
#include "tests/rtl/system/support.hpp"

namespace omniflash::conformance {

class Executors : public testing::TestWithParam<const char*> {
 protected:
  explicit Executors(const sim::Profile& profile = tiny_profile())
      : card(profile, {.shared_bytes = kSharedBytes}) {
    if (std::string(GetParam()) == "rtl") {
      board_.emplace(card, sim::HlsStreams{queues_, compute_lane, ftl_lane, flash, dispatch_memory,
                                           ftl_memory});
    } else {
      compute_lanes_.emplace(card, compute_lane);
      ftl_lane_.emplace(card, ftl_lane, true);
      nand_.emplace(card);
    }
  }

  Nanos now() const { return board_ ? board_->now() : now_; }

  // Runs until the stream has a record, and takes it.
  template <typename Stream>
  auto await(Stream& stream) {
    while (stream.empty()) {
      if (!step()) throw std::runtime_error("nothing more will happen");
    }
    return stream.read();
  }

  // Nothing is to be reported meanwhile.
  void wait_until(Nanos time) {
    if (board_) {
      board_->notice_streams();
      while (board_->now() < time) board_->run(time);
    } else {
      while (step_model(time)) continue;
      now_ = std::max(now_, time);
    }
    ASSERT_TRUE(flash.done.empty());
  }

  // Null for the model.
  sim::Board* board() { return board_ ? &*board_ : nullptr; }

  void put(CardAddress address, std::span<const std::byte> data) {
    std::ranges::copy(data, &card.memory()[address]);
  }

  Data get(CardAddress address, std::size_t bytes) const {
    const auto range = card.memory().subspan(address, bytes);
    return {range.begin(), range.end()};
  }

  sim::Card card;
  LanePorts compute_lane;
  LanePorts ftl_lane;
  FlashPorts flash;
  sim::MemoryPorts dispatch_memory;
  sim::MemoryPorts ftl_memory;

 private:
  bool step() {
    if (!board_) return step_model(kNever);
    board_->notice_streams();
    if (board_->next_event() == kNever) return false;
    board_->run(kNever);
    return true;
  }

  bool step_model(Nanos until) {
    for (FlashOp op; flash.ops.read_nb(op);) nand_->start(op, now_);
    compute_lanes_->accept(now_);
    ftl_lane_->accept(now_);
    const Nanos next =
        std::min({nand_->next_event(), compute_lanes_->next_event(), ftl_lane_->next_event()});
    if (next == kNever || next > until) return false;
    now_ = next;
    if (compute_lanes_->next_event() == now_) compute_lanes_->finish();
    if (ftl_lane_->next_event() == now_) ftl_lane_->finish();
    if (FlashDone done; nand_->next_event() == now_ && nand_->finish(done)) flash.done.write(done);
    return true;
  }

  QueuePorts queues_;
  std::optional<sim::Board> board_;
  std::optional<sim::ComputeLanes> compute_lanes_;
  std::optional<sim::Lane> ftl_lane_;
  std::optional<sim::Nand> nand_;
  Nanos now_ = 0;
};

}  // namespace omniflash::conformance
