// The buffer object that starts at card address 0, and the host's copy of it.
#pragma once

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>

#include "driver/abi/units.hpp"

namespace omniflash {

// An ordinary buffer has a host side, which XRT copies by DMA. A peer-to-peer one has none: its
// mapping is the card's memory itself, seen through a PCIe window, and a sync moves nothing. Every
// load from that window crosses the link, so the host works on a copy that is kept here.
class XrtBuffer {
 public:
  // Throws what XRT throws.
  XrtBuffer(const xrt::device& device, std::size_t bytes, int group, bool peer_to_peer);

  const xrt::bo& object() const { return object_; }
  std::span<std::byte> host() const { return host_; }
  // Empty for an ordinary buffer.
  std::span<std::byte> window() const { return window_; }

  void to_device(CardAddress address, std::size_t bytes);
  void from_device(CardAddress address, std::size_t bytes);

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  xrt::bo object_;
  std::unique_ptr<std::byte, Free> own_copy_;
  std::span<std::byte> host_;
  std::span<std::byte> window_;
};

}  // namespace omniflash
