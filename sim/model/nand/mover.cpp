#include "sim/model/nand/mover.hpp"

#include <algorithm>

#include "sim/model/controller.hpp"

namespace omniflash::sim {

Mover::Mover(const Profile& profile, MemoryTiming& memory)
    : memory_(memory),
      issue_ns_(cycles_to_ns(kMoveIssueCycles, profile.clock_mhz)),
      filled_ns_(cycles_to_ns(kFilledCycles, profile.clock_mhz)),
      drained_ns_(cycles_to_ns(kDrainedCycles, profile.clock_mhz)) {
  const auto set = [&](FlashOpKind kind, std::uint32_t filled, std::uint32_t drained) {
    // The drain takes a clock more, to begin.
    costs_[static_cast<std::size_t>(kind)] = {
        filled + drained, cycles_to_ns(filled, profile.clock_mhz),
        drained == 0 ? 0 : cycles_to_ns(drained + 1, profile.clock_mhz)};
  };
  constexpr std::uint32_t kSpare = sizeof(Spare) / kBeatBytes;
  constexpr std::uint32_t kWhole = kPageBytes / kBeatBytes + kSpare;
  set(FlashOpKind::kSense, kWhole, 0);
  set(FlashOpKind::kLoad, kWhole, 0);
  set(FlashOpKind::kUnload, 0, kWhole);
  set(FlashOpKind::kProgram, 0, kWhole);
  set(FlashOpKind::kCopyback, kWhole, kWhole);
  set(FlashOpKind::kUnloadSpare, 0, kSpare);
  set(FlashOpKind::kErase, 0, kSpare * profile.pages_per_block);
}

Nanos Mover::move(FlashOpKind kind, Nanos now) {
  const Cost& cost = costs_[static_cast<std::size_t>(kind)];
  const Nanos read_ns = cost.fill_ns != 0 ? memory_.latency_ns() : 0;
  const Nanos tail_ns = cost.drain_ns != 0 ? memory_.latency_ns() + drained_ns_ : filled_ns_;
  const Nanos carried_at = memory_.carry(MemoryUser::kNand, now, cost.beats) + issue_ns_ + read_ns;
  Nanos& dequeued_at = dequeued_at_[moves_++ % kMovesInFlight];
  filled_at_ = std::max({filled_at_, dequeued_at, now + issue_ns_ + read_ns}) + cost.fill_ns;
  dequeued_at = std::max(drained_at_, filled_at_);
  drained_at_ = dequeued_at + cost.drain_ns;
  reported_at_ = std::max(reported_at_, std::max(drained_at_, carried_at) + tail_ns);
  return reported_at_;
}

}  // namespace omniflash::sim
