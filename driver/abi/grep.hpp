// The grep kernel, which selects the lines of a text that hold any of up to 16 strings.
//
//   parameters  word[0]: a bit for each slot that continues the slot before it
//               word[1]: a bit for each slot in which a string ends
//               word[2]: the flags below
//   input       a GrepTable, and then less than 4 GiB of text
//   output      the selected lines, each with its newline
//   status      kOk, with the number of newlines in the text; kBadParams if the message ends inside
//               the table; kOutputTooLarge if a selected line is longer than kGrepLongestLine
//
// A text may start and end in the middle of a line. So its first line is always selected, and so
// is its last: what follows the last newline, which may be nothing. A line holds a string if the
// string's last byte is in it. After an error the output and the value mean nothing.
//
// All are plain values, which own nothing and cannot fail.
#pragma once

#include <cstdint>

#include "driver/abi/kernel.hpp"

namespace omniflash {

// A slot is 8 cells, which must accept 8 bytes in a row. A longer string takes several slots, and
// a shorter one starts with cells that accept anything.
constexpr std::uint32_t kGrepSlots = 16;
constexpr std::uint32_t kGrepSlotCells = 8;
constexpr std::uint32_t kGrepLongestLine = 16384;

// A cell accepts a byte if it accepts both of the byte's halves. So it can stand for a letter in
// either case, or for any digit. Each entry has a bit for each slot.
struct GrepTable {
  struct Row {
    std::uint16_t low[kGrepSlotCells];
    std::uint16_t high[kGrepSlotCells];
  };
  Row nibble[16];
};
static_assert(sizeof(GrepTable) == 512, "eight beats");

// Selects the lines that hold none of the strings.
constexpr std::uint32_t kGrepInvert = 1;
// Each line follows four bytes, little-endian, that count the newlines before it.
constexpr std::uint32_t kGrepNumber = 2;
// Gives only the first and last lines, with no numbers. The value is then how many other lines
// would have been selected.
constexpr std::uint32_t kGrepCount = 4;

constexpr std::uint32_t kGrepNumberBytes = 4;

constexpr KernelParams grep_params(std::uint16_t continuing, std::uint16_t ending,
                                   std::uint32_t flags = 0) {
  return {{continuing, ending, flags, 0}};
}

}  // namespace omniflash
