// Adds up the requests of a replay as they end.
#pragma once

#include "host/replay/histogram.hpp"
#include "host/replay/load.hpp"
#include "host/replay/replay.hpp"

namespace omniflash {

// What became of a request, over all its parts.
struct RequestOutcome {
  Nanos latency = 0;
  bool met_gc = false;
  bool predicted_late = false;
  Nanos predicted_ns = 0;
  ByCause<Nanos> causes{};  // of a read's last part to end
};

class Meter {
 public:
  // All three must outlive this.
  Meter(const Load& load, const ReplayOptions& options, ReplayResult& result);

  // Whether a measured request has arrived.
  bool measuring() const { return rows_ != 0; }
  // Returns the request's row, for ended().
  std::uint64_t arrived(const LoadRequest& request);
  void ended(const LoadRequest& request, std::uint64_t row, const RequestOutcome& outcome);
  void finish();

 private:
  struct Report {
    LatencyHistogram reads;
    LatencyHistogram writes;
    std::uint64_t trims = 0;
    std::uint64_t read_bytes = 0;
    std::uint64_t written_bytes = 0;
    Load::Stretch stretch;

    void add(const Report& other);
    RequestTotals totals(const std::string& name) const;
  };

  void keep(const LoadRequest& request, std::uint64_t row, const RequestOutcome& outcome);
  void explain(const LatencyHistogram& reads);

  const Load& load_;
  const ReplayOptions& options_;
  ReplayResult& result_;
  std::vector<Report> reports_;
  std::vector<ByCause<double>> causes_by_bucket_;
  std::uint64_t rows_ = 0;
  Nanos slowest_read_ = 0;
};

}  // namespace omniflash
