// A card's memory behind the design's AXI4 ports, with the profile's latency and bandwidth. A port
// moves at most a beat each way every clock, and those that have beats waiting take turns at the
// bandwidth, a beat at a time. A burst outside the port's part of the memory gets DECERR, and one
// that breaks AXI4's rules throws std::logic_error.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>

#include "sim/model/card.hpp"

namespace omniflash::sim {

// As omniflash_sim numbers them.
enum class BusPort : std::uint8_t { kQueue, kData, kPage, kNand, kDispatch, kFtl };

class CardBus {
 public:
  // The flags that card_port.sv takes with a read beat or a write response.
  static constexpr std::uint8_t kValid = 8;
  static constexpr std::uint8_t kLast = 4;

  explicit CardBus(Card& card);

  // Faults. Bursts that touch these bytes get SLVERR; a hung bus never answers.
  void fail(CardAddress address, std::uint64_t bytes) { failing_ = {address, address + bytes}; }
  void hang(bool hung) { hung_ = hung; }

  void clock() {
    ++cycle_;
    if (waiting_ != 0) share_bandwidth();
  }
  std::uint64_t beats() const { return beats_; }
  // Forgets every burst, as a reset does.
  void clear() {
    ports_ = {};
    channels_ = {};
    waiting_ = 0;
  }

  void read_address(BusPort port, CardAddress address, unsigned beats);
  std::uint8_t read_data(BusPort port, void* data);
  void write_address(BusPort port, CardAddress address, unsigned beats);
  void write_data(BusPort port, const void* data, std::uint64_t keep, bool last);
  std::uint8_t write_response(BusPort port);

 private:
  struct Burst {
    std::byte* next;  // null if it has failed
    unsigned beats;
    std::uint8_t response;
    unsigned moved = 0;
  };

  struct Port {
    std::deque<Burst> reads, writes, responses;
  };

  // One direction of a port.
  struct Channel {
    std::uint64_t waiting = 0;      // beats that have yet to get their share of the bandwidth
    std::deque<std::uint64_t> due;  // the clock at which each that has had it is done
  };

  static constexpr unsigned kPorts = 6;
  static unsigned channel_of(BusPort port, bool writes) {
    return 2 * static_cast<unsigned>(port) + (writes ? 1 : 0);
  }

  void enqueue(unsigned channel, unsigned beats);
  void share_bandwidth();
  // Takes the channel's next `beats`, if they are all done.
  bool take_done(unsigned channel, unsigned beats);
  Port& at(BusPort port) { return ports_[static_cast<unsigned>(port)]; }
  Burst decode(BusPort port, CardAddress address, unsigned beats, bool writes);
  void tell_page_store(CardAddress address, std::uint64_t bytes, bool writes);

  Card& card_;
  std::uint32_t latency_cycles_;
  double beats_per_cycle_;
  double credit_ = 0;  // in beats
  std::array<Port, kPorts> ports_;
  std::array<Channel, std::size_t{2} * kPorts> channels_;
  std::uint32_t waiting_ = 0;  // a bit for each channel that has beats waiting
  unsigned turn_ = 0;
  std::pair<CardAddress, CardAddress> failing_;
  bool hung_ = false;
  std::uint64_t cycle_ = 0;
  std::uint64_t beats_ = 0;
};

}  // namespace omniflash::sim
