// What a test may set and see of the XRT double. Its xclbins are text files that hold
// "xclbin2 alveo" or "xclbin2 smartssd".
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace omniflash::xrt_double {

struct Bench {
  std::atomic<unsigned> cards = 1;
  std::atomic<bool> peer_to_peer = true;  // whether the host has it enabled
  // Syncs of at least this many bytes move nothing, as if the caller had left them out.
  std::atomic<std::size_t> lose_to_device = SIZE_MAX;
  std::atomic<std::size_t> lose_from_device = SIZE_MAX;
  std::atomic<bool> frozen = false;     // the control blocks take no step
  std::atomic<bool> unplugged = false;  // registers read as ones, and writes are lost

  std::atomic<int> buffers = 0;
  std::atomic<int> running_blocks = 0;
};

[[gnu::visibility("default")]] Bench& bench();

}  // namespace omniflash::xrt_double
