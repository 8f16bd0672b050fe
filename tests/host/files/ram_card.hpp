// A card with no FTL and no timing, which does each command as its doorbell rings. It counts what
// crosses the link and records every change to its flash, so that a test can cut power anywhere.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "driver/device.hpp"
#include "driver/registers.hpp"
#include "host/files/host_pages.hpp"

namespace omniflash::test {

using FlashPage = std::shared_ptr<const std::array<std::byte, kPageBytes>>;
using Flash = std::map<std::uint64_t, FlashPage>;
// What one command did. A null page was trimmed.
using FlashChange = std::vector<std::pair<std::uint64_t, FlashPage>>;

inline void apply(Flash& flash, std::uint64_t page, const FlashPage& data) {
  if (data) {
    flash[page] = data;
  } else {
    flash.erase(page);
  }
}

class RamCard final : public Transport {
 public:
  static constexpr std::size_t kMemoryPages = 4096;

  RamCard(Clock& clock, std::uint64_t capacity_pages, Flash contents = {})
      : flash(std::move(contents)), clock_(clock), capacity_pages_(capacity_pages) {}

  // For when no other thread runs.
  Flash flash;
  bool recording = false;
  std::vector<FlashChange> history;
  std::atomic<std::uint64_t> link_bytes = 0;
  std::atomic<std::uint64_t> commands = 0;
  std::atomic<bool> fail_writes = false;
  std::atomic<bool> fail_reads = false;
  bool peer_to_peer = false;
  Nanos command_ns = 0;  // so that other fibres get a turn in the middle of a request

  Flash snapshot() {
    const std::lock_guard guard(mutex_);
    return flash;
  }

  std::span<std::byte> memory() override { return {host_.data(), kMemoryPages * kPageBytes}; }
  void to_device(CardAddress address, std::size_t bytes) override {
    copy(card_, host_, address, bytes);
  }
  void from_device(CardAddress address, std::size_t bytes) override {
    copy(host_, card_, address, bytes);
  }

  std::span<std::byte> peer_memory() override {
    return {card_.data(), peer_to_peer ? memory().size() : 0};
  }

  std::uint32_t read_register(std::uint32_t offset) override {
    if (offset == reg::kIdentity) return reg::kMagic;
    if (offset == reg::kInterrupt) return pending();
    if (offset != reg::kCapabilities) return 0;
    return reg::kAbiVersion | kQueuePairs << reg::kQueuesShift | reg::kHasFlash;
  }

  void write_register(std::uint32_t offset, std::uint32_t value) override {
    const std::lock_guard guard(mutex_);
    for (unsigned index = 0; index < kQueuePairs; ++index) {
      Queue& queue = queues_[index];
      if (offset == reg::submission_base(index))
        queue.submissions = CardAddress{value} * kPageBytes;
      if (offset == reg::completion_base(index))
        queue.completions = CardAddress{value} * kPageBytes;
      if (offset == reg::entries(index)) queue = {queue.submissions, queue.completions, value};
      if (offset == reg::completion_head(index)) queue.collected = value;
      while (offset == reg::submission_tail(index) && queue.next != value) serve(queue, index);
    }
  }

  bool wait(std::uint32_t /*queues*/, Nanos /*deadline*/) override {
    if (command_ns > 0) clock_.sleep_until(clock_.now() + command_ns);
    return pending() != 0;
  }

 private:
  struct Queue {
    CardAddress submissions = 0;
    CardAddress completions = 0;
    std::uint32_t entries = 0;
    std::uint32_t next = 0;
    std::uint32_t collected = 0;
    bool phase = true;
  };

  std::uint32_t pending() {
    const std::lock_guard guard(mutex_);
    std::uint32_t bits = 0;
    for (unsigned index = 0; index < kQueuePairs; ++index) {
      if (queues_[index].next != queues_[index].collected) bits |= 1U << index;
    }
    return bits;
  }

  void copy(const HostPages& to, const HostPages& from, CardAddress address, std::size_t bytes) {
    const std::lock_guard guard(mutex_);
    std::memcpy(to.data() + address, from.data() + address, bytes);
    link_bytes += bytes;
  }

