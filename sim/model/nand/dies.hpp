// The timed NAND of the log layout, which driver/abi/dies.hpp describes. It decides nothing, and
// throws std::logic_error at an operation that real NAND could not take.
#pragma once

#include <array>
#include <queue>
#include <vector>

#include "hls/ftl/log/geometry.hpp"
#include "sim/model/nand/nand.hpp"

namespace omniflash::sim {

// Its methods are as Nand's.
class Dies {
 public:
  Dies(Card& card, Nand::Counts& counts);

  void start(const FlashOp& op, Nanos now);
  Nanos next_event() const { return events_.empty() ? kNever : events_.top().time; }
  bool finish(FlashDone& done);
  void tear(PageStore& store, std::uint64_t seed) const;

 private:
  struct Register {
    std::uint64_t first = 0;  // of the store's pages
    std::uint32_t units = 0;  // a bit for each that is sensed and not yet unloaded
  };

  struct Loaded {
    Spare spare;
    std::array<std::byte, kPageBytes> data;
  };

  enum class Long : std::uint8_t { kNone, kRunning, kStopping, kPaused };

  struct Die {
    bool sensing = false;
    bool loading = false;
    Long state = Long::kNone;
    FlashOp sense{};
    FlashOp work{};  // the program or the erase
    Nanos until = 0;
    Nanos done_ns = 0;  // of its work, when it last began or stopped
    std::uint32_t suspends = 0;
    std::uint32_t loaded = 0;
    std::uint64_t loads_at = 0;    // the first of the store's pages that they are for
    std::uint16_t generation = 0;  // an event from an earlier one has been cancelled
    std::array<Register, 2> registers;
    std::vector<Loaded> buffer;
    std::vector<StandIn> stand_ins;
  };

  struct Channel {
    bool busy = false;
    FlashOp running{};
  };

  enum class Ends : std::uint8_t { kSense, kWork, kTransfer, kSuspend, kRefusal };

  struct Event {
    Nanos time;
    std::uint16_t die;
    std::uint16_t generation;
    Ends what;

    bool operator>(const Event& other) const { return time > other.time; }
  };

  static void require(bool holds, const char* message);
  Nanos duration_of(const FlashOp& work) const;
  // Of the store's pages, the first that the operation reaches.
  std::uint64_t first_page(const FlashOp& op) const;
  void start_sense(Die& die, const FlashOp& op, Nanos now);
  void start_transfer(Die& die, const FlashOp& op, Nanos now);
  void start_work(Die& die, const FlashOp& op, Nanos now);
  void run_work(Die& die, Nanos from);
  void suspend(Die& die, const FlashOp& op, Nanos now);
  void load(Die& die, const FlashOp& op);
  FlashStatus unload(Die& die, const FlashOp& op, SpareHeader& header);
  bool program(Die& die);
  bool erase(const Die& die);

  Card& card_;
  Nand::Counts& counts_;
  ftl::Config config_;
  DieShape shape_;
  DieTiming timing_;
  PageStore& store_;
  Mover mover_;
  std::vector<Die> dies_;
  std::vector<Channel> channels_;
  // For each block of a die: its erases, and one more than the last row programmed by this object.
  std::vector<ftl::Block> blocks_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
};

}  // namespace omniflash::sim
