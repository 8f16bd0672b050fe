#include "sim/model/queue_engine.hpp"

#include <cstring>

#include "driver/registers.hpp"
#include "sim/model/latencies.hpp"

namespace omniflash::sim {

constexpr std::uint32_t kIndexMask = 0xFFFF;

QueueEngine::QueueEngine(Card& card, QueuePorts& ports)
    : memory_(card.shared_memory()),
      timing_(card.memory_timing()),
      ports_(ports),
      has_flash_(card.has_flash()),
      fetch_ns_(cycles_to_ns(kFetchCycles, card.profile().clock_mhz)),
      completion_ns_(cycles_to_ns(kCompletionCycles, card.profile().clock_mhz)),
      turn_ns_(cycles_to_ns(kQueueTurnCycles, card.profile().clock_mhz)) {}

std::uint32_t QueueEngine::read_register(std::uint32_t offset) const {
  if (offset == reg::kIdentity) return reg::kMagic;
  if (offset == reg::kCapabilities) {
    return reg::kAbiVersion | kQueuePairs << reg::kQueuesShift | (has_flash_ ? reg::kHasFlash : 0);
  }
  if (offset == reg::kControl) return enabled_ ? reg::kEnable : 0;
  if (offset == reg::kStatus) return faults_ | (in_flight_ == 0 ? reg::kIdle : 0);
  if (offset == reg::kProgress) return fetched_ | std::uint32_t{completed_} << reg::kCompletedShift;
  if (offset == reg::kInterrupt) return pending_;
  for (unsigned queue = 0; queue < kQueuePairs; ++queue) {
    const Pair& pair = pairs_[queue];
    if (offset == reg::submission_base(queue)) return pair.submission_page;
    if (offset == reg::completion_base(queue)) return pair.completion_page;
    if (offset == reg::entries(queue)) return pair.entries;
    if (offset == reg::submission_tail(queue)) return pair.submission_tail;
    if (offset == reg::completion_head(queue)) return pair.completion_head;
  }
  return 0;
}

void QueueEngine::reset(unsigned queue) {
  Pair& pair = pairs_[queue];
  pair = {.submission_page = pair.submission_page,
          .completion_page = pair.completion_page,
          .entries = pair.entries,
          .in_flight = pair.in_flight,
          .draining = pair.in_flight != 0};
  pending_ &= ~(1U << queue);
}

void QueueEngine::write_queue_register(unsigned queue, std::uint32_t offset, std::uint32_t value) {
  Pair& pair = pairs_[queue];
  const std::uint32_t index = value & kIndexMask;
  if (offset == reg::submission_tail(queue)) {
    if (index >= pair.entries) faults_ |= reg::kBadDoorbell;
    if (index < pair.entries && enabled_) pair.submission_tail = index;
  } else if (offset == reg::completion_head(queue)) {
    const bool valid = index < pair.entries && pair.ahead(index) <= pair.unread();
    valid ? pair.completion_head = index : faults_ |= reg::kBadDoorbell;
    if (pair.unread() == 0) pending_ &= ~(1U << queue);
  } else if (offset == reg::submission_base(queue)) {
    pair.submission_page = value;
  } else if (offset == reg::completion_base(queue)) {
    pair.completion_page = value;
  } else if (offset == reg::entries(queue) && index != pair.entries) {
    pair.entries = index;
    reset(queue);
  }
}

void QueueEngine::write_register(std::uint32_t offset, std::uint32_t value, Nanos now) {
  if (offset == reg::kControl) {
    enabled_ = (value & reg::kEnable) != 0;
    for (unsigned queue = 0; queue < kQueuePairs && !enabled_; ++queue) reset(queue);
  } else if (offset == reg::kStatus) {
    faults_ &= ~value;
  } else {
    const std::uint32_t queue = offset >= reg::doorbell_base(0)
                                    ? (offset - reg::doorbell_base(0)) / sizeof(reg::Doorbells)
                                    : (offset - reg::queue_base(0)) / sizeof(reg::QueueRegisters);
    if (queue < kQueuePairs) write_queue_register(queue, offset, value);
  }
  start_fetches(now);
}

bool QueueEngine::can_fetch(const Pair& pair) const {
  return pair.next_fetch != pair.submission_tail && !pair.halted && !pair.draining &&
         pair.in_flight + pair.unread() + 1 < pair.entries && in_flight_ < kCommandSlots;
}

Nanos QueueEngine::take_turn(Nanos& free_at, Nanos now) {
  const Nanos began = std::max(free_at, now);
  free_at = began + turn_ns_;
  return timing_.access(began);
}

void QueueEngine::start_fetches(Nanos now) {
  for (unsigned passed = 0, queue = last_queue_; passed++ < kQueuePairs;) {
    queue = (queue + 1) % kQueuePairs;
    Pair& pair = pairs_[queue];
    if (!can_fetch(pair)) continue;
    if (++pair.next_fetch == pair.entries) pair.next_fetch = 0;
    ++pair.in_flight;
    ++in_flight_;
    fetches_.push({take_turn(fetcher_free_at_, now) + fetch_ns_, static_cast<std::uint8_t>(queue)});
    due_ = std::min(due_, fetches_.back().due);
    last_queue_ = queue;
    passed = 0;
  }
}

void QueueEngine::start_post(Nanos now) {
  posts_.push({take_turn(poster_free_at_, now) + completion_ns_, ports_.finished.read()});
  due_ = std::min(due_, posts_.back().due);
}

void QueueEngine::retire(Pair& pair) {
  --in_flight_;
  if (--pair.in_flight == 0) pair.draining = false;
}

std::byte* QueueEngine::ring_entry(Pair& pair, std::uint32_t page, std::uint32_t index,
                                   std::size_t bytes) {
  const CardAddress address = CardAddress{page} * kPageBytes + index * bytes;
  if (address + bytes <= memory_.size()) return &memory_[address];
  faults_ |= reg::kRingError;
  pair.halted = true;
  return nullptr;
}

void QueueEngine::fetch(std::uint8_t queue, Nanos now) {
  Pair& pair = pairs_[queue];
  if (pair.draining || pair.halted) return retire(pair);
  const std::byte* entry =
      ring_entry(pair, pair.submission_page, pair.submission_head, sizeof(Command));
  if (entry == nullptr) return retire(pair);
  FetchedCommand fetched{{}, now, queue};
  std::memcpy(&fetched.command, entry, sizeof(Command));
  ports_.fetched.write(fetched);
  if (++pair.submission_head == pair.entries) pair.submission_head = 0;
  ++fetched_;
}

void QueueEngine::post(const FinishedCommand& finished) {
  Pair& pair = pairs_[finished.queue];
  const bool wanted = !pair.draining;
  ++completed_;
  retire(pair);
  if (!wanted) return;
  std::byte* entry =
      ring_entry(pair, pair.completion_page, pair.completion_tail, sizeof(Completion));
  if (entry == nullptr) return;
  const auto status = static_cast<unsigned>(finished.status) << 1U | (pair.phase ? 1U : 0U);
  const Completion completion{
      finished.result, 0,           static_cast<std::uint16_t>(pair.submission_head),
      finished.queue,  finished.id, static_cast<std::uint16_t>(status)};
  std::memcpy(entry, &completion, sizeof completion);
  if (++pair.completion_tail == pair.entries) {
    pair.completion_tail = 0;
    pair.phase = !pair.phase;
  }
  pending_ |= 1U << finished.queue;
}

void QueueEngine::finish(Nanos now) {
  for (; !posts_.empty() && posts_.front().due <= now; posts_.pop()) post(posts_.front().finished);
  for (; !fetches_.empty() && fetches_.front().due <= now; fetches_.pop()) {
    fetch(fetches_.front().queue, now);
  }
  due_ = std::min(posts_.empty() ? kNever : posts_.front().due,
                  fetches_.empty() ? kNever : fetches_.front().due);
  start_fetches(now);
}

}  // namespace omniflash::sim
