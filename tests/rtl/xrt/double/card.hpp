// One card of the XRT double: a memory bank, the Verilated top on it, and the two HLS control
// blocks as a host starts them. What a real card would answer with a hang or with wrong data, such
// as a missing address or an argument that was not set, throws here.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "hls/dispatch/dispatch.hpp"
#include "sim/rtl/board.hpp"
#include "tests/rtl/xrt/double/bench.hpp"
#include "tests/rtl/xrt/double/memory.hpp"

namespace omniflash::xrt_double {

enum class Top : std::uint8_t { kAlveo, kAlveoLog, kAlveoKernels, kSmartSsd };
constexpr bool has_flash(Top top) { return top == Top::kAlveo || top == Top::kAlveoLog; }

enum class Unit : std::uint8_t { kShell, kDispatch, kFtl };

// Where Vitis HLS puts a scalar argument among its block's registers.
struct Argument {
  std::uint32_t offset;
  std::uint32_t bytes;
};
std::vector<Argument> arguments_of(Unit unit);

class Card {
 public:
  explicit Card(Top top);
  ~Card();

  Top top() const { return top_; }
  Memory& memory() { return memory_; }

  // The design runs while the host polls it.
  std::uint32_t read(Unit unit, std::uint32_t offset);
  void write(Unit unit, std::uint32_t offset, std::uint32_t value);

 private:
  using Registers = std::map<std::uint32_t, std::uint32_t>;

  // An HLS top's ap_ctrl_chain.
  struct Block {
    Registers registers;
    bool running = false;
    bool done = false;
  };

  Block& block(Unit unit) { return unit == Unit::kFtl ? ftl_block_ : dispatch_block_; }
  void write_shell(std::uint32_t offset, std::uint32_t value);
  void write_block(Unit unit, std::uint32_t offset, std::uint32_t value);
  std::uint64_t argument(Unit unit, int index);
  void start_dispatch();
  void start_ftl();
  template <typename State>
  Nanos step_ftl(State& ftl);
  void send_outputs();
  Nanos step_blocks();
  bool advance();
  void drain();

  Top top_;
  sim::Card bank_;
  Memory memory_;
  QueuePorts queues_;
  LanePorts compute_lane_;
  LanePorts ftl_lane_;
  FlashPorts flash_;
  sim::MemoryPorts dispatch_memory_;
  sim::MemoryPorts ftl_memory_;
  sim::Board board_;
  std::unique_ptr<dispatch::Dispatch> dispatch_;
  std::shared_ptr<ftl::Ftl> ftl_;  // which may be a log::Log, and is deleted as one
  bool booted_ = false;
  Registers wrapper_;
  Block dispatch_block_;
  Block ftl_block_;
};

}  // namespace omniflash::xrt_double
