// A card's memory behind the design's four AXI4 ports. Each port moves a beat each way every clock
// after a fixed latency, and the ports do not contend. A burst outside the port's part of the
// memory gets DECERR, and one that breaks AXI4's rules throws std::logic_error.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "sim/model/card.hpp"

namespace omniflash::sim {

// As omniflash_sim numbers them.
enum class BusPort : std::uint8_t { kQueue, kData, kPage, kNand };

// Assumed, not measured on a card.
struct BusTiming {
  std::uint32_t read_cycles = 24;   // from an address to its first beat
  std::uint32_t write_cycles = 12;  // from a last beat to its response
};

class CardBus {
 public:
  // The flags that card_port.sv takes with a read beat or a write response.
  static constexpr std::uint8_t kValid = 8;
  static constexpr std::uint8_t kLast = 4;

  CardBus(Card& card, BusTiming timing);

  // The emulated NAND's page registers lie here, after the card's own memory.
  CardAddress page_registers() const { return registers_at_; }

  // Faults. Bursts that touch these bytes get SLVERR; a hung bus never answers.
  void fail(CardAddress address, std::uint64_t bytes) { failing_ = {address, address + bytes}; }
  void hang(bool hung) { hung_ = hung; }

  void clock() { ++cycle_; }
  std::uint64_t beats() const { return beats_; }
  // Forgets every burst, as a reset does.
  void clear() { ports_ = {}; }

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
    std::uint64_t due;
  };

  struct Port {
    std::deque<Burst> reads, writes, responses;
  };

  Port& at(BusPort port) { return ports_[static_cast<unsigned>(port)]; }
  Burst decode(BusPort port, CardAddress address, unsigned beats, bool writes);
  void tell_page_store(CardAddress address, std::uint64_t bytes, bool writes);

  Card& card_;
  BusTiming timing_;
  CardAddress registers_at_;
  std::vector<std::byte> registers_;
  std::array<Port, 4> ports_;
  std::pair<CardAddress, CardAddress> failing_;
  bool hung_ = false;
  std::uint64_t cycle_ = 0;
  std::uint64_t beats_ = 0;
};

}  // namespace omniflash::sim
