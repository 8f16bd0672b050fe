#include "sim/rtl/card_bus.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace omniflash::sim {
namespace {

constexpr std::uint8_t kOkay = 0;
constexpr std::uint8_t kSlaveError = 2;
constexpr std::uint8_t kDecodeError = 3;

std::byte* within(std::span<std::byte> memory, CardAddress offset, std::uint64_t bytes) {
  return offset <= memory.size() && bytes <= memory.size() - offset ? &memory[offset] : nullptr;
}

}  // namespace

CardBus::CardBus(Card& card)
    : card_(card),
      latency_cycles_(card.profile().memory_latency_clocks),
      beats_per_cycle_(card.profile().memory_gb_per_s == 0
                           ? 2 * kPorts
                           : card.profile().memory_gb_per_s * 1000 / card.profile().clock_mhz /
                                 kBeatBytes) {}

void CardBus::enqueue(unsigned channel, unsigned beats) {
  channels_[channel].waiting += beats;
  waiting_ |= 1U << channel;
}

// Bandwidth that goes unused is lost, but for a fraction of a beat.
void CardBus::share_bandwidth() {
  credit_ = credit_ - std::floor(credit_) + beats_per_cycle_;
  for (std::uint32_t unserved = waiting_; unserved != 0 && credit_ >= 1; --credit_) {
    const std::uint32_t in_turn = unserved >> turn_ << turn_;
    const unsigned number = std::countr_zero(in_turn != 0 ? in_turn : unserved);
    Channel& channel = channels_[number];
    // A clock has passed since it was asked for, and card_port.sv takes another to answer.
    channel.due.push_back(cycle_ + latency_cycles_ - 2);
    if (--channel.waiting == 0) waiting_ &= ~(1U << number);
    unserved &= ~(1U << number);
    turn_ = number + 1;
  }
}

bool CardBus::take_done(unsigned channel, unsigned beats) {
  std::deque<std::uint64_t>& due = channels_[channel].due;
  if (hung_ || due.size() < beats || due[beats - 1] > cycle_) return false;
  for (; beats != 0; --beats) due.pop_front();
  return true;
}

CardBus::Burst CardBus::decode(BusPort port, CardAddress address, unsigned beats, bool writes) {
  const std::uint64_t bytes = std::uint64_t{beats} * kBeatBytes;
  if (address % kBeatBytes != 0 || address % kPageBytes + bytes > kPageBytes) {
    throw std::logic_error("AXI: a burst is misaligned, or crosses a 4 KiB boundary");
  }
  if (address < failing_.second && address + bytes > failing_.first) {
    return {nullptr, beats, kSlaveError};
  }
  std::byte* first =
      within(port == BusPort::kQueue ? card_.shared_memory() : card_.memory(), address, bytes);
  if (port == BusPort::kNand && first != nullptr) tell_page_store(address, bytes, writes);
  return {first, beats, first == nullptr ? kDecodeError : kOkay};
}

// The store computes an aged page only when it is read, and an image keeps its pages in its file.
void CardBus::tell_page_store(CardAddress address, std::uint64_t bytes, bool writes) {
  const CardLayout& layout = card_.layout();
  if (address < layout.nand_spares) return;
  const bool spares = address < layout.nand_pages;
  const std::uint64_t offset = address - (spares ? layout.nand_spares : layout.nand_pages);
  const std::uint64_t size = spares ? sizeof(Spare) : kPageBytes;
  const std::uint64_t end = std::min((offset + bytes - 1) / size + 1, card_.profile().raw_pages());
  for (std::uint64_t page = offset / size; page < end; ++page) {
    writes ? card_.store().before_direct_write(page) : card_.store().before_direct_read(page);
  }
}

void CardBus::read_address(BusPort port, CardAddress address, unsigned beats) {
  at(port).reads.push_back(decode(port, address, beats, false));
  enqueue(channel_of(port, false), beats);
}

std::uint8_t CardBus::read_data(BusPort port, void* data) {
  std::deque<Burst>& reads = at(port).reads;
  if (!take_done(channel_of(port, false), 1)) return 0;
  Burst& burst = reads.front();
  if (burst.next == nullptr) {
    std::memset(data, 0, kBeatBytes);
  } else {
    card_.audit(burst.next - card_.memory().data(), kBeatBytes);
    std::memcpy(data, burst.next, kBeatBytes);
    burst.next += kBeatBytes;
  }
  ++beats_;
  const std::uint8_t flags = kValid | burst.response;
  if (++burst.moved != burst.beats) return flags;
  reads.pop_front();
  return flags | kLast;
}

void CardBus::write_address(BusPort port, CardAddress address, unsigned beats) {
  at(port).writes.push_back(decode(port, address, beats, true));
}

void CardBus::write_data(BusPort port, const void* data, std::uint64_t keep, bool last) {
  std::deque<Burst>& writes = at(port).writes;
  if (writes.empty() || last != (writes.front().moved + 1 == writes.front().beats)) {
    throw std::logic_error("AXI: write data does not match its burst");
  }
  Burst& burst = writes.front();
  if (burst.next != nullptr) {
    card_.audit(burst.next - card_.memory().data(), kBeatBytes);
    if (keep == ~std::uint64_t{0}) {
      std::memcpy(burst.next, data, kBeatBytes);
    } else {
      for (unsigned byte = 0; byte < kBeatBytes; ++byte) {
        if ((keep >> byte & 1U) != 0) burst.next[byte] = static_cast<const std::byte*>(data)[byte];
      }
    }
    burst.next += kBeatBytes;
  }
  ++beats_;
  enqueue(channel_of(port, true), 1);
  if (++burst.moved != burst.beats) return;
  const std::uint64_t bytes = std::uint64_t{burst.beats} * kBeatBytes;
  if (burst.next != nullptr) card_.wrote(burst.next - bytes - card_.memory().data(), bytes);
  at(port).responses.push_back(burst);
  writes.pop_front();
}

std::uint8_t CardBus::write_response(BusPort port) {
  std::deque<Burst>& responses = at(port).responses;
  if (responses.empty() || !take_done(channel_of(port, true), responses.front().beats)) return 0;
  const std::uint8_t flags = kValid | responses.front().response;
  responses.pop_front();
  return flags;
}

}  // namespace omniflash::sim
