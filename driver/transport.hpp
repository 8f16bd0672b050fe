// All that the driver knows of a backend. Every method may be called from any thread of the clock.
// The open drive owns it. A call throws Error if the card, or the way to it, has failed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "driver/abi/units.hpp"

namespace omniflash {

class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::uint32_t read_register(std::uint32_t offset) = 0;
  virtual void write_register(std::uint32_t offset, std::uint32_t value) = 0;

  // The host's copy of the card memory that it shares with the device, from card address 0.
  // Neither side sees the other's stores until one of the two calls below has returned.
  virtual std::span<std::byte> memory() = 0;
  virtual void to_device(CardAddress address, std::size_t bytes) = 0;
  virtual void from_device(CardAddress address, std::size_t bytes) = 0;

  // The card's own copy of that memory, for peer-to-peer transfers from a drive. Empty if the
  // backend cannot map it.
  virtual std::span<std::byte> peer_memory() { return {}; }

  // Waits until one of the completion queues in the bit set `queues` holds entries, or until
  // `deadline`. Returns whether one does.
  virtual bool wait(std::uint32_t queues, Nanos deadline) = 0;
};

}  // namespace omniflash
