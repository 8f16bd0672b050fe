// The counting rule, and the arithmetic that stands in for division.
#include <gtest/gtest.h>

#include <random>

#include "hls/common/divide.hpp"
#include "hls/common/memory.hpp"
#include "hls/ftl/stamps.hpp"

namespace omniflash {
namespace {

template <typename Work>
ClockCount clocks_of(Work work) {
  counted_clocks() = 0;
  work();
  return counted_clocks();
}

std::uint64_t of_any_size(std::mt19937_64& random) { return random() >> random() % 64; }

TEST(Count, charges_each_turn_and_each_access_to_ram) {
  Ram<int, 4> ram;
  EXPECT_EQ(clocks_of([&] { ram.replace(0) = ram[1]; }), 2U);
  EXPECT_EQ(clocks_of([&] { ++ram.edit(0); }), 2U);
  EXPECT_EQ(clocks_of([&] {
              for (const auto i : upto<4>(100)) ram.replace(i) = 1;
            }),
            8U);
  EXPECT_EQ(clocks_of([&] {
              for (const auto i : each(0b1011)) {
                if (i == 1) break;
              }
            }),
            2U);
}

TEST(Divide, by_a_reciprocal_is_exact) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20000; ++round) {
    const std::uint32_t value =
        round < 5000 ? round + 1 : std::max(1U, low_word(of_any_size(random)));
    const Divisor divisor(value);
    const std::uint32_t last_multiple = ~0U / value * value;
    for (const std::uint32_t dividend :
         {0U, value - 1, value, last_multiple - 1, last_multiple, ~0U, low_word(random())}) {
      const Division found = divisor.split(dividend);
      ASSERT_EQ(found.quotient, dividend / value) << dividend << " / " << value;
      ASSERT_EQ(found.remainder, dividend % value);
    }
  }
}

TEST(Divide, by_shifting_gives_the_simulators_answer_and_count) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 20000; ++round) {
    const std::uint64_t dividend = of_any_size(random);
    const std::uint64_t divisor = std::max<std::uint64_t>(1, of_any_size(random));
    ASSERT_EQ(
        clocks_of([&] { EXPECT_EQ(divide_by_shifting(dividend, divisor), dividend / divisor); }),
        clocks_of([&] { divide(dividend, divisor); }));
  }
}

// Images hold these.
TEST(Stamp, is_the_sequence_modulo_all_ones_plus_one) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 20000; ++round) {
    const std::uint64_t near_multiple = low_word(random()) * std::uint64_t{~0U} + round % 3 - 1;
    for (const std::uint64_t sequence : {of_any_size(random), near_multiple, ~std::uint64_t{0}}) {
      ASSERT_EQ(ftl::stamp_of(sequence), sequence % 0xFFFFFFFFU + 1) << sequence;
    }
  }
}

TEST(MemoryLink, splits_a_record_that_crosses_a_line) {
  MemoryLink link;
  link.write(120, Words<3>{{1, 2, 3}});
  const MemoryRequest first = link.requests.pop();
  const MemoryRequest second = link.requests.pop();
  EXPECT_EQ(std::tuple(first.address, first.mask), std::tuple(64U, 0xFF00000000000000));
  EXPECT_EQ(std::tuple(second.address, second.mask), std::tuple(128U, 0xFU));
  EXPECT_EQ(std::tuple(first.data.word[14], first.data.word[15], second.data.word[0]),
            std::tuple(1U, 2U, 3U));
}

}  // namespace
}  // namespace omniflash
