#include "driver/queue_pair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "driver/base/error.hpp"
#include "driver/registers.hpp"

namespace omniflash {
namespace {

// One sync fetches this many completions, since a sync costs far more than its bytes.
constexpr unsigned kCompletionsPerSync = 16;

// A ring keeps one entry empty, to tell full from empty.
std::uint64_t ring_bytes(std::uint16_t depth, std::size_t entry_bytes) {
  return pages_for((depth + 1U) * entry_bytes) * kPageBytes;
}

}  // namespace

void enable_device(Transport& transport) {
  const std::uint32_t magic = transport.read_register(reg::kIdentity);
  if (magic != reg::kMagic) {
    throw Error(fmt::format("not an omniflash device: its identity register reads {:#x}", magic));
  }
  const std::uint32_t version = transport.read_register(reg::kCapabilities) & reg::kAbiMask;
  if (version != reg::kAbiVersion) {
    throw Error(fmt::format("the device speaks ABI {} and this driver {}: build both from one tree",
                            version, reg::kAbiVersion));
  }
  transport.write_register(reg::kControl, reg::kEnable);
}

std::uint64_t QueuePair::bytes_for(std::uint16_t depth) {
  return ring_bytes(depth, sizeof(Command)) + ring_bytes(depth, sizeof(Completion));
}

QueuePair::QueuePair(Transport& transport, unsigned index, CardAddress address, std::uint16_t depth)
    : transport_(transport),
      index_(index),
      entries_(depth + 1U),
      submissions_(address),
      completions_(address + ring_bytes(depth, sizeof(Command))) {
  if (index >= kQueuePairs || entries_ < 2 || address % kPageBytes != 0 ||
      address + bytes_for(depth) > transport.memory().size()) {
    throw std::invalid_argument("a queue pair's index, depth or address is out of range");
  }
  transport_.write_register(reg::entries(index_), 0);
  // Whatever was here before must not look like a completion of the first phase.
  const std::size_t completion_bytes = entries_ * sizeof(Completion);
  std::memset(&transport_.memory()[completions_], 0, completion_bytes);
  transport_.to_device(completions_, completion_bytes);
  transport_.write_register(reg::submission_base(index_), submissions_ / kPageBytes);
  transport_.write_register(reg::completion_base(index_), completions_ / kPageBytes);
  transport_.write_register(reg::entries(index_), entries_);
}

void QueuePair::submit(const Command& command) {
  if (full()) throw std::logic_error("submit to a full queue pair");
  const CardAddress entry = submissions_ + tail_ * sizeof(Command);
  std::memcpy(&transport_.memory()[entry], &command, sizeof command);
  transport_.to_device(entry, sizeof command);
  if (++tail_ == entries_) tail_ = 0;
  ++outstanding_;
  transport_.write_register(reg::submission_tail(index_), tail_);
}

std::optional<Completion> QueuePair::poll() {
  if (outstanding_ == 0) return std::nullopt;
  const CardAddress entry = completions_ + head_ * sizeof(Completion);
  Completion completion;
  const auto is_new = [&] {
    std::memcpy(&completion, &transport_.memory()[entry], sizeof completion);
    return ((completion.status_and_phase & 1U) != 0) == phase_;
  };
  if (!is_new()) {
    const unsigned before_wrap = entries_ - head_;
    const unsigned count = std::min({kCompletionsPerSync, before_wrap, unsigned{outstanding_}});
    transport_.from_device(entry, count * sizeof(Completion));
    if (!is_new()) return std::nullopt;
  }
  if (++head_ == entries_) {
    head_ = 0;
    phase_ = !phase_;
  }
  --outstanding_;
  transport_.write_register(reg::completion_head(index_), head_);
  return completion;
}

}  // namespace omniflash
