// A drive across the network, as the driver's Transport. Card memory is the window that the target
// lends us, so a sync is a network transfer, and the runtime measures the network as its link. The
// registers and rings stay on this side: a doorbell sends each new command as one of NVMe's.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "driver/transport.hpp"
#include "host/nvme/arena.hpp"
#include "host/nvme/initiator/session.hpp"

namespace omniflash::nvme {

class RemoteTransport final : public Transport {
 public:
  // Throws as Session does. `clock` runs in wall time.
  RemoteTransport(const std::string& url, std::uint64_t window_bytes, Clock& clock);

  bool holds_files() const { return session_.holds_files(); }

  std::uint32_t read_register(std::uint32_t offset) override;
  void write_register(std::uint32_t offset, std::uint32_t value) override;
  std::span<std::byte> memory() override { return memory_.bytes(); }
  void to_device(CardAddress address, std::size_t bytes) override;
  void from_device(CardAddress address, std::size_t bytes) override;
  bool wait(std::uint32_t queues, Nanos deadline) override;

 private:
  struct Rings {
    CardAddress submissions = 0;
    CardAddress completions = 0;
    std::vector<Completion> posted;  // the card's copy, and empty while the pair is off
    std::uint32_t submission_head = 0;
    std::uint32_t completion_head = 0;
    std::uint32_t completion_tail = 0;
    bool phase = true;
    std::uint64_t resets = 0;
  };

  static void reset(Rings& rings, std::size_t entries);
  void forward(unsigned queue, std::uint32_t tail);
  void post(unsigned queue, std::uint64_t resets, std::uint16_t id, const Cqe* answer);
  std::uint32_t pending() const;
  void carry(Vendor opcode, CardAddress address, std::size_t bytes);

  Clock& clock_;
  ZeroedMemory memory_;
  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> posted_;
  std::array<Rings, kQueuePairs> rings_;
  std::uint16_t fetched_ = 0;
  std::uint16_t completed_ = 0;
  bool lost_ = false;
  Session session_;  // last, since its thread uses the rest
};

}  // namespace omniflash::nvme
