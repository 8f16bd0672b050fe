// The model's memory port: the timing of rtl/shell's, and the order of driver/abi/memory.hpp.
//
// Usually each write lands as it is sent, which is one of the orders allowed and the quickest to
// simulate. A scrambled port takes every liberty instead: a write lands only when a confirmation
// forces it to, reads overtake each other, and a power cut keeps any writes that the fences allow.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "hls/common/memory.hpp"
#include "sim/model/card.hpp"

namespace omniflash::sim {

struct Scrambling {
  std::uint64_t seed = 0;
  // To show that a test would notice: the reason of the fences that are to order nothing.
  std::optional<std::uint32_t> ignored_fence;
  // And the tags of the confirmations that are to be answered with nothing landed.
  std::function<bool(std::uint32_t)> ignores_confirmation;
};

class MemoryPort {
 public:
  explicit MemoryPort(Card& card);

  // Takes all of a block's requests, which leave it at `now`.
  void take(MemoryLink& link, Nanos now);
  Nanos next_response() const { return next_response_; }
  // Gives the block the responses that are due.
  void deliver(MemoryLink& link, Nanos now);

  void scramble(const Scrambling& how);
  // For whoever is about to look at card memory directly.
  void land_all() { land_held(writes_taken_); }
  // `memory` is a copy of the card's from `lasting` up. Gives it those of the held writes there
  // that a power cut now might leave.
  void tear(std::span<std::byte> memory, CardAddress lasting, std::uint64_t seed) const;
  std::uint64_t ignored_fences() const { return ignored_fences_; }
  bool holds_writes() const { return !held_.empty(); }

 private:
  // Where an answer's response is, and when it is due.
  struct Due {
    Nanos time;
    std::uint32_t answer;
  };

  struct Answer {
    MemoryResponse response;
    std::uint64_t confirms;  // how many writes
  };

  struct Held {
    MemoryRequest write;
    std::uint64_t fences;  // that came before it
  };

  struct Unacknowledged {
    CardAddress line = 0;
    Nanos until = 0;
  };

  bool is_in_card(const MemoryRequest& request) const;
  Unacknowledged& recent_write(CardAddress line);
  void take_read(const MemoryRequest& request);
  void take_write(const MemoryRequest& request);
  Answer& answer_at(Nanos time);
  void land(const MemoryRequest& write);
  void land_held(std::uint64_t writes);

  Card& card_;
  std::span<std::byte> memory_;
  Nanos request_ns_;
  Nanos answer_ns_;
  Nanos free_at_ = 0;
  Nanos writes_done_at_ = 0;
  Nanos fence_passed_at_ = 0;
  bool write_failed_ = false;
  std::array<Unacknowledged, 64> recent_writes_{};

  // In order of time, from `first_due_` round to `end_due_`.
  std::array<Due, kMemoryDepth> due_{};
  std::uint32_t first_due_ = 0;
  std::uint32_t end_due_ = 0;
  Nanos next_response_ = kNever;
  std::array<Answer, kMemoryDepth> answers_{};
  std::vector<std::uint32_t> free_answers_;

  std::optional<Scrambling> scrambling_;
  std::mt19937_64 random_;
  std::deque<Held> held_;
  std::uint64_t writes_taken_ = 0;
  std::uint64_t fences_taken_ = 0;
  std::uint64_t ignored_fences_ = 0;
};

// Carries out a block's requests, and answers them, in no time.
void serve_at_once(Card& card, MemoryLink& link);

}  // namespace omniflash::sim
