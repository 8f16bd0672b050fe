#include "host/block/block_device.hpp"

#include <cerrno>
#include <new>

#include "driver/device.hpp"

namespace omniflash::block {

int errno_of(const std::exception& error) {
  if (const auto* refused = dynamic_cast<const RequestError*>(&error)) return refused->code();
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return ENOMEM;
  const auto* failed = dynamic_cast<const DeviceError*>(&error);
  if (failed == nullptr) return EIO;
  switch (failed->status()) {
    case Status::kWriteProtected:
      return EROFS;
    case Status::kCapacityExceeded:
      return ENOSPC;
    case Status::kLbaOutOfRange:
    case Status::kInvalidField:
      return EINVAL;
    case Status::kInvalidOpcode:
      return ENOTSUP;
    default:
      return EIO;
  }
}

}  // namespace omniflash::block
