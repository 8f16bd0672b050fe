// Runs one message through an HLS kernel, feeding and draining its bounded streams.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "hls/common/kernel.hpp"

namespace omniflash::sim {

using Bytes = std::span<const std::byte>;

struct KernelResult {
  KernelStatus status{};
  std::vector<std::byte> output;
};

class KernelHarness {
 public:
  KernelHarness();
  KernelHarness(const KernelHarness&) = delete;
  KernelHarness& operator=(const KernelHarness&) = delete;

  // Joins `pieces` into one message. The result lasts until the next call. Throws
  // std::logic_error if the kernel breaks the contract in hls/common/kernel.hpp.
  template <typename Kernel>
  const KernelResult& run(Kernel& kernel, const KernelParams& params,
                          std::span<const Bytes> pieces) {
    begin(params, pieces);
    kernel.run(ports_);
    return end();
  }

  template <typename Kernel>
  const KernelResult& run(Kernel& kernel, const KernelParams& params, Bytes message) {
    return run(kernel, params, std::span<const Bytes>(&message, 1));
  }

 private:
  struct Peer final : StreamPeer {
    Peer(KernelHarness& harness, void (KernelHarness::*step)()) : owner(harness), action(step) {}
    void run() override { (owner.*action)(); }
    KernelHarness& owner;
    void (KernelHarness::*action)();
  };

  void begin(const KernelParams& params, std::span<const Bytes> pieces);
  const KernelResult& end();
  void feed();
  void drain();

  KernelPorts ports_;
  Peer feeder_{*this, &KernelHarness::feed};
  Peer drainer_{*this, &KernelHarness::drain};
  std::span<const Bytes> pieces_;
  std::size_t piece_offset_ = 0;
  std::size_t unsent_bytes_ = 0;
  bool sent_last_ = false;
  bool got_last_ = false;
  KernelResult result_;
};

}  // namespace omniflash::sim
