// What the grep twin takes for one message. It reads a beat every clock while it copies out the
// selected lines, so the slower of the two sets the time. The lines are taken to be evenly spread.
#pragma once

#include <algorithm>

#include "driver/abi/grep.hpp"
#include "sim/model/kernels/beats.hpp"

namespace omniflash::sim {

inline std::uint64_t grep_cycles(const KernelParams& params, std::span<const Bytes> input,
                                 const KernelResult& result) {
  constexpr std::uint64_t kTableCycles = 16;
  constexpr std::uint64_t kLatencyCycles = 22;
  constexpr double kPickCycles = 6;
  const bool numbered = (params.word[2] & (kGrepNumber | kGrepCount)) == kGrepNumber;
  const std::size_t number_bytes = numbered ? kGrepNumberBytes : 0;
  double copying = 0;
  for (Bytes rest = result.output; rest.size() > number_bytes;) {
    rest = rest.subspan(number_bytes);
    const auto bytes = std::min<std::size_t>(
        std::ranges::find(rest, std::byte{'\n'}) - rest.begin() + 1, rest.size());
    // A clock to take the line, one for its number, and one for each beat that it touches.
    copying +=
        std::max(kPickCycles, (numbered ? 3 : 2) + static_cast<double>(bytes - 1) / kBeatBytes);
    rest = rest.subspan(bytes);
  }
  const std::uint64_t beats = message_beats(input);
  const std::uint64_t text_beats = beats - std::min(beats, sizeof(GrepTable) / kBeatBytes);
  return kTableCycles + std::max(text_beats, static_cast<std::uint64_t>(copying)) + kLatencyCycles;
}

}  // namespace omniflash::sim
