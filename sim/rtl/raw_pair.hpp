// A queue pair worked straight in a simulated card's memory, with no transport and no checks: for
// timing the device alone, and for tests that must misbehave as the shipped driver would not.
#pragma once

#include <cstring>
#include <optional>
#include <span>

#include "driver/abi/command.hpp"
#include "driver/registers.hpp"

namespace omniflash::sim {

// `Device` has write_register.
template <typename Device>
class RawPair {
 public:
  // Each pair's two rings take this much of the memory, in the order of the pairs.
  static constexpr std::uint64_t kBytes = std::uint64_t{8} * kPageBytes;
  static constexpr std::uint64_t kAllPairsBytes = kQueuePairs * kBytes;

  // Sets the pair up, or resets it. `entries` is at most 256.
  RawPair(Device& device, std::span<std::byte> memory, unsigned index, std::uint32_t entries)
      : device_(&device),
        rings_(memory.subspan(index * kBytes, kBytes)),
        index_(index),
        entries_(entries) {
    std::memset(rings_.data(), 0, rings_.size());
    device.write_register(reg::entries(index), 0);
    device.write_register(reg::submission_base(index), index * kBytes / kPageBytes);
    device.write_register(reg::completion_base(index), (index * kBytes + kBytes / 2) / kPageBytes);
    device.write_register(reg::entries(index), entries);
    device.write_register(reg::kControl, reg::kEnable);
  }

  std::uint32_t bit() const { return 1U << index_; }

  void add(const Command& command) {
    std::memcpy(&rings_[added_++ % entries_ * sizeof command], &command, sizeof command);
  }
  void ring() { device_->write_register(reg::submission_tail(index_), added_ % entries_); }

  // The next completion, if its phase says that it is new.
  std::optional<Completion> take() {
    Completion entry{};
    std::memcpy(&entry, &rings_[kBytes / 2 + taken_ % entries_ * sizeof entry], sizeof entry);
    if ((entry.status_and_phase & 1U) == taken_ / entries_ % 2) return std::nullopt;
    ++taken_;
    return entry;
  }
  void release() { device_->write_register(reg::completion_head(index_), taken_ % entries_); }

 private:
  Device* device_;
  std::span<std::byte> rings_;
  unsigned index_;
  std::uint32_t entries_;
  std::uint32_t added_ = 0;
  std::uint32_t taken_ = 0;
};

}  // namespace omniflash::sim
