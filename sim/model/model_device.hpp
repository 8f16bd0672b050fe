// The model backend: the HLS control blocks over software queues, lanes and timed NAND. Time jumps
// from one event to the next.
#pragma once

#include <exception>
#include <optional>

#include "sim/model/compute_lanes.hpp"
#include "sim/model/controller.hpp"
#include "sim/model/nand/nand.hpp"
#include "sim/model/queue_engine.hpp"
#include "sim/model/sim_device.hpp"

namespace omniflash::sim {

class ModelDevice final : public SimDevice {
 public:
  ModelDevice(Card& card, Controller& controller);

  std::uint32_t read_register(std::uint32_t offset) override {
    return queues_.read_register(offset);
  }
  void write_register(std::uint32_t offset, std::uint32_t value) override {
    queues_.write_register(offset, value, now_);
  }
  std::span<std::byte> shared_memory() override { return card_.shared_memory(); }
  Nanos now() const override { return now_; }
  Nanos next_event() const override;
  void run_until(Nanos time, std::uint32_t queues) override;
  std::uint32_t pending() const override { return queues_.pending(); }

  // For experiments: changes the speed of the control blocks and the kernels from now on.
  void set_clock_mhz(double clock_mhz);
  // Only with flash.
  const Nand& nand() const { return *nand_; }
  Nand& nand() { return *nand_; }

 private:
  void run_events();

  Card& card_;
  Controller& controller_;
  QueueEngine queues_;
  ComputeLanes compute_lane_;
  Lane ftl_lane_;
  std::optional<Nand> nand_;
  Nanos now_ = 0;
  std::exception_ptr failure_;
};

}  // namespace omniflash::sim
