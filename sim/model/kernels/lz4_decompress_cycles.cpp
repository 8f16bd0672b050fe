#include "sim/model/kernels/lz4_decompress_cycles.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "driver/abi/lz4.hpp"

namespace omniflash::sim {
namespace {

// These follow rtl/kernels/lz4_decompress.
constexpr std::uint64_t kLanes = 16;
constexpr std::uint64_t kShortRun = 12;        // literals that share a bite with their match
constexpr std::uint64_t kCopyClocks = 3;       // from a step's start until its bytes can be read
constexpr std::uint64_t kQueuedCommands = 30;  // how far the parser can run ahead
constexpr std::uint64_t kLatencyClocks = 20;

// The clocks of the parser and of the copier, which a queue joins.
class Timeline {
 public:
  explicit Timeline(std::uint64_t limit) : limit_(limit) {}

  // One clock of the parser, and the steps of the command that it makes, if any.
  void bite(std::uint64_t literals = 0, std::uint64_t match = 0) {
    ++parsed_;
    position_ += literals + match;
    if (literals + match == 0 || position_ > limit_) return;
    do {
      const std::uint64_t bytes = std::min(literals + match, kLanes);
      step(literals, bytes);
      match -= bytes - literals;
      literals = 0;
    } while (match != 0);
    std::uint64_t& place_freed = finished_[commands_++ % kQueuedCommands];
    parsed_ = std::max(parsed_, place_freed);
    place_freed = started_[0];
  }

  // The bite in which the block ends, which is always one step. Returns the clock of that step.
  std::uint64_t finish() const { return std::max(parsed_, started_[0]) + 1; }

  // After a fault the twin copies nothing more, but still parses to the end.
  void fault() { limit_ = 0; }

  void begin_match(std::uint64_t literals, std::uint64_t offset) {
    if (offset == 0 || offset > position_ + literals) fault();
    offset_ = offset;
    whole_steps_ = 0;
  }

 private:
  void step(std::uint64_t literals, std::uint64_t bytes) {
    std::uint64_t start = std::max(parsed_, started_[0] + 1);
    if (bytes != literals && offset_ < bytes + bytes_[0] + bytes_[1]) {
      if (literals != 0 && offset_ < bytes) {
        start += kCopyClocks;  // the rehearsal
      } else {
        start = std::max(start, started_[offset_ < bytes + bytes_[0] ? 0 : 1] + kCopyClocks);
      }
    }
    if (literals == 0 && bytes == kLanes && ++whole_steps_ == kCopyClocks) {
      offset_ = std::max(offset_, kCopyClocks * kLanes);
    }
    started_[1] = started_[0];
    started_[0] = start;
    bytes_[1] = bytes_[0];
    bytes_[0] = bytes;
  }

  std::uint64_t limit_;
  std::uint64_t position_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t whole_steps_ = 0;
  std::uint64_t parsed_ = 0;
  std::uint64_t started_[2] = {};  // the last step and the one before
  std::uint64_t bytes_[2] = {};
  std::uint64_t finished_[kQueuedCommands] = {};
  std::uint64_t commands_ = 0;
};

std::uint64_t block_clocks(Bytes block, std::uint64_t limit) {
  Timeline time(limit);
  std::size_t at = 0;
  const auto next = [&] {
    return at++ < block.size() ? std::to_integer<std::uint64_t>(block[at - 1]) : 0;
  };
  const auto cut_short = [&] { return at > block.size(); };
  const auto bite_literals = [&](std::uint64_t literals) {
    at += literals;
    if (!cut_short()) time.bite(literals);
  };
  const auto length_byte = [&](bool of_match) {
    const std::uint64_t byte = next();
    if (!cut_short()) time.bite(0, of_match ? byte : 0);
    return byte;
  };

  for (;;) {
    const std::uint64_t token = next();
    std::uint64_t literals = token >> 4U;
    if (literals == 15) {
      time.bite();
      for (std::uint64_t more = 255; more == 255; literals += more) more = length_byte(false);
      if (literals > kLz4LongestRun) time.fault();
      bite_literals(15);
      literals = (literals - 15) % (kLz4LongestRun - 15 + 1);
      for (; literals >= kLanes; literals -= kLanes) bite_literals(kLanes);
    }
    if (literals > kShortRun) bite_literals(std::exchange(literals, 0));
    at += literals;

    const std::uint64_t low = next();
    time.begin_match(literals, low | next() << 8U);
    std::uint64_t more = (token & 15U) == 15 ? next() : 0;
    if (cut_short()) return time.finish();
    time.bite(literals, kLz4MinMatch + (token & 15U) + more);
    while (more == 255) more = length_byte(true);
  }
}

}  // namespace

std::uint64_t lz4_decompress_cycles(const KernelParams& params, std::span<const Bytes> input,
                                    const KernelResult& result) {
  std::vector<std::byte> joined;
  if (input.size() != 1) {
    for (const Bytes piece : input) joined.insert(joined.end(), piece.begin(), piece.end());
  }
  const std::uint64_t limit = result.status.code == KernelCode::kBadParams ? 0 : params.word[0];
  return kLatencyClocks + block_clocks(input.size() == 1 ? input[0] : joined, limit);
}

}  // namespace omniflash::sim
