#include "hls/kernels/knn/knn.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <memory>
#include <numeric>

#include "host/kernels/knn_exact.hpp"
#include "host/kernels/knn_filter.hpp"
#include "sim/model/kernels/harness.hpp"
#include "tests/support/knn.hpp"

namespace omniflash {
namespace {

using test::KnnMessage;
using test::KnnProblem;

constexpr std::uint32_t kDimensions[] = {1, 2, 15, 16, 17, 63, 64, 65, 128, 1000, 4096};

class KnnKernel : public testing::Test {
 protected:
  sim::KernelResult send(KnnType type, const KnnMessage& message) {
    return type == KnnType::kFloat32 ? harness_.run(*floats_, message.params, message.input)
                                     : harness_.run(*integers_, message.params, message.input);
  }

  sim::KernelResult scan(const KnnProblem& problem, std::uint32_t rows_each = 1U << 30U) {
    sim::KernelResult result;
    for (const KnnMessage& message : knn_messages(problem, rows_each)) {
      EXPECT_TRUE(result.status.code == KernelCode::kOk && result.output.empty());
      result = send(problem.shape.type, message);
    }
    return result;
  }

  std::vector<KnnEntry> entries(const KnnProblem& problem) {
    const sim::KernelResult result = scan(problem);
    EXPECT_EQ(result.status.value, problem.row_count);
    std::vector<KnnEntry> found(result.output.size() / sizeof(KnnEntry));
    std::ranges::copy(result.output, reinterpret_cast<std::byte*>(found.data()));
    return found;
  }