  template <typename Record>
  Record& at(CardAddress address, std::size_t index = 0) {
    return reinterpret_cast<Record*>(card_.data() + address)[index];
  }

  void serve(Queue& queue, unsigned index) {
    const Command command = at<Command>(queue.submissions, queue.next);
    FlashChange change;
    const Status status = execute(command, change);
    for (const auto& [page, data] : change) apply(flash, page, data);
    if (recording && !change.empty()) history.push_back(std::move(change));
    ++commands;
    at<Completion>(queue.completions, queue.next) = {
        .queue = static_cast<std::uint16_t>(index),
        .id = command.id,
        .status_and_phase =
            static_cast<std::uint16_t>(static_cast<unsigned>(status) << 1U | queue.phase)};
    queue.next = (queue.next + 1) % queue.entries;
    if (queue.next == 0) queue.phase = !queue.phase;
  }

  Status execute(const Command& command, FlashChange& change) {
    const IoFields& io = command.io;
    if (is_compute(command.opcode)) return compound(command.compute, change);
    if (command.opcode == Opcode::kRead || command.opcode == Opcode::kWrite) {
      const SegmentKind kind =
          command.opcode == Opcode::kRead ? SegmentKind::kLoad : SegmentKind::kStore;
      return move({kind, (io.pages_less_one + 1U) * kPageBytes, io.data, io.first_page}, change);
    }
    if (command.opcode == Opcode::kIdentify) {
      at<Identity>(io.data) = {capacity_pages_, memory().size(), 7};
    }
    for (unsigned index = 0;
         command.opcode == Opcode::kDeallocate && index <= (io.first_page & 0xFFU); ++index) {
      const DeallocateRange range = at<DeallocateRange>(io.data, index);
      for (auto next = flash.lower_bound(range.first_page);
           next != flash.end() && next->first < range.first_page + range.pages; ++next) {
        change.emplace_back(next->first, nullptr);
      }
    }
    return Status::kSuccess;
  }

  // Every kernel is kCopy here.
  Status compound(const ComputeFields& fields, FlashChange& change) {
    std::uint32_t copied = 0;
    for (const SegmentKind kind : {SegmentKind::kLoad, SegmentKind::kInput, SegmentKind::kStore}) {
      for (const Segment& segment :
           std::span(&at<Segment>(fields.segments), fields.segment_count)) {
        if (segment.kind != kind) continue;
        if (kind != SegmentKind::kInput) {
          if (const Status status = move(segment, change); status != Status::kSuccess)
            return status;
          continue;
        }
        if (segment.bytes == 0 || copied + segment.bytes > fields.output_capacity)
          return Status::kInvalidField;
        std::memcpy(card_.data() + fields.output + copied, card_.data() + segment.address,
                    segment.bytes);
        copied += segment.bytes;
      }
    }
    at<ResultRecord>(fields.result) = {.output_bytes = copied};
    return Status::kSuccess;
  }

  Status move(const Segment& segment, FlashChange& change) {
    using Bytes = std::array<std::byte, kPageBytes>;
    const bool loading = segment.kind == SegmentKind::kLoad;
    const std::uint64_t pages = segment.bytes / kPageBytes;
    if (segment.first_page + pages > capacity_pages_) return Status::kLbaOutOfRange;
    if (pages == 0 || pages > kMaxTransferPages || segment.address % kBeatBytes != 0)
      return Status::kInvalidField;
    if (loading ? fail_reads : fail_writes)
      return loading ? Status::kUnrecoveredRead : Status::kWriteFault;
    for (std::uint64_t index = 0; index < pages; ++index) {
      Bytes& bytes = at<Bytes>(segment.address, index);
      const auto stored = flash.find(segment.first_page + index);
      if (loading) {
        bytes = stored != flash.end() ? *stored->second : Bytes{};
      } else {
        change.emplace_back(segment.first_page + index, std::make_shared<Bytes>(bytes));
      }
    }
    return Status::kSuccess;
  }

  Clock& clock_;
  std::uint64_t capacity_pages_;
  std::mutex mutex_;
  HostPages host_{kMemoryPages};
  HostPages card_{kMemoryPages};
  std::array<Queue, kQueuePairs> queues_;
};

}  // namespace omniflash::test
