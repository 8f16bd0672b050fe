#include <gmock/gmock.h>
#include <hwy/highway.h>

#include <limits>

#include "driver/base/error.hpp"
#include "host/kernels/knn.hpp"
#include "sim/model/kernels/engines.hpp"
#include "tests/support/knn.hpp"

namespace omniflash {
namespace {

using test::KnnProblem;
using testing::HasSubstr;
using testing::ThrowsMessage;

void scan_on_device(KnnSearch& search, sim::Bytes rows, std::uint64_t first_row) {
  static sim::Engines engines;
  for (std::size_t index = 0; index < search.batch_count(); ++index) {
    const KnnBatch batch = search.batch(index);
    const sim::EngineResult result =
        engines.run(batch.kernel, batch.params, {{batch.queries, rows}});
    EXPECT_LE(result.output.size(), batch.output_capacity);
    search.add_device_result(index, first_row, result.status, result.output);
  }
}

// Takes the base in pieces, last first. Bit i of `on_device` places piece i.
KnnAnswer solve(const KnnProblem& problem, unsigned pieces, unsigned on_device) {
  KnnSearch search(problem.shape, problem.queries);
  for (unsigned piece = pieces; piece-- > 0;) {
    const std::size_t first = problem.row_count * piece / pieces;
    const sim::Bytes rows =
        problem.some_rows(first, problem.row_count * (piece + 1) / pieces - first);
    if ((on_device >> piece & 1U) != 0) {
      scan_on_device(search, rows, first);
    } else {
      search.scan(rows, first);
    }
  }
  return search.answer("base");
}

void expect_same(const KnnAnswer& answer, const KnnAnswer& expected) {
  EXPECT_EQ(answer.ids, expected.ids);
  EXPECT_EQ(answer.distances, expected.distances);
}

// The device has no filter, so this also shows that the host's never rules a neighbour out.
TEST(KnnSearch, gives_the_devices_answer_under_any_split_and_instruction_set) {
  std::uint32_t seed = 0;
  for (const KnnType type : test::kKnnTypes) {
    for (const KnnMetric metric : test::kKnnMetrics) {
      for (const test::Values values : test::kAllValues) {
        for (const std::uint32_t dimension : {1, 3, 32, 100, 2100}) {
          ++seed;
          const KnnShape shape{type, metric, dimension, 1 + seed % 7, seed % 3 == 0};
          const KnnProblem problem(shape, seed % 2 == 0 ? 2 : 19, 30 + 1000 / dimension, values,
                                   seed);
          SCOPED_TRACE(problem.describe() + ", seed " + std::to_string(seed));
          const KnnAnswer expected = solve(problem, 1, 1);
          expect_same(solve(problem, 4, 0b1010), expected);
          for (const auto target : hwy::SupportedAndGeneratedTargets()) {
            hwy::SetSupportedTargetsForTest(target);
            expect_same(solve(problem, 1, 0), expected);
          }
          hwy::SetSupportedTargetsForTest(0);
        }
      }
    }
  }
}

TEST(KnnSearch, scans_floats_at_any_alignment_and_merges_searches) {
  const KnnProblem problem({KnnType::kFloat32, KnnMetric::kL2, 16, 128, false}, 3, 100);
  test::Buffer shifted(1 + problem.rows.size());
  std::ranges::copy(problem.rows, shifted.begin() + 1);
  KnnSearch first(problem.shape, problem.queries);
  KnnSearch second = first;
  first.scan(std::span(shifted).subspan(1, 40 * 64), 0);
  second.scan(problem.some_rows(40, 60), 40);
  first.merge(second);
  expect_same(first.answer("base"), solve(problem, 1, 1));
  EXPECT_EQ(first.answer("base").columns, 100U);
}

TEST(KnnSearch, names_the_same_bad_row_wherever_it_ran) {
  using Limits = std::numeric_limits<float>;
  for (const KnnMetric metric : test::kKnnMetrics) {
    for (const unsigned on_device : {0, 1, 2, 3}) {
      KnnProblem problem({KnnType::kFloat32, metric, 16, 1, true}, 7, 200);
      const auto run = [&] { solve(problem, 2, on_device); };
      problem.plant(170, 8, -Limits::infinity());
      EXPECT_THAT(run, ThrowsMessage<InputError>(HasSubstr("base: row 170 ")));
      problem.plant(90, 64, Limits::quiet_NaN());
      EXPECT_THAT(run, ThrowsMessage<InputError>(HasSubstr("base: row 90 ")));
      problem.plant(60, 0, 17);
      EXPECT_THAT(run, ThrowsMessage<InputError>(HasSubstr("base: row 60 ")));
    }
  }
}

TEST(KnnSearch, refuses_a_device_result_that_cannot_be_right) {
  const KnnProblem problem({KnnType::kUint8, KnnMetric::kL2, 4, 1, false}, 1, 5);
  KnnSearch search(problem.shape, problem.queries);
  test::Buffer output;
  test::append(output, KnnEntry{.key = 0, .row = 5, .query = 0});
  EXPECT_THROW(search.add_device_result(0, 0, {KernelCode::kOk, 5}, output), Error);
  EXPECT_THROW(search.add_device_result(0, 0, {KernelCode::kOk, 5}, {}), Error);
  EXPECT_THROW(search.add_device_result(0, 0, {KernelCode::kBusError, 0}, {}), Error);
}

}  // namespace
}  // namespace omniflash
