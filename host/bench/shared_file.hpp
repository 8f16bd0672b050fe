// The OmniCache paper's workloads on one file that all threads share, in simulated time:
// read-CRC-write on random 4 KiB blocks, and readers beside writers.
#pragma once

#include <cstdint>
#include <vector>

#include "host/open/drive.hpp"

namespace omniflash {

struct SharedFileLoad {
  std::uint64_t file_bytes = 0;
  unsigned checksummers = 0;  // either these, or the next two
  unsigned readers = 0;       // these and the writers make random requests of 1 KiB
  unsigned writers = 0;
  Placement placement = Placement::kHost;
  // Of all threads together. The first ones only warm the caches and the placer.
  std::uint64_t warm_requests = 0;
  std::uint64_t requests = 0;
};

struct SharedFileRun {
  double checksum_mb_per_s = 0;
  double read_mb_per_s = 0;
  double write_mb_per_s = 0;
  double device_share = 0;
  std::vector<Nanos> checksum_ns;  // of each request, in the order in which they ended
};

// On a new drive whose file is all on NAND. Throws Error if a checksum or a read is wrong.
SharedFileRun run_shared_file(const DriveProfile& profile, DriveOptions options,
                              const SharedFileLoad& load);

}  // namespace omniflash
