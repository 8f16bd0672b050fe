#include "tests/support/knn_twin.hpp"

namespace omniflash {
namespace {

void expect_match(const test::KnnScript& script) {
  test::expect_twin_matches<kernels::KnnInt>("knn_u8", script.messages());
}

TEST(KnnU8Twin, matches_the_hls_kernel_under_gaps_and_stalls) {
  test::KnnScript script;
  script.add_every_shape(KnnType::kUint8, {{1, 3, 64, 65, 128, 4096}}, 20'000);
  script.add_every_shape(KnnType::kInt8, {{2, 60, 127, 200, 4095}}, 20'000);
  expect_match(script);
}

TEST(KnnU8Twin, fails_as_the_hls_kernel_does_and_then_works) {
  test::KnnScript script;
  script.add_faults(KnnType::kUint8);
  expect_match(script);
}

TEST(KnnU8Twin, loses_nothing_when_its_lists_fall_behind) {
  test::KnnScript script;
  script.add_ever_nearer_rows(KnnType::kUint8, KnnMetric::kCosine);
  expect_match(script);
  EXPECT_GT(sim::Twin("knn_u8").run(script.messages()).cycles, 10U * 1500);
}

TEST(KnnU8Twin, is_charged_what_it_takes) {
  test::expect_knn_charge("knn_u8", KnnType::kUint8, 16384);
}

}  // namespace
}  // namespace omniflash
