#include "sim/model/kernels/lz4_compress_cycles.hpp"

#include <algorithm>
#include <array>

#include "driver/abi/lz4.hpp"
#include "hls/kernels/lz4_compress/window.hpp"

namespace omniflash::sim {
namespace {

using kernels::lz4c::kWindowBytes;

// The twin's own figures: see rtl/kernels/lz4_compress.
constexpr std::uint64_t kPipelineCycles = 40;
constexpr std::uint64_t kCopyBytes = 32;
constexpr std::size_t kQueuedSequences = 504;

struct Sequence {
  std::uint64_t bytes;   // of the message
  std::uint64_t pieces;  // the emitter's clocks
};

// Reads the sequence at `at`, and moves `at` past it.
Sequence next_sequence(Bytes block, std::size_t& at) {
  const auto length = [&](std::uint64_t value) {
    for (bool more = value == 15; more; ++at) {
      value += std::to_integer<unsigned>(block[at]);
      more = block[at] == std::byte{255};
    }
    return value;
  };
  const auto length_bytes = [](std::uint64_t value) { return (value + 255 - 15) / 255; };

  const auto token = std::to_integer<unsigned>(block[at++]);
  const std::uint64_t literals = length(token >> 4);
  const std::uint64_t pieces = 1 + length_bytes(literals) + literals / kCopyBytes;
  at += literals;
  if (at == block.size()) return {literals, pieces};
  at += 2;
  const std::uint64_t code = length(token & 15);
  return {literals + code + kLz4MinMatch,
          pieces + std::max<std::uint64_t>(length_bytes(code), 1) - 1};
}

}  // namespace

// The matcher takes a window every clock, and waits only while the queue is full. The emitter
// starts on a sequence once the matcher has passed its end.
std::uint64_t lz4_compress_cycles(const KernelParams& /*params*/, std::span<const Bytes> input,
                                  const KernelResult& result) {
  std::uint64_t size = 0;
  for (const Bytes piece : input) size += piece.size();
  const std::uint64_t beats = std::max<std::uint64_t>((size + kBeatBytes - 1) / kBeatBytes, 1);
  const std::uint64_t matched_beats = std::min<std::uint64_t>(beats, kLz4BlockBytes / kBeatBytes);
  // The rest of a message that is too long is dropped a beat at a time.
  const std::uint64_t input_cycles = matched_beats * (kBeatBytes / kWindowBytes - 1) + beats;

  std::array<std::uint64_t, kQueuedSequences> slot_free_at{};
  std::uint64_t position = 0;
  std::uint64_t waited = 0;
  std::uint64_t emitted_at = 0;
  for (std::size_t at = 0, slot = 0; at < result.output.size();) {
    const Sequence sequence = next_sequence(result.output, at);
    position += sequence.bytes;
    const std::uint64_t due = at < result.output.size() ? position / kWindowBytes : input_cycles;
    const std::uint64_t queued_at = std::max(due + waited, slot_free_at[slot]);
    waited = queued_at - due;
    slot_free_at[slot] = std::max(emitted_at, queued_at);
    emitted_at = slot_free_at[slot] + sequence.pieces;
    if (++slot == kQueuedSequences) slot = 0;
  }
  return emitted_at + kPipelineCycles;
}

}  // namespace omniflash::sim
