// Timed NAND: executes one operation on each plane and channel, and decides nothing. It throws
// std::logic_error at an operation that real NAND could not take, so every run checks the FTL. As
// in the emulator, an operation is reported when its time is up and its bytes have moved.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <queue>
#include <vector>

#include "sim/model/card.hpp"
#include "sim/model/nand/mover.hpp"

namespace omniflash::sim {

class Dies;

class Nand {
 public:
  struct Counts {
    std::uint64_t programs = 0;  // of 4 KiB, and copybacks too
    std::uint64_t erases = 0;
  };

  // For the log layout, it passes every operation on to Dies.
  explicit Nand(Card& card);
  ~Nand();

  void start(const FlashOp& op, Nanos now);
  Nanos next_event() const { return events_.empty() ? dies_due_ : events_.top().time; }
  // Ends the operation that is due at next_event(). Returns false if it had been suspended.
  bool finish(FlashDone& done);

  // `observer` is called whenever an operation has started.
  void observe(std::function<void(const FlashOp&)> observer) { observer_ = std::move(observer); }
  // Leaves in `store`, which holds what this NAND's does, what a power cut now might: each program
  // and erase under way is anywhere between not begun and done, as `seed` chooses.
  void tear(PageStore& store, std::uint64_t seed) const;

  const Counts& counts() const { return counts_; }

 private:
  static constexpr std::uint64_t kNoPage = ~std::uint64_t{0};

  struct Register {
    StandIn stand_in;
    // A sense only notes its page, which an unload then copies straight from the store. The two
    // below are filled if that page is about to change, or the register is to be programmed.
    std::uint64_t sensed = kNoPage;
    Spare spare;
    std::byte data[kPageBytes];
  };

  struct Array {
    bool busy = false;
    bool paused = false;
    FlashOp running{};
    FlashOp suspended{};
    Nanos until = 0;
    Nanos remaining = 0;
    std::uint16_t generation = 0;  // an event from an earlier one has been cancelled
  };

  struct Channel {
    bool busy = false;
    FlashOp running{};
  };

  enum class Ends : std::uint8_t { kArray, kChannel, kSuspend, kRefusal };

  struct Event {
    Nanos time;
    std::uint16_t plane;
    std::uint16_t generation;
    Ends what;

    bool operator>(const Event& other) const { return time > other.time; }
  };

  Nanos array_time(const FlashOp& op) const;
  std::uint64_t drive_page(const FlashOp& op, std::uint32_t page) const;
  Register& register_of(const FlashOp& op) { return registers_[op.plane * 2U + op.reg]; }
  void begin(const FlashOp& op, Nanos now);
  void start_array(const FlashOp& op, Nanos until, Nanos moved_at);
  void start_transfer(const FlashOp& op, Nanos now);
  void suspend(const FlashOp& op, Nanos now);
  void sense(const FlashOp& op);
  void take_copy(Register& reg);
  bool program(const FlashOp& op, std::uint32_t page);
  bool erase(const FlashOp& op);
  // Returns whether it succeeded, as the two above do.
  bool finish_array(const FlashOp& op);
  void finish_load(const FlashOp& op);
  FlashStatus finish_unload(const FlashOp& op, SpareHeader& header);

  ftl::Config config_;
  PageStore& store_;
  std::byte* card_;
  Mover mover_;
  std::vector<Array> arrays_;
  std::vector<Channel> channels_;
  std::vector<Register> registers_;
  // For each block, one more than the last page programmed since this object was made.
  std::vector<std::uint16_t> programmed_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::unique_ptr<Dies> dies_;
  Nanos dies_due_ = kNever;
  Counts counts_;
  std::function<void(const FlashOp&)> observer_;
};

}  // namespace omniflash::sim
