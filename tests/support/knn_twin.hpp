// What both KNN twins are put through.
#pragma once

#include "hls/kernels/knn/knn.hpp"
#include "tests/support/knn.hpp"
#include "tests/support/twin.hpp"

namespace omniflash::test {

class KnnScript {
 public:
  void add(KnnMessage message) { messages_.push_back(std::move(message)); }

  void add(const KnnProblem& problem, std::uint32_t rows_each = 1U << 30U) {
    for (KnnMessage& message : knn_messages(problem, rows_each)) add(std::move(message));
  }

  // They last as long as the script does.
  std::vector<sim::Message> messages() const {
    std::vector<sim::Message> views;
    views.reserve(messages_.size());
    for (const KnnMessage& message : messages_) views.push_back({message.params, message.input});
    return views;
  }

  // Every other scan spans several messages.
  void add_every_shape(KnnType type, std::span<const std::uint32_t> dimensions,
                       std::uint32_t values_in_base) {
    bool split = false;
    for (const KnnProblem& problem : knn_problems(type, dimensions, values_in_base)) {
      split = !split;
      add(problem, split ? problem.row_count / 3 + 1 : problem.row_count);
    }
  }

  // Each fault is followed by a resume, which may have no scan to join, and by a good scan.
  void add_faults(KnnType type) {
    for (const KnnMetric metric : kKnnMetrics) {
      const KnnProblem good({type, metric, 24, 3, metric != KnnMetric::kL2}, 2, 6);
      const KnnMessage whole = knn_messages(good)[0];
      const auto add_fault = [&](KnnMessage fault) {
        add(std::move(fault));
        add(knn_messages(good, 3)[1]);
        add(good);
      };
      for (const std::size_t bytes : {0, 1, 24, 48, 50, 52, 64, 128, 191, 192, 196}) {
        KnnMessage cut = whole;
        cut.input.resize(bytes);
        cut.params.word[3] |= bytes % 8 == 0 ? kKnnSuspend : 0;
        add_fault(cut);
      }
      add_fault(knn_messages(good, 3)[0]);
      add(knn_messages(good, 3)[0]);  // abandoned
      KnnProblem ragged({type, metric, 24, 3, true}, 2, 6);
      ragged.plant(2, 0, 25);
      ragged.plant(4, 0, 24 + (1 << 20));
      add(ragged, 3);
    }
    const KnnProblem good({type, KnnMetric::kL2, 8, 3, false}, 1, 4);
    const std::pair<int, std::uint32_t> wrong[] = {
        {0, 0}, {0, 4097}, {0, 0x10008}, {1, 0}, {1, 129}, {2, 0}, {2, 9}, {3, 3}, {3, 64}};
    for (const auto& [word, value] : wrong) {
      KnnMessage message = knn_messages(good)[0];
      message.params.word[word] = value;
      add(message);
      add(good);
    }
  }

  // Nearly every row enters the list, so the queue before the list fills and holds the input up.
  void add_ever_nearer_rows(KnnType type, KnnMetric metric) {
    KnnProblem problem({type, metric, 2, kKnnMaxK, false}, 0, 0);
    const auto add_vector = [&](Buffer& buffer, int x, int y) {
      for (const int value : {x, y}) {
        if (type == KnnType::kFloat32) append(buffer, static_cast<float>(value));
        if (type != KnnType::kFloat32) append(buffer, static_cast<std::uint8_t>(value));
      }
    };
    problem.query_count = 1;
    add_vector(problem.queries, 255, 1);
    problem.row_count = 1500;
    for (int i = 0; i < 1500; ++i) add_vector(problem.rows, 1 + i / 6, 255 - i % 6);
    add(problem);
  }

 private:
  std::vector<KnnMessage> messages_;
};

// Each scan is one message, as the runtime sends them.
inline void expect_knn_charge(const std::string& name, KnnType type, std::uint32_t many_rows) {
  KnnScript script;
  const auto add = [&](KnnMetric metric, std::uint32_t dimension, std::uint32_t k,
                       std::uint32_t queries, std::uint32_t rows, bool headers = false) {
    script.add(KnnProblem({type, metric, dimension, k, headers}, queries, rows));
  };
  add(KnnMetric::kL2, 128, 10, 1, 1);
  add(KnnMetric::kCosine, 128, 10, 3, 20);
  add(KnnMetric::kL2, 128, 10, 8, 500);
  add(KnnMetric::kL2, 128, 128, 8, 100);
  add(KnnMetric::kInnerProduct, 128, 128, 2, 500);
  add(KnnMetric::kL2, 128, 128, 1, many_rows);
  add(KnnMetric::kCosine, 100, 40, 2, 1000, true);
  add(KnnMetric::kL2, 4, 100, 8, 2000);
  add(KnnMetric::kL2, 16, 1, 5, 1000, true);
  add(KnnMetric::kL2, 4096, 5, 2, 8);
  expect_charge_within_a_tenth(name, knn_kernel(type), script.messages());
}

}  // namespace omniflash::test
