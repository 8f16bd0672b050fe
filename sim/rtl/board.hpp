// The Verilated top on a simulated card: its clock, its memory, a host on its AXI4-Lite port, and
// the far ends of its streams. Whoever owns the streams plays dispatch and the FTL.
//
// While the design says that it is idle no clock runs, and time jumps to its next timer.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "sim/model/controller.hpp"
#include "sim/rtl/card_bus.hpp"
#include "sim/rtl/design.hpp"
#include "sim/rtl/linked_twin.hpp"

namespace omniflash::sim {

struct HlsStreams {
  QueuePorts& queues;
  LanePorts& compute_lane;
  LanePorts& ftl_lane;
  FlashPorts& flash;
  MemoryPorts& dispatch_memory;
  MemoryPorts& ftl_memory;
};

struct BoardOptions {
  std::string waves;  // an FST file to write
  // Called after each clock of a register access, in which the streams' owner may take its turn.
  std::function<void()> during_access;
};

class Board {
 public:
  // Takes the Alveo's top, or for a card with no flash the SmartSSD's, and resets it. Throws
  // InputError for a geometry that the design cannot emulate, or a file that cannot be written.
  Board(Card& card, HlsStreams streams, const BoardOptions& options = {});
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  // Pulses the reset pin, and programs the NAND emulator as a host would after loading the card.
  void reset();

  // Each takes a few clocks.
  std::uint32_t read_register(std::uint32_t offset);
  void write_register(std::uint32_t offset, std::uint32_t value);

  // Call it after reading or writing any of the streams.
  void notice_streams();
  // Runs until `time`, or until a record has crossed a stream or pending() has changed. With kNever
  // it stops, at the latest, when only the streams' owner or the host could make more happen.
  void run(Nanos time);

  Nanos now() const { return now_; }
  Nanos next_event() const;
  std::uint32_t pending() const { return *design_->pending; }
  // The clocks that have run, without those that were skipped.
  std::uint64_t cycles() const { return cycles_; }
  CardBus& bus() { return bus_; }

  // For the DPI functions, which run inside a clock of the thread's current board.
  static Board& current();
  void pop(HlsStream stream, void* record);
  void push(HlsStream stream, const void* record);
  LinkedTwin& add_twin(KernelId kernel) { return twins_.emplace_back(kernel); }

 private:
  void clock();
  void stir();
  std::uint16_t movable_streams() const;
  void clock_in_access();
  void clock_until(const std::uint8_t* pin);
  template <typename Payload>
  void send(LiteChannel<Payload>& channel, std::uint32_t payload);

  Card& card_;
  HlsStreams streams_;
  std::function<void()> during_access_;
  CardBus bus_;
  std::deque<LinkedTwin> twins_;
  std::unique_ptr<Design> design_;
  std::uint64_t period_ps_;
  std::uint64_t next_edge_ps_;
  Nanos now_ = 0;
  std::uint64_t cycles_ = 0;
  std::uint64_t settled_at_ = 0;  // the clock from which idle_o reflects the latest input
  std::uint64_t last_beats_ = 0;
  std::uint64_t last_progress_ = 0;
  bool crossed_ = false;
};

}  // namespace omniflash::sim
