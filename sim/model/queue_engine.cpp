#include "sim/model/queue_engine.hpp"

#include <cstring>

#include "driver/registers.hpp"
#include "sim/model/latencies.hpp"

namespace omniflash::sim {

constexpr std::uint32_t kIndexMask = 0xFFFF;

QueueEngine::QueueEngine(Card& card, QueuePorts& ports)
    : memory_(card.shared_memory()),
      ports_(ports),
      has_flash_(card.has_flash()),
      fetch_ns_(cycles_to_ns(kFetchCycles, card.profile().clock_mhz)),
      completion_ns_(cycles_to_ns(kCompletionCycles, card.profile().clock_mhz)) {}

std::uint32_t QueueEngine::read_register(std::uint32_t offset) const {
  if (offset == reg::kIdentity) return reg::kMagic;
  if (offset == reg::kCapabilities) {
    return reg::kAbiVersion | kQueuePairs << reg::kQueuesShift | (has_flash_ ? reg::kHasFlash : 0);
  }
  if (offset == reg::kControl) return enabled_ ? reg::kEnable : 0;
  if (offset == reg::kStatus) return faults_ | (fetched_ == completed_ ? reg::kIdle : 0);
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
  start_fetch(now);
}

bool QueueEngine::can_fetch(const Pair& pair) const {
  return pair.submission_head != pair.submission_tail && !pair.halted && !pair.draining &&
         pair.in_flight + pair.unread() + 1 < pair.entries &&
         static_cast<std::uint16_t>(fetched_ - completed_) < kCommandSlots;
}

void QueueEngine::start_fetch(Nanos now) {
  if (fetch_due_ != kNever) return;
  for (const Pair& pair : pairs_) {
    if (can_fetch(pair)) fetch_due_ = now + fetch_ns_;
  }
}

std::byte* QueueEngine::ring_entry(Pair& pair, std::uint32_t page, std::uint32_t index,
                                   std::size_t bytes) {
  const CardAddress address = CardAddress{page} * kPageBytes + index * bytes;
  if (address + bytes <= memory_.size()) return &memory_[address];
  faults_ |= reg::kRingError;
  pair.halted = true;
  return nullptr;
}

void QueueEngine::fetch(Nanos now) {
  for (unsigned turn = 1; turn <= kQueuePairs; ++turn) {
    const unsigned queue = (last_queue_ + turn) % kQueuePairs;
    Pair& pair = pairs_[queue];
    if (!can_fetch(pair)) continue;
    const std::byte* entry =
        ring_entry(pair, pair.submission_page, pair.submission_head, sizeof(Command));
    if (entry == nullptr) return;
    FetchedCommand fetched{{}, now, static_cast<std::uint8_t>(queue)};
    std::memcpy(&fetched.command, entry, sizeof(Command));
    ports_.fetched.write(fetched);
    if (++pair.submission_head == pair.entries) pair.submission_head = 0;
    ++pair.in_flight;
    ++fetched_;
    last_queue_ = queue;
    return;
  }
}

void QueueEngine::post() {
  const FinishedCommand finished = ports_.finished.read();
  Pair& pair = pairs_[finished.queue];
  ++completed_;
  --pair.in_flight;
  if (pair.draining) {
    pair.draining = pair.in_flight != 0;
    return;
  }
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
  if (post_due_ == now) {
    post_due_ = kNever;
    post();
    accept(now);
  }
  if (fetch_due_ == now) {
    fetch_due_ = kNever;
    fetch(now);
  }
  start_fetch(now);
}

}  // namespace omniflash::sim
