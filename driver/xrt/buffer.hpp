// A buffer object in card memory, and the host's copy of it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "driver/abi/units.hpp"
#include "driver/xrt/api.hpp"

namespace omniflash {

// Both copies start as zeros, and the card's are really written: its memory has ECC, and a read of
// what nothing has written since the xclbin was loaded can hang a kernel or trip the firewall.
//
// XRT moves an ordinary buffer by DMA. A peer-to-peer one is mapped: that is the card's memory
// itself, seen through a PCIe window, and a sync moves nothing. Every load from that window crosses
// the link, so there too the host works on its copy.
class XrtBuffer {
 public:
  // Throws what XRT throws.
  XrtBuffer(const xrt::device& device, std::size_t bytes, int group, bool peer_to_peer);

  std::uint64_t bus_address() const { return object_.address(); }
  std::span<std::byte> host() const { return {host_.get(), host_.get_deleter().bytes}; }
  // Empty for an ordinary buffer.
  std::span<std::byte> window() const { return window_; }

  void to_device(CardAddress address, std::size_t bytes);
  void from_device(CardAddress address, std::size_t bytes);

 private:
  struct Unmap {
    void operator()(std::byte* memory) const;
    std::size_t bytes;
  };

  std::unique_ptr<std::byte, Unmap> host_;
  xrt::bo object_;
  std::span<std::byte> window_;
};

}  // namespace omniflash
