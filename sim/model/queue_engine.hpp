// The registers and the queue engine in software: fetches commands from the rings, and posts
// completions to them, with many of each on their way through card memory.
#pragma once

#include <array>
#include <queue>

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
    while (!ports_.finished.empty()) start_post(now);
  }
  Nanos next_event() const { return due_; }
  void finish(Nanos now);

 private:
  struct Pair {
    std::uint32_t submission_page = 0;
    std::uint32_t completion_page = 0;
    std::uint32_t entries = 0;
    std::uint32_t submission_head = 0;
    std::uint32_t next_fetch = 0;  // ahead of the head by the fetches on their way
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

  struct Fetch {
    Nanos due;
    std::uint8_t queue;
  };

  struct Post {
    Nanos due;
    FinishedCommand finished;
  };

  void reset(unsigned queue);
  void write_queue_register(unsigned queue, std::uint32_t offset, std::uint32_t value);
  bool can_fetch(const Pair& pair) const;
  void start_fetches(Nanos now);
  void start_post(Nanos now);
  // When an access that begins at `free_at`, or now, has ended. The next may begin a turn later.
  Nanos take_turn(Nanos& free_at, Nanos now);
  void retire(Pair& pair);
  // Halts the pair, and returns null, if the entry lies outside the shared memory.
  std::byte* ring_entry(Pair& pair, std::uint32_t page, std::uint32_t index, std::size_t bytes);
  void fetch(std::uint8_t queue, Nanos now);
  void post(const FinishedCommand& finished);

  std::span<std::byte> memory_;
  MemoryTiming& timing_;
  QueuePorts& ports_;
  bool has_flash_;
  Nanos fetch_ns_;
  Nanos completion_ns_;
  Nanos turn_ns_;
  std::array<Pair, kQueuePairs> pairs_;
  bool enabled_ = false;
  std::uint32_t faults_ = 0;
  std::uint32_t pending_ = 0;
  std::uint32_t in_flight_ = 0;
  std::uint16_t fetched_ = 0;
  std::uint16_t completed_ = 0;
  unsigned last_queue_ = kQueuePairs - 1;
  std::queue<Fetch> fetches_;
  std::queue<Post> posts_;
  Nanos fetcher_free_at_ = 0;
  Nanos poster_free_at_ = 0;
  Nanos due_ = kNever;
};

}  // namespace omniflash::sim
