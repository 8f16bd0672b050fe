// The registers and the queue engine in software: fetches commands from the rings, and posts
// completions to them.
#pragma once

#include <array>

#include "sim/model/controller.hpp"

namespace omniflash::sim {

class QueueEngine {
 public:
  QueueEngine(Card& card, QueuePorts& ports);

  std::uint32_t read_register(std::uint32_t offset) const;
  void write_register(std::uint32_t offset, std::uint32_t value, Nanos now);
  std::uint32_t pending() const { return pending_; }

  // Starts to post what dispatch has finished.
  void accept(Nanos now) {
    if (post_due_ == kNever && !ports_.finished.empty()) post_due_ = now + completion_ns_;
  }
  Nanos next_event() const { return std::min(fetch_due_, post_due_); }
  void finish(Nanos now);

 private:
  struct Pair {
    std::uint32_t submission_page = 0;
    std::uint32_t completion_page = 0;
    std::uint32_t entries = 0;
    std::uint32_t submission_head = 0;
    std::uint32_t submission_tail = 0;
    std::uint32_t completion_head = 0;
    std::uint32_t completion_tail = 0;
    std::uint32_t in_flight = 0;
    bool phase = true;
    bool halted = false;
    bool draining = false;  // it was reset with commands in flight, whose completions are dropped

    std::uint32_t unread() const { return ahead(completion_tail); }
    std::uint32_t ahead(std::uint32_t index) const {
      return index >= completion_head ? index - completion_head : index + entries - completion_head;
    }
  };

  void reset(unsigned queue);
  void write_queue_register(unsigned queue, std::uint32_t offset, std::uint32_t value);
  bool can_fetch(const Pair& pair) const;
  void start_fetch(Nanos now);
  // Halts the pair, and returns null, if the entry lies outside the shared memory.
  std::byte* ring_entry(Pair& pair, std::uint32_t page, std::uint32_t index, std::size_t bytes);
  void fetch(Nanos now);
  void post();

  std::span<std::byte> memory_;
  QueuePorts& ports_;
  bool has_flash_;
  Nanos fetch_ns_;
  Nanos completion_ns_;
  std::array<Pair, kQueuePairs> pairs_;
  bool enabled_ = false;
  std::uint32_t faults_ = 0;
  std::uint32_t pending_ = 0;
  std::uint16_t fetched_ = 0;
  std::uint16_t completed_ = 0;
  unsigned last_queue_ = kQueuePairs - 1;
  Nanos fetch_due_ = kNever;
  Nanos post_due_ = kNever;
};

}  // namespace omniflash::sim
