// OmniCXL: a transport whose card memory takes the host's loads and stores. There is one copy of
// that memory, so nothing is synced; the two calls that would sync only account for the accesses.
// No board of ours has CXL, so this wraps a simulated card.
#pragma once

#include <memory>

#include "driver/base/clock.hpp"
#include "sim/model/sim_transport.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash::sim {

class CxlTransport final : public Transport {
 public:
  // Assumed: the round trip of a load, or of the fence after stores.
  static constexpr Nanos kAccessNs = 350;

  // The link has the profile's bandwidth. `card` and the clock must outlive this object.
  CxlTransport(SimTransport& card, Clock& clock, const Profile& profile);

  std::uint32_t read_register(std::uint32_t offset) override { return card_.read_register(offset); }
  void write_register(std::uint32_t offset, std::uint32_t value) override {
    card_.write_register(offset, value);
  }
  bool wait(std::uint32_t queues, Nanos deadline) override { return card_.wait(queues, deadline); }

  std::span<std::byte> memory() override { return card_.peer_memory(); }
  std::span<std::byte> peer_memory() override { return card_.peer_memory(); }
  void to_device(CardAddress address, std::size_t bytes) override;
  void from_device(CardAddress address, std::size_t bytes) override;

  // In whole cache lines.
  LinkTraffic traffic();

 private:
  void access(CardAddress address, std::size_t bytes, Nanos& busy_until, std::uint64_t& total);

  SimTransport& card_;
  Clock& clock_;
  double bytes_per_ns_;
  std::unique_ptr<Mutex> mutex_;
  Nanos stores_busy_until_ = 0;
  Nanos loads_busy_until_ = 0;
  LinkTraffic traffic_;
};

}  // namespace omniflash::sim
