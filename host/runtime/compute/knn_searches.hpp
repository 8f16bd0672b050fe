// What the parts of one KNN pass share: the lists so far, and the screen's queries on the card.
// Thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/kernels/knn_screen.hpp"
#include "host/runtime/compute/engine.hpp"

namespace omniflash::compute {

struct ScreenOnCard {
  KnnScreen screen;
  CardBuffer vectors;  // all of the screen's; empty for an index, whose parts each have their own
};

class Searches {
 public:
  Searches(Engine& engine, KnnSearch blank);

  const KnnSearch& blank() const { return blank_; }
  std::uint64_t stride() const { return knn_row_stride(blank_.shape()); }

  // Returns the calibrated cost.
  Nanos scan(const KnnRows& rows);
  void add_device_results(std::uint64_t first_row, std::span<const DeviceResult> results);

  // For each query, a key that k rows are known to equal or beat.
  std::vector<std::optional<std::int64_t>> worst_keys() const;
  bool met_bad_row() const;

  // Null until fit_screen has been called.
  std::shared_ptr<const ScreenOnCard> screen() const;
  // Makes the screen suit rows like these. What that sends to the card is counted for `part`.
  void fit_screen(Bytes rows, Part& part);

  // Once no part is running.
  KnnAnswer answer(const std::string& base_name);

 private:
  template <typename Function>
  void with_one(Function function);

  Engine& engine_;
  KnnSearch blank_;
  std::unique_ptr<Mutex> mutex_;
  std::vector<std::unique_ptr<KnnSearch>> idle_;
  std::vector<std::optional<std::int64_t>> worst_;
  bool met_bad_row_ = false;
  std::unique_ptr<Mutex> fitting_;  // guards screen_
  std::shared_ptr<const ScreenOnCard> screen_;
};

}  // namespace omniflash::compute
