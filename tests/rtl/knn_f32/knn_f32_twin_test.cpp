#include <bit>
#include <limits>

#include "tests/support/knn_twin.hpp"

namespace omniflash {
namespace {

constexpr KnnType kFloat = KnnType::kFloat32;

void expect_match(const test::KnnScript& script, std::size_t pacings = 4) {
  std::vector<sim::Pacing> paces = test::pacings();
  paces.resize(pacings);
  test::expect_twin_matches<kernels::KnnFloat>("knn_f32", script.messages(),
                                               test::OnError::kSameOutput, paces);
}

// Mantissas that round to even, carry all the way up, or cancel.
float awkward_float(std::mt19937& random, std::uint32_t exponent) {
  const std::uint32_t ones = 0x7FFFFFU >> random() % 24;
  const std::uint32_t any = random() & 0x7FFFFFU;
  const std::uint32_t fractions[] = {any,        ones, 0x7FFFFFU ^ ones, any & ~ones,
                                     any | ones, 1,    0x7FFFFE};
  const std::uint32_t sign = random() % 2;
  return std::bit_cast<float>(sign << 31U | exponent << 23U | fractions[random() % 7]);
}

TEST(KnnF32Twin, matches_the_hls_kernel_under_gaps_and_stalls) {
  test::KnnScript script;
  script.add_every_shape(kFloat, {{1, 3, 16, 17, 100, 128, 1000}}, 5'000);
  for (const KnnMetric metric : test::kKnnMetrics) {
    script.add(test::KnnProblem(
        {kFloat, metric, metric == KnnMetric::kL2 ? 4096U : 4001U, 3, false}, 2, 3));
  }
  expect_match(script);
}

// With k rows, every key comes out: here each is one product, or one sum of two.
TEST(KnnF32Twin, rounds_every_product_and_sum_as_the_processor_does) {
  std::mt19937 random(3);
  test::KnnScript script;
  for (const bool sums : {false, true}) {
    for (std::uint32_t round = 0; round < 48; ++round) {
      test::KnnProblem problem({kFloat, KnnMetric::kInnerProduct, 2, kKnnMaxK, false}, 0, 0);
      problem.query_count = 2;
      problem.row_count = kKnnMaxK;
      for (std::uint32_t query = 0; query < problem.query_count; ++query) {
        test::append(problem.queries, sums ? 1.0F : awkward_float(random, 64 + round % 2 * 63));
        test::append(problem.queries, !sums ? 0.0F : query == 0 ? 1.0F : -1.0F);
      }
      for (std::uint32_t row = 0; row < problem.row_count; ++row) {
        const std::uint32_t exponent = sums ? round % 2 * 190 + random() % 30 : 61 + random() % 4;
        const std::uint32_t gap = random() % 2 == 0 ? random() % 2 : random() % 34;
        test::append(problem.rows, awkward_float(random, exponent));
        test::append(problem.rows, awkward_float(random, exponent + gap));
      }
      script.add(problem);
    }
  }
  expect_match(script, 1);
}

TEST(KnnF32Twin, keeps_a_product_that_rounds_up_to_the_smallest_normal_number) {
  test::KnnProblem problem({kFloat, KnnMetric::kInnerProduct, 1, 3, false}, 0, 0);
  problem.query_count = 1;
  problem.row_count = 3;
  test::append(problem.queries, 0x1p-63F);
  for (const float value : {0x1.fffffcp-64F, 0x1.fffffep-64F, -0x1.fffffep-64F}) {
    test::append(problem.rows, value);
  }
  test::KnnScript script;
  script.add(problem);
  expect_match(script, 1);
}

TEST(KnnF32Twin, names_the_first_row_that_is_not_finite_or_overflows) {
  using Limits = std::numeric_limits<float>;
  test::KnnScript script;
  for (const KnnMetric metric : test::kKnnMetrics) {
    for (const float value : {Limits::quiet_NaN(), -Limits::infinity(), Limits::max(), 0x1p64F,
                              0x1.fffffep63F, 0x1.8p63F}) {
      test::KnnProblem problem({kFloat, metric, 40, 4, false}, 3, 9, test::Values::kFew);
      problem.plant(3, 8, value);
      problem.plant(5, 0, value);
      problem.plant(5, 156, value);
      script.add(problem, 4);
    }
  }
  expect_match(script, 1);
}

TEST(KnnF32Twin, fails_as_the_hls_kernel_does_and_then_works) {
  test::KnnScript script;
  script.add_faults(kFloat);
  expect_match(script);
}

TEST(KnnF32Twin, loses_nothing_when_its_list_falls_behind) {
  test::KnnScript script;
  script.add_ever_nearer_rows(kFloat, KnnMetric::kCosine);
  expect_match(script, 1);
  EXPECT_GT(sim::Twin("knn_f32").run(script.messages()).cycles, 10U * 1500);
}

TEST(KnnF32Twin, is_charged_what_it_takes) { test::expect_knn_charge("knn_f32", kFloat, 4096); }

}  // namespace
}  // namespace omniflash
