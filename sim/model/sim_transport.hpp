// The transport to a simulated card. It keeps the host's copy of card memory apart from the card's,
// so a missing sync shows, and charges each sync to the link.
#pragma once

#include <memory>

#include "driver/base/clock.hpp"
#include "driver/transport.hpp"
#include "sim/model/card.hpp"
#include "sim/model/link.hpp"
#include "sim/model/sim_device.hpp"

namespace omniflash::sim {

struct LinkTraffic {
  std::uint64_t to_device_bytes = 0;
  std::uint64_t from_device_bytes = 0;
  std::uint64_t transfers = 0;
};

class SimTransport final : public Transport {
 public:
  // On a simulated clock, or with `realtime`, the device's time follows the clock's. Otherwise it
  // runs as fast as it can while somebody waits, and the link is free.
  SimTransport(SimDevice& device, const Card& card, Clock& clock, bool realtime = false);

  std::uint32_t read_register(std::uint32_t offset) override;
  void write_register(std::uint32_t offset, std::uint32_t value) override;
  std::span<std::byte> memory() override { return host_copy_.bytes(); }
  void to_device(CardAddress address, std::size_t bytes) override;
  void from_device(CardAddress address, std::size_t bytes) override;
  std::span<std::byte> peer_memory() override { return card_copy_; }
  bool wait(std::uint32_t queues, Nanos deadline) override;

  // Waits until the host's disk has the card's image, if it has one. The device runs on meanwhile.
  void sync_image(const ftl::Ftl& running);
  LinkTraffic traffic();
  Nanos to_clock_time(Nanos device_time) const { return device_time - lead_; }

 private:
  void catch_up();
  void save_before_answering();
  void cross_link(CardAddress address, std::size_t bytes, Link& link, std::uint64_t& total);
  void copy(std::byte* target, const std::byte* source, CardAddress address,
            std::size_t bytes) const;

  SimDevice& device_;
  const Card& card_;
  Clock& clock_;
  std::span<std::byte> card_copy_;
  Mapping host_copy_;
  CardAddress stand_ins_from_;
  bool follows_clock_;
  Nanos lead_;  // the device's time less the clock's, modulo 2^64
  // The two directions of the link are independent.
  Link to_device_;
  Link from_device_;
  LinkTraffic traffic_;
  unsigned waiters_ = 0;
  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> rung_;
};

}  // namespace omniflash::sim
