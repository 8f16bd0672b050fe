// The HLS control blocks with their streams, stepped in simulated time. Both simulators hold one.
//
// A block steps `step_cycles` after an input reaches it or after its last step, whichever is later.
// The owner pushes inputs, calls notice_inputs, calls step at next_step(), and drains the outputs.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "driver/abi/memory.hpp"
#include "hls/dispatch/dispatch.hpp"
#include "hls/ftl/state.hpp"
#include "sim/model/card.hpp"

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

struct MemoryPorts {
  Stream<MemoryRequest, 256> requests;
  Stream<MemoryResponse, 256> responses;
};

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
  // The FTL recovers from the card's NAND in its first steps, unless its tables are filled and
  // ftl::resume_from_tables is called before them.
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

  bool take_flash_op(FlashOp& op, Nanos now) {
    if (!flash_.ops.read_nb(op)) return false;
    if (recording_ && (op.kind == FlashOpKind::kCopyback || op.kind == FlashOpKind::kErase)) {
      note_collection_op(op, now);
    }
    return true;
  }

  void give_flash_done(const FlashDone& done, Nanos now) {
    flash_.done.write(done);
    if (recording_ && done.kind == FlashOpKind::kErase) note_collection_end(done, now);
  }

  void notice_inputs(Nanos now) {
    const Nanos due = now + step_ns_;
    if (!queues.fetched.empty() || !compute_lane.done.empty() || !link_.replies.empty()) {
      dispatch_due_ = std::min(dispatch_due_, due);
    }
    if (!flash_.done.empty() || !ftl_lane.done.empty() || (!link_.requests.empty() && ready())) {
      ftl_due_ = std::min(ftl_due_, due);
    }
  }

  Nanos next_step() const { return std::min(dispatch_due_, ftl_due_); }
  // Steps each block that is due at or before `now`.
  void step(Nanos now);

  // Whether recovery has ended. Commands that come earlier wait for it.
  bool ready() const { return ftl_ == nullptr || ftl_->mode == ftl::Mode::kServing; }
  // Only with flash.
  ftl::Ftl& ftl() { return *ftl_; }
  void set_clock_mhz(double clock_mhz);

  // From now on, keeps a record of every collection that ends.
  void record_collections();
  const std::vector<CollectionRecord>& collections() const { return collections_; }

 private:
  void note_collection_op(const FlashOp& op, Nanos now);
  void note_collection_end(const FlashDone& done, Nanos now);

  FtlLink link_;
  FlashPorts flash_;
  dispatch::Dispatch dispatch_;
  std::unique_ptr<ftl::Ftl> ftl_;
  std::uint32_t step_cycles_;
  Nanos step_ns_ = 0;
  Nanos dispatch_due_ = kNever;
  Nanos ftl_due_ = kNever;
  bool owner_serves_memory_ = false;
  bool recording_ = false;
  std::vector<CollectionRecord> under_way_;
  std::vector<CollectionRecord> collections_;
};

}  // namespace omniflash::sim
