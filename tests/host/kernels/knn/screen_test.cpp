#include <gtest/gtest.h>

#include <bit>
#include <limits>
#include <memory>

#include "hls/kernels/knn/screen.hpp"
#include "sim/model/kernels/harness.hpp"
#include "tests/support/knn_screen.hpp"

namespace omniflash {
namespace {

class Screen : public ::testing::Test {
 protected:
  std::vector<std::size_t> passing(const test::KnnMessage& message) {
    const sim::KernelResult& result = harness_.run(*kernel_, message.params, message.input);
    EXPECT_EQ(result.status.code, KernelCode::kOk);
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < result.status.value; ++row) {
      if ((std::to_integer<unsigned>(result.output[row / 8]) >> row % 8 & 1U) != 0) {
        rows.push_back(row);
      }
    }
    return rows;
  }

  // The tightest case: each row ties with the k-th best.
  void expect_ties_to_pass(const test::KnnProblem& problem) {
    const KnnSearch blank(problem.shape, problem.queries);
    for (const std::uint32_t sample : {0U, problem.row_count - 1}) {
      const KnnScreen screen(blank, KnnScreen::scale_for(blank, problem.some_rows(sample, 1)));
      for (std::uint32_t row = 0; row < problem.row_count; ++row) {
        KnnSearch search = blank;
        search.scan(problem.some_rows(row, 1), 0);
        const std::optional<std::int64_t> key = search.worst_key(0);
        ASSERT_EQ(passing(test::screen_message(problem.shape, screen, {&key, 1},
                                               problem.some_rows(row, 1)))
                      .size(),
                  1U)
            << problem.describe() << ", row " << row;
      }
    }
  }

 private:
  std::unique_ptr<kernels::KnnScreen> kernel_ = std::make_unique<kernels::KnnScreen>();
  sim::KernelHarness harness_;
};

TEST_F(Screen, never_rules_out_a_row_that_ties_with_the_worst) {
  std::uint32_t seed = 0;
  for (const KnnType type : test::kScreenTypes) {
    for (const KnnMetric metric : test::kKnnMetrics) {
      for (const test::Values values : test::kAllValues) {
        for (const std::uint32_t dimension : {1, 2, 7, 33, 384, 4096}) {
          const KnnShape shape{type, metric, dimension, 1, false, ++seed % 5 < 3};
          ASSERT_NO_FATAL_FAILURE(expect_ties_to_pass(
              test::screen_problem(shape, 1, dimension < 100 ? 100 : 6, values, seed)));
        }
      }
    }
  }
}

// Every value is cut by almost a whole unit, and every query value rounded down by almost a half.
TEST_F(Screen, allows_for_roundings_that_all_go_one_way) {
  for (const KnnMetric metric : test::kKnnMetrics) {
    test::KnnProblem problem({KnnType::kFloat32, metric, 256, 1, false}, 0, 0);
    problem.query_count = 1;
    problem.row_count = 3;
    for (int i = 0; i < 256; ++i) test::append(problem.queries, i == 0 ? 1.0F : 2.499F * 0x1p-14F);
    for (const float value : {1.0F, 0x1.00fffep-5F, 1 + 0x1.fcp-13F}) {
      for (int i = 0; i < 256; ++i) test::append(problem.rows, value);
    }
    expect_ties_to_pass(problem);
  }
}

TEST_F(Screen, passes_few_rows_beside_the_nearest) {
  for (const KnnType type : test::kScreenTypes) {
    for (const KnnMetric metric : test::kKnnMetrics) {
      const auto problem = test::screen_problem({type, metric, 100, 1, false, true}, 32, 3000);
      const std::size_t passed = passing(test::screen_message(problem)).size();
      EXPECT_GE(passed, 1U);
      EXPECT_LE(passed, 48U) << problem.describe();
    }
  }
}

TEST_F(Screen, passes_what_the_host_must_refuse) {
  auto problem = test::screen_problem({KnnType::kFloat32, KnnMetric::kL2, 20, 1, true}, 1, 40);
  test::KnnMessage message = test::screen_message(problem);
  std::memcpy(message.input.data(), &kKnnScreenPassNone, sizeof kKnnScreenPassNone);
  problem.plant(3, 0, 21);
  problem.plant(9, 80, std::numeric_limits<float>::quiet_NaN());
  problem.plant(17, 4, -std::numeric_limits<float>::infinity());
  problem.plant(39, 40, 1e30F);
  std::ranges::copy_backward(problem.rows, message.input.end());
  EXPECT_EQ(passing(message), (std::vector<std::size_t>{3, 9, 17, 39}));
}

}  // namespace
}  // namespace omniflash
