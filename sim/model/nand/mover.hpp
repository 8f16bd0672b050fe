// When the NAND emulator has moved an operation's bytes, as rtl/nand/nand_mover.sv does: in order,
// a beat a clock into the page registers and a beat a clock out of them.
#pragma once

#include "driver/abi/ports.hpp"
#include "sim/model/latencies.hpp"
#include "sim/model/memory_timing.hpp"

namespace omniflash::sim {

class Mover {
 public:
  Mover(const Profile& profile, MemoryTiming& memory);

  // The earliest that an operation issued now can be reported.
  Nanos move(FlashOpKind kind, Nanos now);

 private:
  struct Cost {
    std::uint32_t beats;
    Nanos fill_ns;
    Nanos drain_ns;
  };

  MemoryTiming& memory_;
  std::array<Cost, static_cast<std::size_t>(FlashOpKind::kUnloadSpare) + 1> costs_{};
  Nanos issue_ns_;
  Nanos filled_ns_;
  Nanos drained_ns_;
  // When the latest operations left the queue between the two stages, whose depth this is.
  std::array<Nanos, kMovesInFlight> dequeued_at_{};
  std::uint32_t moves_ = 0;
  // When each stage is done with the latest operation.
  Nanos filled_at_ = 0;
  Nanos drained_at_ = 0;
  Nanos reported_at_ = 0;
};

}  // namespace omniflash::sim
