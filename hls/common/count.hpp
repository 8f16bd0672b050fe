// What a step costs. The types that the control blocks are written with count clocks as they are
// used, and the simulators charge each step its count:
//
//   a step's own logic                    kStepFloorClocks
//   a turn of a loop                      1
//   an access to a port of on-chip RAM    1, so 2 to read a record and write it back
//   a division by a stored reciprocal     2
//   any other division                    1 for each bit of the quotient
//
// Nothing is taken to overlap. This is a count under a rule, and no schedule from Vitis.
#pragma once

#include <cstdint>

// A simulator's hottest functions are each compiled as one piece, less what they seldom call. Under
// a sanitizer that would take minutes.
#if defined(__SYNTHESIS__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define OMNIFLASH_ONE_PIECE
#define OMNIFLASH_SELDOM
#else
#define OMNIFLASH_ONE_PIECE __attribute__((flatten))
#define OMNIFLASH_SELDOM __attribute__((noinline))
#endif

namespace omniflash {

constexpr unsigned kStepFloorClocks = 8;

#ifdef __SYNTHESIS__
inline void count_clocks(unsigned /*clocks*/) {}
#else
// No record has a field of this type, so the compiler is free to merge the additions.
using ClockCount = unsigned long long;

// What this thread has counted since it last cleared it. In a shared library, finding a thread's
// variable takes a call. As with errno, the attributes let a function make do with one.
__attribute__((const, noinline)) inline ClockCount& counted_clocks() {
  static thread_local ClockCount clocks = 0;
  return clocks;
}

inline void count_clocks(unsigned clocks) { counted_clocks() += clocks; }
#endif

// For `for (auto i : upto<Most>(count))`: the numbers below `count`, and never more than Most.
template <std::uint32_t Most>
struct upto {
  explicit constexpr upto(std::uint32_t count = Most) : limit(count < Most ? count : Most) {}
  constexpr upto begin() const { return *this; }
  constexpr upto end() const { return *this; }
  constexpr bool operator!=(upto /*end*/) const { return turn < limit; }
  std::uint32_t operator*() const {
    count_clocks(1);
    return turn;
  }
  void operator++() { ++turn; }

  std::uint32_t limit;
  std::uint32_t turn = 0;
};

// The type of a loop's variable when its body has no use for the number.
using Turn __attribute__((unused)) = std::uint32_t;

// For `for (auto position : each(bits))`: the bits that are set, lowest first. At most 32 turns.
struct each {
  explicit constexpr each(std::uint32_t bits) : rest(bits) {}
  constexpr each begin() const { return *this; }
  static constexpr each end() { return each(0); }
  constexpr bool operator!=(each other) const { return rest != other.rest; }
  std::uint32_t operator*() const {
    count_clocks(1);
    return static_cast<std::uint32_t>(__builtin_ctz(rest));
  }
  void operator++() { rest &= rest - 1; }

  std::uint32_t rest;
};

}  // namespace omniflash
