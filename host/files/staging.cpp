#include "host/files/staging.hpp"

#include <mutex>

#include "driver/device.hpp"

namespace omniflash {
namespace {

// Enough to keep the link and the flash busy, and the rest of the card stays free for kernels.
constexpr std::uint64_t kMaxLentBytes = 8U << 20U;

}  // namespace

Staging::Loan::~Loan() {
  const std::lock_guard guard(*lender_.mutex_);
  lender_.lent_bytes_ -= buffer_.size();
  buffer_ = {};
  lender_.returned_->notify_all();
}

Staging::Loan Staging::borrow(std::uint64_t pages) {
  const std::uint64_t bytes = pages * kPageBytes;
  CardMemory& memory = device_->memory();
  const std::lock_guard guard(*mutex_);
  CardBuffer buffer;
  while (!buffer) {
    if (lent_bytes_ == 0) {
      buffer = memory.allocate(bytes);
    } else if (lent_bytes_ + bytes <= kMaxLentBytes) {
      buffer = memory.try_allocate(bytes);
    }
    if (!buffer) returned_->wait_until(*mutex_, kNever);
  }
  lent_bytes_ += buffer.size();
  return {*this, std::move(buffer)};
}

}  // namespace omniflash
