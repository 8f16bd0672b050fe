// Reads patterns as GNU grep does in the C locale.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace omniflash::grep {

enum class Syntax : std::uint8_t { kBasic, kExtended, kFixed };

// Never holds the newline. When case is ignored, it holds a letter in both cases or in neither.
using ByteSet = std::bitset<256>;

constexpr std::uint32_t kUnbounded = ~std::uint32_t{0};

struct Node {
  enum class Kind : std::uint8_t {
    kByte,       // one of `bytes`
    kSequence,   // each of `parts` in turn
    kChoice,     // any of `parts`, each a sequence
    kGroup,      // parts[0], which references can name
    kRepeat,     // parts[0], from `least` to `most` times
    kAssertion,  // `name` is one of ^ $ < > b B
    kReference,  // `name` is the digit
  };

  Kind kind = Kind::kSequence;
  char name = 0;
  std::uint32_t least = 0;
  std::uint32_t most = 0;
  ByteSet bytes;
  std::vector<Node> parts;
};

// Gives a kChoice for each line of each pattern. Throws an InputError that quotes a bad one.
std::vector<Node> parse(std::span<const std::string> patterns, Syntax syntax, bool ignore_case);

}  // namespace omniflash::grep
