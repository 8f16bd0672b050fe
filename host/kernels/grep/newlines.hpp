// Counts a text's newlines, with vector instructions.
#pragma once

#include <cstdint>
#include <string_view>

namespace omniflash::grep {

inline std::uint64_t count_newlines(std::string_view text) {
  using Lanes = signed char __attribute__((vector_size(16)));
  constexpr unsigned kMostTurns = 127;  // that a lane can count
  std::uint64_t count = 0;
  while (text.size() >= sizeof(Lanes)) {
    Lanes counts{};
    for (unsigned turn = 0; turn < kMostTurns && text.size() >= sizeof(Lanes); ++turn) {
      Lanes lanes;
      __builtin_memcpy(&lanes, text.data(), sizeof(Lanes));
      counts -= lanes == '\n';
      text.remove_prefix(sizeof(Lanes));
    }
    for (unsigned lane = 0; lane < sizeof(Lanes); ++lane) count += counts[lane];
  }
  for (const char byte : text) count += byte == '\n' ? 1 : 0;
  return count;
}

}  // namespace omniflash::grep
