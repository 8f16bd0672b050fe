// What a test may set and see of the XRT double. Its xclbins are text files that hold "xclbin2 "
// and a top: "alveo", "alveo-kernels" (built with FLASH=0) or "smartssd".
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "driver/abi/xclbin.hpp"

namespace omniflash::xrt_double {

struct Bench {
  std::atomic<unsigned> cards = 1;
  std::atomic<bool> peer_to_peer = true;  // whether the host has it enabled
  // Syncs of at least this many bytes move nothing, as if the caller had left them out.
  std::atomic<std::size_t> lose_to_device = SIZE_MAX;
  std::atomic<std::size_t> lose_from_device = SIZE_MAX;
  std::atomic<bool> frozen = false;     // the control blocks take no step
  std::atomic<bool> unplugged = false;  // registers read as ones, and writes are lost
  std::atomic<std::uint32_t> packaged_range = xclbin::kRegisterBytes;  // the shell's

  std::atomic<int> buffers = 0;
  std::atomic<int> running_blocks = 0;
};

[[gnu::visibility("default")]] Bench& bench();

// Runs `program` in a child process, on card 0 with the xclbin that it already has. The child gets
// SIGKILL in its call number `last_call` to XRT's driver, or else once it is done. The card runs
// on. Returns how many calls the child made.
[[gnu::visibility("default")]] std::uint64_t run_and_kill(const std::function<void()>& program,
                                                          std::uint64_t last_call);

// What `xbutil reset` does to card 0.
[[gnu::visibility("default")]] void reset_card();

}  // namespace omniflash::xrt_double
