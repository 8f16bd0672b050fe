// One card of the XRT double: a memory bank, the Verilated top on it, and the two HLS control
// blocks as a host starts them. What a real card would answer with a hang or with wrong data, such
// as a missing address or an argument of the wrong size, throws here.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "sim/rtl/board.hpp"
#include "tests/rtl/xrt/double/bench.hpp"

namespace omniflash::xrt_double {

// A buffer's bus address, or a scalar.
struct Argument {
  std::uint64_t value = 0;
  std::size_t bytes = 0;  // zero for a buffer
};
using Arguments = std::map<int, Argument>;

// Hold `mutex` around every call.
class Card {
 public:
  // Not zero, so that a card address cannot pass for a bus address.
  static constexpr std::uint64_t kBankAddress = std::uint64_t{0x40} << 32U;
  static constexpr int kMemoryGroup = 3;

  explicit Card(bool has_flash);

  bool has_flash() const { return bank_.has_flash(); }

  // The first buffer is the one that the design's ports must be pointed at.
  std::uint64_t allocate(std::uint64_t bytes);
  void release();
  std::byte* at(std::uint64_t bus_address) const;

  // The design runs while the host polls it.
  std::uint32_t read_register(std::uint32_t offset);
  void write_register(std::uint32_t offset, std::uint32_t value);

  void start_dispatch(const Arguments& arguments);
  void start_ftl(const Arguments& arguments);
  // Lets the blocks return if they have been told to. Gives whether they have.
  bool finish();

  std::mutex mutex;
  bool shell_taken = false;

 private:
  std::uint64_t address_in(std::uint32_t offset);
  void require_addresses();
  Nanos step_blocks();
  void run();

  sim::Card bank_;
  QueuePorts queues_;
  LanePorts compute_lane_;
  LanePorts ftl_lane_;
  FlashPorts flash_;
  FtlLink link_;
  sim::Board board_;
  std::unique_ptr<dispatch::Dispatch> dispatch_;
  std::unique_ptr<ftl::Ftl> ftl_;
  std::map<std::uint32_t, std::uint32_t> wrapper_registers_;
  std::uint64_t used_bytes_ = 0;
  unsigned buffers_ = 0;
};

}  // namespace omniflash::xrt_double
