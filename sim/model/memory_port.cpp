#include "sim/model/memory_port.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <set>
#include <utility>

#include "driver/base/assert.hpp"

namespace omniflash::sim {
namespace {

constexpr double kRequestClocks = 2;
constexpr double kAnswerClocks = 3;
// A scrambled read takes up to this many latencies longer.
constexpr Nanos kMostReadDelays = 3;

// Nearly every write is of a few whole words. The line is never read, since that would wait for the
// host's memory.
void copy_masked(std::byte* line, const MemoryRequest& write) {
  const auto* data = reinterpret_cast<const std::byte*>(&write.data);
  std::uint64_t words = write.mask & 0x1111111111111111;
  if (words * 15 != write.mask) {
    for (std::uint64_t bytes = write.mask; bytes != 0; bytes &= bytes - 1) {
      line[std::countr_zero(bytes)] = data[std::countr_zero(bytes)];
    }
    return;
  }
  for (; words != 0; words &= words - 1) {
    std::memcpy(line + std::countr_zero(words), data + std::countr_zero(words), 4);
  }
}

}  // namespace

MemoryPort::MemoryPort(Card& card)
    : card_(card),
      memory_(card.memory()),
      request_ns_(std::llround(kRequestClocks * 1000 / card.profile().clock_mhz)),
      answer_ns_(std::llround(kAnswerClocks * 1000 / card.profile().clock_mhz)),
      free_answers_(kMemoryDepth) {
  std::iota(free_answers_.begin(), free_answers_.end(), 0);
}

void MemoryPort::take(MemoryLink& link, Nanos now) {
  for (free_at_ = std::max(free_at_, now); !link.requests.empty(); free_at_ += request_ns_) {
    const MemoryRequest& request = link.requests.pop();
    if (request.op == MemoryOp::kWrite) {
      take_write(request);
    } else if (request.op == MemoryOp::kRead) {
      take_read(request);
    } else if (request.op == MemoryOp::kFence) {
      fence_passed_at_ = writes_done_at_;
      if (scrambling_)
        ++(scrambling_->ignored_fence == request.tag ? ignored_fences_ : fences_taken_);
    } else {
      Answer& answer = answer_at(std::max(free_at_, writes_done_at_));
      answer.response.tag = request.tag;
      answer.response.failed = std::exchange(write_failed_, false);
      const bool is_ignored = scrambling_ && scrambling_->ignores_confirmation &&
                              scrambling_->ignores_confirmation(request.tag);
      answer.confirms = is_ignored ? 0 : writes_taken_;
    }
  }
}

bool MemoryPort::is_in_card(const MemoryRequest& request) const {
  return request.address <= memory_.size() - kLineBytes;
}

MemoryPort::Unacknowledged& MemoryPort::recent_write(CardAddress line) {
  return recent_writes_[line / kLineBytes % recent_writes_.size()];
}

void MemoryPort::take_read(const MemoryRequest& request) {
  const Unacknowledged& write = recent_write(request.address);
  if (write.line == request.address) free_at_ = std::max(free_at_, write.until);
  Nanos done_at = card_.memory_timing().access(free_at_);
  if (scrambling_) done_at += random_() % (1 + kMostReadDelays * (done_at - free_at_));
  Answer& answer = answer_at(done_at);
  answer.confirms = 0;
  MemoryResponse& response = answer.response;
  response.tag = request.tag;
  response.failed = !is_in_card(request);
  if (response.failed) return;
  card_.audit(request.address, kLineBytes);
  std::memcpy(&response.data, &memory_[request.address], kLineBytes);
  if (!scrambling_) return;
  for (const Held& held : held_) {
    if (held.write.address != request.address) continue;
    copy_masked(reinterpret_cast<std::byte*>(&response.data), held.write);
  }
}

void MemoryPort::take_write(const MemoryRequest& request) {
  free_at_ = std::max(free_at_, fence_passed_at_);
  writes_done_at_ = card_.memory_timing().access(free_at_);
  recent_write(request.address) = {request.address, writes_done_at_};
  if (!is_in_card(request)) {
    write_failed_ = true;
  } else if (scrambling_) {
    held_.push_back({request, fences_taken_});
    ++writes_taken_;
  } else {
    land(request);
  }
}

MemoryPort::Answer& MemoryPort::answer_at(Nanos time) {
  OMNIFLASH_ASSERT(!free_answers_.empty());
  const Due due{time + answer_ns_, free_answers_.back()};
  free_answers_.pop_back();
  std::uint32_t place = end_due_++;
  for (; place != first_due_ && due_[(place - 1) % kMemoryDepth].time > due.time; --place) {
    due_[place % kMemoryDepth] = due_[(place - 1) % kMemoryDepth];
  }
  due_[place % kMemoryDepth] = due;
  next_response_ = std::min(next_response_, due.time);
  return answers_[due.answer];
}

void MemoryPort::deliver(MemoryLink& link, Nanos now) {
  while (next_response_ <= now) {
    const std::uint32_t number = due_[first_due_++ % kMemoryDepth].answer;
    if (scrambling_) land_held(answers_[number].confirms);
    link.responses.push(answers_[number].response);
    free_answers_.push_back(number);
    next_response_ = first_due_ == end_due_ ? kNever : due_[first_due_ % kMemoryDepth].time;
  }
}

void MemoryPort::land(const MemoryRequest& write) {
  card_.audit(write.address, kLineBytes);
  copy_masked(&memory_[write.address], write);
  card_.wrote(write.address, kLineBytes);
}

// Lands those among the first `writes` that are still held.
void MemoryPort::land_held(std::uint64_t writes) {
  for (; writes_taken_ - held_.size() < writes; held_.pop_front()) land(held_.front().write);
}

void MemoryPort::scramble(const Scrambling& how) {
  scrambling_ = how;
  random_.seed(how.seed);
}

// The cut falls between two fences. All before the first has landed, and nothing after the second.
// Between them, each line has had any number of its writes, in their order.
void MemoryPort::tear(std::span<std::byte> memory, CardAddress lasting, std::uint64_t seed) const {
  if (held_.empty()) return;
  std::mt19937_64 random(seed);
  const std::uint64_t fences = held_[random() % held_.size()].fences;
  std::set<CardAddress> stopped;
  for (const Held& held : held_) {
    if (held.fences > fences) break;
    if (held.write.address < lasting) continue;
    if (held.fences == fences && random() % 2 == 0) stopped.insert(held.write.address);
    if (!stopped.contains(held.write.address)) copy_masked(&memory[held.write.address], held.write);
  }
}

void serve_at_once(Card& card, MemoryLink& link) {
  while (!link.requests.empty()) {
    const MemoryRequest& request = link.requests.pop();
    if (request.op == MemoryOp::kWrite) copy_masked(&card.memory()[request.address], request);
    if (request.op != MemoryOp::kRead && request.op != MemoryOp::kConfirm) continue;
    MemoryResponse& response = link.responses.push();
    response.tag = request.tag;
    response.failed = false;
    if (request.op == MemoryOp::kRead) {
      std::memcpy(&response.data, &card.memory()[request.address], kLineBytes);
    }
  }
}

}  // namespace omniflash::sim
