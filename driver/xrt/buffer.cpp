#include "driver/xrt/buffer.hpp"

#include <atomic>
#include <cstring>
#include <new>

#include "driver/xrt/calling.hpp"

namespace omniflash {

XrtBuffer::XrtBuffer(const xrt::device& device, std::size_t bytes, int group, bool peer_to_peer)
    : object_(device, bytes, peer_to_peer ? xrt::bo::flags::p2p : xrt::bo::flags::normal,
              static_cast<xrt::memory_group>(group)),
      host_(object_.map<std::byte*>(), bytes) {
  if (!peer_to_peer) return;
  own_copy_.reset(
      static_cast<std::byte*>(std::aligned_alloc(kPageBytes, pages_for(bytes) * kPageBytes)));
  if (!own_copy_) throw std::bad_alloc();
  window_ = host_;
  host_ = {own_copy_.get(), bytes};
}

void XrtBuffer::to_device(CardAddress address, std::size_t bytes) {
  if (window_.empty()) {
    return calling_xrt("copy to the card",
                       [&] { object_.sync(XCL_BO_SYNC_BO_TO_DEVICE, bytes, address); });
  }
  std::memcpy(&window_[address], &host_[address], bytes);
  // Stores over PCIe are posted, and a doorbell takes another path inside the card. A load cannot
  // pass them, so once it returns they have arrived.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  [[maybe_unused]] const std::byte last =
      *static_cast<volatile std::byte*>(&window_[address + bytes - 1]);
}

void XrtBuffer::from_device(CardAddress address, std::size_t bytes) {
  if (window_.empty()) {
    return calling_xrt("copy from the card",
                       [&] { object_.sync(XCL_BO_SYNC_BO_FROM_DEVICE, bytes, address); });
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
  std::memcpy(&host_[address], &window_[address], bytes);
}

}  // namespace omniflash
