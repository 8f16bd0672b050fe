#include "hls/kernels/knn/screen.hpp"
#include "tests/support/knn_screen.hpp"
#include "tests/support/knn_twin.hpp"

namespace omniflash {
namespace {

void expect_match(const test::KnnScript& script, std::size_t pacings = 4) {
  std::vector<sim::Pacing> paces = test::pacings();
  paces.resize(pacings);
  test::expect_twin_matches<kernels::KnnScreen>("knn_screen", script.messages(),
                                                test::OnError::kSameCode, paces);
}

TEST(KnnScreenTwin, matches_the_hls_kernel_under_gaps_and_stalls) {
  std::mt19937 random(1);
  test::KnnScript script;
  for (const KnnType type : test::kScreenTypes) {
    for (const std::uint32_t dimension : {1, 8, 9, 24, 32, 33, 100}) {
      const bool headers = random() % 2 == 0;
      const KnnShape shape{type,
                           test::kKnnMetrics[random() % 3],
                           dimension,
                           1,
                           headers,
                           random() % 2 == 0,
                           headers && random() % 2 == 0};
      const std::uint32_t queries = 1 + random() % kKnnScreenQueries;
      const test::Values values = test::kAllValues[random() % 2 * (random() % 5)];
      script.add(test::screen_message(test::screen_problem(shape, queries, 70, values, dimension)));
    }
  }
  for (const std::uint32_t rows : {511, 512, 1025}) {
    const KnnShape shape{KnnType::kFloat16, KnnMetric::kCosine, 5, 9, false};
    script.add(test::screen_message(test::screen_problem(shape, 32, rows)));
  }
  const KnnShape longest{KnnType::kInt8, KnnMetric::kL2, 4096, 1, false};
  script.add(test::screen_message(test::screen_problem(longest, 2, 4, test::Values::kExtreme)));
  expect_match(script);
}

// One row of any bits, against the offset at which the HLS kernel changes its mind.
TEST(KnnScreenTwin, agrees_to_the_last_unit_for_every_query) {
  std::mt19937_64 random(2);
  const auto kernel = std::make_unique<kernels::KnnScreen>();
  sim::KernelHarness harness;
  test::KnnScript script;
  for (std::uint32_t round = 0; round < 160; ++round) {
    const std::uint32_t query = round % kKnnScreenQueries;
    const KnnShape shape{test::kScreenTypes[round % 5], test::kKnnMetrics[round % 3],
                         round == 0 ? 4096 : 1 + round % 37, 1, false};
    const std::uint32_t scale = knn_element_bytes(shape.type) == 1 ? 134 : 142;
    test::KnnMessage message{knn_screen_params(shape, scale + round % 4, query + 1), {}};
    for (std::uint32_t i = 0; i < query; ++i) test::append(message.input, kKnnScreenPassNone);
    test::append(message.input, KnnScreenBound{0, static_cast<std::int32_t>(random())});
    const std::uint32_t values = (query + 1) * knn_screen_steps(shape.dimension) * kKnnScreenLanes;
    for (std::uint32_t i = 0; i < values; ++i) test::append<std::uint16_t>(message.input, random());
    for (std::uint32_t i = 0; i < shape.dimension; ++i) {
      const std::uint32_t single = (random() & 0x807FFFFFU) | (122 + random() % 21) << 23U;
      if (shape.type == KnnType::kFloat32) test::append(message.input, single);
      if (shape.type == KnnType::kBfloat16)
        test::append<std::uint16_t>(message.input, single >> 16U);
      if (shape.type == KnnType::kFloat16) {
        test::append<std::uint16_t>(message.input, random() % 0x7C00 | (random() & 0x8000U));
      }
      if (knn_element_bytes(shape.type) == 1) test::append<std::uint8_t>(message.input, random());
    }
    const auto set_offset = [&](std::int64_t offset) {
      std::memcpy(&message.input[query * sizeof(KnnScreenBound)], &offset, sizeof offset);
    };
    std::int64_t passing = kKnnScreenPassAll.offset;
    for (std::int64_t step = kKnnScreenPassNone.offset; step != 0; step /= 2) {
      set_offset(passing + step);
      const auto& output = harness.run(*kernel, message.params, message.input).output;
      if (output.at(0) != std::byte{0}) passing += step;
    }
    ASSERT_LT(std::abs(passing), kKnnScreenPassNone.offset / 2);
    for (const std::int64_t offset : {passing, passing + 1}) {
      set_offset(offset);
      script.add(message);
    }
  }
  expect_match(script, 1);
}

TEST(KnnScreenTwin, fails_as_the_hls_kernel_does_and_then_works) {
  test::KnnScript script;
  auto problem = test::screen_problem({KnnType::kFloat32, KnnMetric::kL2, 10, 1, true}, 2, 20);
  test::KnnMessage good = test::screen_message(problem);
  problem.plant(2, 0, 11);
  problem.plant(5, 40, 0x7FC00000);
  problem.plant(7, 4, 1e9F);
  std::ranges::copy_backward(problem.rows, good.input.end());
  for (const std::size_t bytes : {0, 1, 16, 32, 64, 159, 160, 162, 164, 196, 203, 204, 256}) {
    test::KnnMessage cut = good;
    cut.input.resize(bytes);
    script.add(cut);
    script.add(good);
  }
  const std::pair<int, std::uint32_t> wrong[] = {{0, 0}, {0, 4097}, {1, 0}, {1, 255}, {1, 300},
                                                 {2, 0}, {2, 33},   {3, 5}, {3, 64}};
  for (const auto& [word, value] : wrong) {
    test::KnnMessage message = good;
    message.params.word[word] = value;
    script.add(message);
    script.add(good);
  }
  expect_match(script);
}

TEST(KnnScreenTwin, is_charged_what_it_takes) {
  test::KnnScript script;
  const auto add = [&](KnnType type, std::uint32_t dimension, std::uint32_t queries,
                       std::uint32_t rows, bool headers) {
    const KnnShape shape{type, KnnMetric::kL2, dimension, 1, headers};
    script.add(test::screen_message(test::screen_problem(shape, queries, rows)));
  };
  add(KnnType::kFloat16, 128, 1, 1, false);
  add(KnnType::kFloat16, 384, 32, 50, false);
  add(KnnType::kFloat32, 100, 9, 200, true);
  add(KnnType::kInt8, 3, 32, 1100, true);
  test::expect_charge_within_a_tenth("knn_screen", KernelId::kKnnScreen, script.messages());
}

}  // namespace
}  // namespace omniflash
