// One cell of `bench io`: threads that each read or write a file of their own, in simulated time
// unless it is on a card.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "host/runtime/cache/options.hpp"
#include "host/runtime/compute/calibration.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash {

struct IoSetup {
  sim::Profile profile;
  Calibration calibration;
  unsigned threads = 1;
  unsigned host_cores = 1;
  std::uint64_t data_bytes = 0;  // of all the files together
  std::string backend = "model";
  std::string waves;
};

struct IoCell {
  bool write = false;
  bool sequential = false;
  std::uint32_t request_bytes = 1024;
  std::uint64_t host_bytes = 0;
  std::uint64_t device_bytes = 0;
  bool cxl = false;
  // Of all threads together. The first ones only warm the caches and the drive's write buffer.
  std::uint64_t warm_requests = 0;
  std::uint64_t requests = 0;
  std::uint64_t seed = 0;
};

// Everything covers the measured requests only.
struct IoResult {
  Nanos elapsed_ns = 0;
  std::uint64_t requests = 0;
  std::uint64_t link_bytes = 0;  // both ways, with commands and completions
  double hit_share = 0;          // of pages
  std::uint64_t stalls = 0;
};

// A new drive whose files are all on NAND. Cells that only read leave it fit for another.
class IoBench {
 public:
  explicit IoBench(const IoSetup& setup);
  ~IoBench();

  // Throws Error if a read returns other bytes than were written.
  IoResult run(const IoCell& cell);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace omniflash