 private:
  sim::KernelHarness harness_;
  std::unique_ptr<kernels::KnnInt> integers_ = std::make_unique<kernels::KnnInt>();
  std::unique_ptr<kernels::KnnFloat> floats_ = std::make_unique<kernels::KnnFloat>();
};

// The textbook sums in double, which is exact for integers.
struct Sums {
  double squared = 0;
  double dot = 0;
  double row_norm = 0;
  double query_norm = 0;
};

std::vector<Sums> plain_sums(const KnnProblem& problem, std::size_t query) {
  const KnnShape& shape = problem.shape;
  std::vector<Sums> sums(problem.row_count);
  std::vector<float> asked(shape.dimension);
  std::vector<float> values(shape.dimension);
  knn_widen(shape, &problem.queries[query * knn_vector_bytes(shape)], asked.data());
  for (std::size_t row = 0; row < sums.size(); ++row) {
    knn_widen(shape, problem.some_rows(row, 1).last(knn_vector_bytes(shape)).data(), values.data());
    for (std::size_t i = 0; i < shape.dimension; ++i) {
      const double q = asked[i];
      const double x = values[i];
      sums[row].squared += (q - x) * (q - x);
      sums[row].dot += q * x;
      sums[row].row_norm += x * x;
      sums[row].query_norm += q * q;
    }
  }
  return sums;
}

double plain_distance(KnnMetric metric, const Sums& sums) {
  if (metric == KnnMetric::kL2) return sums.squared;
  if (metric == KnnMetric::kInnerProduct) return sums.dot;
  return sums.dot == 0 ? 1 : 1 - sums.dot / std::sqrt(sums.row_norm * sums.query_norm);
}

// Compares cosines by cross-multiplying, so that nothing is rounded.
bool exactly_nearer(KnnMetric metric, const Sums& a, const Sums& b) {
  if (metric == KnnMetric::kL2) return a.squared < b.squared;
  if (metric == KnnMetric::kInnerProduct) return a.dot > b.dot;
  const auto side = [](const Sums& mine, const Sums& other) {
    return static_cast<__int128_t>(mine.dot) * static_cast<std::int64_t>(std::abs(mine.dot)) *
           static_cast<std::int64_t>(std::max(other.row_norm, 1.0));
  };
  return side(a, b) > side(b, a);
}

TEST_F(KnnKernel, ranks_integers_exactly_with_ties_to_the_lower_row) {
  for (const KnnType type : {KnnType::kUint8, KnnType::kInt8}) {
    for (const KnnProblem& problem : test::knn_problems(type, kDimensions, 30'000)) {
      SCOPED_TRACE(problem.describe());
      const KnnMetric metric = problem.shape.metric;
      const std::vector<KnnEntry> found = entries(problem);
      const std::size_t listed = std::min(problem.shape.k, problem.row_count);
      ASSERT_EQ(found.size(), listed * problem.query_count);
      for (std::uint32_t query = 0; query < problem.query_count; ++query) {
        const std::vector<Sums> sums = plain_sums(problem, query);
        std::vector<std::uint32_t> order(sums.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(
            order, [&](auto a, auto b) { return exactly_nearer(metric, sums[a], sums[b]); });
        for (std::size_t place = 0; place < listed; ++place) {
          const KnnEntry& entry = found[query * listed + place];
          ASSERT_EQ(entry.query, query);
          ASSERT_EQ(entry.row, order[place]);
          ASSERT_NEAR(knn_distance(problem.shape, entry.key, sums[0].query_norm),
                      plain_distance(metric, sums[entry.row]), 1e-9);
        }
      }
    }
  }
}

TEST_F(KnnKernel, ranks_floats_to_within_rounding) {
  for (const std::uint32_t dimension : kDimensions) {
    for (const KnnMetric metric : test::kKnnMetrics) {
      const KnnProblem problem({KnnType::kFloat32, metric, dimension, 10, dimension % 2 == 1}, 1,
                               40);
      SCOPED_TRACE(problem.describe());
      const std::vector<Sums> sums = plain_sums(problem, 0);
      std::vector<double> best(sums.size());
      std::ranges::transform(sums, best.begin(),
                             [&](auto& s) { return plain_distance(metric, s); });
      std::ranges::sort(best);
      if (metric == KnnMetric::kInnerProduct) std::ranges::reverse(best);
      const std::vector<KnnEntry> found = entries(problem);
      ASSERT_EQ(found.size(), 10U);
      for (std::size_t place = 0; place < found.size(); ++place) {
        const double slack = 1e-6 * (metric == KnnMetric::kCosine ? 1 : dimension);
        EXPECT_NEAR(plain_distance(metric, sums[found[place].row]), best[place], slack);
        EXPECT_NEAR(knn_distance(problem.shape, found[place].key, sums[0].query_norm), best[place],
                    slack);
      }
    }
  }
}

TEST_F(KnnKernel, gives_the_same_lists_however_a_scan_is_split_into_messages) {
  for (const KnnType type : test::kKnnTypes) {
    for (const KnnProblem& problem : test::knn_problems(type, {{5, 128}}, 10'000)) {
      const sim::KernelResult whole = scan(problem);
      EXPECT_TRUE(scan(problem, 1).output == whole.output) << problem.describe();
      EXPECT_TRUE(scan(problem, 7).output == whole.output) << problem.describe();
    }
  }
}

TEST_F(KnnKernel, names_the_first_bad_row_at_the_end_of_the_scan) {
  using Limits = std::numeric_limits<float>;
  for (const KnnMetric metric : test::kKnnMetrics) {
    KnnProblem problem({KnnType::kFloat32, metric, 20, 2, true}, 2, 30);
    const auto expect_bad_row = [&](std::uint32_t row) {
      const sim::KernelResult result = scan(problem, 4);
      EXPECT_EQ(result.status.code, KernelCode::kCorruptInput);
      EXPECT_EQ(result.status.value, row);
      EXPECT_TRUE(result.output.empty());
    };
    problem.plant(29, 80, Limits::quiet_NaN());
    expect_bad_row(29);
    problem.plant(11, 4, Limits::infinity());
    expect_bad_row(11);
    problem.plant(0, 0, 21);
    expect_bad_row(0);
  }
}

TEST_F(KnnKernel, refuses_bad_messages_and_then_works) {
  const KnnProblem problem({KnnType::kUint8, KnnMetric::kL2, 10, 3, false}, 2, 20);
  const sim::KernelResult expected = scan(problem);
  std::vector<KnnMessage> bad(6, knn_messages(problem)[0]);
  bad[0].params.word[0] = kKnnMaxDimension + 1;
  bad[1].params.word[1] = 0;
  bad[2].params.word[2] = kKnnMaxQueries + 1;
  bad[3].params.word[3] = kKnnResume;
  bad[4].input.pop_back();
  bad[5].input.resize(10);
  for (const KnnMessage& message : bad) {
    const sim::KernelResult result = send(KnnType::kUint8, message);
    EXPECT_EQ(result.status.code, KernelCode::kBadParams);
    EXPECT_TRUE(result.output.empty());
    EXPECT_TRUE(scan(problem).output == expected.output);
  }
}

}  // namespace
}  // namespace omniflash
