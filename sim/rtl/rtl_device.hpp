// The rtl backend: the HLS control blocks on the streams of the Verilated design.
#pragma once

#include "sim/model/sim_device.hpp"
#include "sim/rtl/board.hpp"

namespace omniflash::sim {

class RtlDevice final : public SimDevice {
 public:
  // Throws as Board does.
  RtlDevice(Card& card, Controller& controller, const std::string& waves = {});

  std::uint32_t read_register(std::uint32_t offset) override;
  void write_register(std::uint32_t offset, std::uint32_t value) override;
  std::span<std::byte> shared_memory() override { return card_.shared_memory(); }
  Nanos now() const override { return board_.now(); }
  Nanos next_event() const override;
  void run_until(Nanos time, std::uint32_t queues) override;
  std::uint32_t pending() const override { return board_.pending(); }

  Board& board() { return board_; }

 private:
  void exchange();
  void step_if_due();

  Card& card_;
  Controller& controller_;
  FlashPorts flash_;
  Board board_;
};

}  // namespace omniflash::sim
