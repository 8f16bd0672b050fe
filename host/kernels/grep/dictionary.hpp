// Finds any of a long list of plain strings, by Aho and Corasick's automaton. Its time is linear in
// the text, however many they are.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/kernels/grep/syntax.hpp"

namespace omniflash::grep {

// Any number of threads may share one.
class Dictionary {
 public:
  // Nothing, unless every pattern is a plain string that is not empty.
  static std::optional<Dictionary> of(std::span<const Node> patterns, bool ignore_case);

  // A place in the first line that holds one, or npos.
  std::size_t find(std::string_view text) const;

 private:
  // Stands for a prefix of some strings. The shortest come first, so children lie together.
  struct State {
    std::uint32_t fallback = 0;  // its longest suffix that is a state too
    std::uint32_t first_child = 0;
    std::uint8_t children = 0;
    std::uint8_t letter = 0;  // its last
  };

  static constexpr std::uint32_t kFound = ~std::uint32_t{0};

  void build(std::vector<std::string> words);
  std::uint32_t child_of(const State& state, std::size_t index) const;
  std::uint32_t after(std::uint32_t state, std::uint8_t letter) const;

  std::array<std::uint8_t, 256> letter_of_{};  // 0 for a byte that no string has
  std::size_t letters_ = 1;
  std::vector<State> states_;
  // The first states, in which a search mostly is, have a row with the next state for each letter.
  std::size_t tabled_ = 0;
  std::vector<std::uint32_t> table_;
};

}  // namespace omniflash::grep
