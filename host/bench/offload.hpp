// The placement benchmark, in simulated time unless it is on a card: threads that each run one
// operation after another on a shared file, whose data is held where the cell says.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "host/open/drive.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash {

enum class OffloadOp : std::uint8_t { kCrc, kCompress, kKnn };
enum class Cached : std::uint8_t { kNowhere, kHost, kDevice, kHalf };
enum class Upset : std::uint8_t { kDeviceHalved, kDeviceRestored, kHostBusy, kHostFreed };

struct OffloadLoad {
  OffloadOp op = OffloadOp::kCrc;
  Cached cached = Cached::kNowhere;
  Placement placement = Placement::kAuto;
  unsigned threads = 1;
  std::uint64_t request_bytes = 0;  // a multiple of 8 KiB
  unsigned knn_queries = 8;
  // Requests by all threads together. The placer starts knowing nothing, and learns in the first.
  unsigned warm_up_requests = 0;
  unsigned requests = 0;
  // Each of the two goes on for at least this long, or quick cells would be all start and end.
  Nanos least_ns = 0;
};

struct OffloadRun {
  double mb_per_s = 0;
  double device_share = 0;  // of the bytes
  // Of |predicted - taken| / taken, over the decisions.
  double median_error = 0;
  double median_terms_error = 0;  // the same, for the sum of the terms alone
  // Bytes over the link for each byte of input, the two directions apart.
  double to_device_per_byte = 0;
  double from_device_per_byte = 0;
};

class OffloadBench {
 public:
  // `text` is repeated to make the file that CRC and compression work on. A profile with no flash
  // keeps its files in `folder`, which must be empty.
  OffloadBench(const sim::Profile& profile, const DriveOptions& options,
               std::span<const std::byte> text, const std::string& folder = {});

  OffloadRun run(const OffloadLoad& load);
  // Runs `load`, then upsets the machine, and runs `phases` more of it with the same placer.
  std::vector<OffloadRun> run_upset(const OffloadLoad& load, Upset upset, unsigned phases);

 private:
  const File& arrange(const OffloadLoad& load);
  OffloadRun measure(Compute& compute, const OffloadLoad& load, unsigned requests);

  ComputeOptions compute_options_;
  Drive drive_;
  File text_;
  File vectors_;
  std::vector<std::byte> queries_;
  std::optional<std::tuple<bool, Cached, std::uint64_t>> arranged_;
};

}  // namespace omniflash
