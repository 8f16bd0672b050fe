// One new, aged drive of a replay, with a queue pair and a buffer for each command in flight.
//
// A sync of the driver's blocks its thread for the link's latency. Here syncs are free, and the
// caller books each transfer on inbound() or outbound(), so that latencies overlap.
#pragma once

#include <deque>
#include <optional>

#include "driver/queue_pair.hpp"
#include "host/open/backend.hpp"
#include "host/open/block_drive.hpp"
#include "host/replay/causes.hpp"
#include "host/replay/replay.hpp"
#include "host/replay/target.hpp"
#include "sim/model/link.hpp"

namespace omniflash {

// The profile as the policy runs it. Throws InputError if it has no NAND.
sim::Profile replayed_profile(const ReplayOptions& options);

class DriveUnderTest {
 public:
  struct Queue {
    std::uint16_t slots;
    std::uint32_t pages_each;
  };

  // `age` is not used on a card. The options must outlive this.
  DriveUnderTest(const ReplayOptions& options, const Queue& queue, Clock& clock,
                 const Preparation& age);

  Backend& backend() { return drive_.backend(); }
  const Queue& queue() const { return queue_; }
  bool on_card() const { return on_card_; }
  std::byte* data_of(std::uint16_t slot) { return &transport_.memory()[buffer_of(slot)]; }
  sim::Link& outbound() { return outbound_; }
  sim::Link& inbound() { return inbound_; }

  // Gives the drive a command, with a write's data.
  void submit(std::uint16_t slot, const ReplayTarget::Part& part);
  void submit(std::uint16_t slot, Command command);
  bool idle() const { return pair_.outstanding() == 0; }
  // The next completion, unless `due` comes first. A read's data is then in its slot.
  std::optional<Completion> completion_before(Nanos due);
  // Of the read that has last completed in this slot, since it was submitted.
  const ByCause<Nanos>& causes(std::uint16_t slot) const { return slots_[slot].causes; }

  // Lets a simulated drive finish its flushes and collections. No command may be in flight.
  void rest();
  // As of now. A card is sent a command.
  Counters counters();

  // The workload's time counts from now.
  void start();
  void begin_measuring();
  // Adds to `result` as the drive at this position in an array.
  void finish(unsigned position, ReplayResult& result);

 private:
  struct Slot {
    std::uint32_t read_pages = 0;
    Nanos submitted_at = 0;
    Nanos taken_at = 0;
    ByCause<Nanos> causes{};
  };

  CardAddress buffer_of(std::uint16_t slot) const {
    return buffers_ + slot * std::uint64_t{queue_.pages_each} * kPageBytes;
  }
  BlockDriveOptions drive_options() const;
  void take_up(std::uint16_t slot);

  const ReplayOptions& options_;
  Queue queue_;
  Clock& clock_;
  bool on_card_;
  bool carries_data_;
  CardAddress buffers_;
  sim::Link outbound_;
  sim::Link inbound_;
  std::optional<CauseFinder> finder_;  // once it has started, on a simulator
  BlockDrive drive_;
  Transport& transport_;
  QueuePair pair_;
  QueuePair query_pair_;
  std::vector<Slot> slots_;
  std::deque<std::uint16_t> in_ring_;  // the device has no command slot for these yet
  Nanos lead_ = 0;                     // the device's time less the clock's
  Nanos start_ = 0;
  Counters at_start_{};
};

}  // namespace omniflash
