// The model behind a transport that can be told to misbehave, with a driver on top.
#pragma once

#include <cstring>
#include <map>
#include <optional>

#include "driver/device.hpp"
#include "driver/registers.hpp"
#include "host/open/backend.hpp"

namespace omniflash::test {

class FaultyTransport final : public Transport {
 public:
  explicit FaultyTransport(Transport& inner, Clock& clock) : inner_(inner), clock_(clock) {}

  // Submission doorbells are held back until ring_held().
  bool hold_doorbells = false;
  // The host is never told of completions.
  bool lose_interrupts = false;
  // Compound commands are turned into ones for a kernel that no build has.
  bool break_kernels = false;

  void ring_held() {
    hold_doorbells = false;
    for (const auto& [offset, value] : std::exchange(held_, {})) write_register(offset, value);
  }

  std::uint32_t read_register(std::uint32_t offset) override {
    return inner_.read_register(offset);
  }

  void write_register(std::uint32_t offset, std::uint32_t value) override {
    for (unsigned queue = 0; hold_doorbells && queue < kQueuePairs; ++queue) {
      if (offset != reg::submission_tail(queue)) continue;
      held_[offset] = value;
      return;
    }
    inner_.write_register(offset, value);
  }

  std::span<std::byte> memory() override { return inner_.memory(); }
  std::span<std::byte> peer_memory() override { return inner_.peer_memory(); }

  void to_device(CardAddress address, std::size_t bytes) override {
    constexpr CardAddress kRingsEnd = 48 << 10U;  // the driver allocates its default rings first
    if (break_kernels && bytes == sizeof(Command) && address < kRingsEnd) {
      std::byte& opcode = memory()[address];
      if (is_compute(static_cast<Opcode>(opcode)) && opcode != byte_of(KernelId::kCopy)) {
        opcode = byte_of(KernelId::kLastUser);
      }
    }
    inner_.to_device(address, bytes);
  }

  void from_device(CardAddress address, std::size_t bytes) override {
    inner_.from_device(address, bytes);
  }

  bool wait(std::uint32_t queues, Nanos deadline) override {
    if (!lose_interrupts) return inner_.wait(queues, deadline);
    clock_.sleep_until(deadline);
    return false;
  }

 private:
  static std::byte byte_of(KernelId kernel) {
    return static_cast<std::byte>(compute_opcode(kernel));
  }

  Transport& inner_;
  Clock& clock_;
  std::map<std::uint32_t, std::uint32_t> held_;
};

struct FaultyCard {
  FaultyCard(Clock& clock, const sim::Profile& profile, const DeviceOptions& options = {})
      : backend(profile, {}, clock),
        transport(backend.transport(), clock),
        device(transport, clock, options) {}

  Backend backend;
  FaultyTransport transport;
  Device device;
};

// The `fast` profile, cut down to 1 GiB so that it starts at once.
inline sim::Profile quick_profile() {
  return sim::load_profile("fast", {"blocks_per_plane=64", "pages_per_block=64",
                                    "buffer_bytes=1MiB", "export_share=0.6"});
}

}  // namespace omniflash::test
