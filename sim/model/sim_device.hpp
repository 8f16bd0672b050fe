// A simulated card, as SimTransport drives it. The model and the Verilated design are the two.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "driver/abi/units.hpp"

namespace omniflash::sim {

class SimDevice {
 public:
  virtual ~SimDevice() = default;

  // Both happen at now(), and may advance it by the cycles that they take.
  virtual std::uint32_t read_register(std::uint32_t offset) = 0;
  virtual void write_register(std::uint32_t offset, std::uint32_t value) = 0;

  // The card's own copy of the memory that it shares with the host.
  virtual std::span<std::byte> shared_memory() = 0;

  virtual Nanos now() const = 0;
  // When something next happens inside, or kNever if the device waits for the host.
  virtual Nanos next_event() const = 0;
  // Runs until `time`, or stops earlier as soon as one of the completion queues in the bit set
  // `queues` holds entries. With `time` kNever it stops, at the latest, at its last event.
  virtual void run_until(Nanos time, std::uint32_t queues) = 0;
  // The bit set of completion queues that hold entries.
  virtual std::uint32_t pending() const = 0;
};

}  // namespace omniflash::sim
