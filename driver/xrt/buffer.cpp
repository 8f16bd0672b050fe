#include "driver/xrt/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <new>

#include "driver/xrt/calling.hpp"

namespace omniflash {
namespace {

// The driver gives one transfer ten seconds.
constexpr std::size_t kClearingBytes = std::size_t{256} << 20U;

std::byte* map_zeros(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::byte*>(memory);
}

}  // namespace

void XrtBuffer::Unmap::operator()(std::byte* memory) const { munmap(memory, bytes); }

XrtBuffer::XrtBuffer(const xrt::device& device, std::size_t bytes, int group, bool peer_to_peer)
    : host_(map_zeros(bytes), Unmap{bytes}) {
  const auto bank = static_cast<xrt::memory_group>(group);
  if (peer_to_peer) {
    object_ = xrt::bo(device, bytes, xrt::bo::flags::p2p, bank);
    window_ = {object_.map<std::byte*>(), bytes};
  } else {
    object_ = xrt::bo(device, host_.get(), bytes, xrt::bo::flags::normal, bank);
  }
  for (std::size_t done = 0; done < bytes; done += kClearingBytes) {
    to_device(done, std::min(kClearingBytes, bytes - done));
  }
}

void XrtBuffer::to_device(CardAddress address, std::size_t bytes) {
  if (window_.empty()) {
    return calling_xrt("copy to the card",
                       [&] { object_.sync(XCL_BO_SYNC_BO_TO_DEVICE, bytes, address); });
  }
  std::memcpy(&window_[address], &host()[address], bytes);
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
  std::memcpy(&host()[address], &window_[address], bytes);
}

}  // namespace omniflash
