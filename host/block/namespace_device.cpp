#include "host/block/namespace_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

namespace omniflash::block {

// Calls visit(offset on the drive, bytes of the request before this piece, bytes).
template <typename Visit>
void NamespaceDevice::each_piece(std::uint64_t offset, std::uint64_t bytes, int refusal,
                                 Visit visit) const {
  if (offset > size_bytes() || bytes > size_bytes() - offset) {
    throw RequestError(fmt::format("{} bytes at offset {} reach past the {} bytes of namespace {}",
                                   bytes, offset, size_bytes(), space_.name),
                       refusal);
  }
  std::uint64_t done = 0;
  for (const PageRange& extent : space_.extents) {
    const std::uint64_t skipped = std::min(offset, extent.pages * kPageBytes);
    const std::uint64_t taken = std::min(bytes - done, extent.pages * kPageBytes - skipped);
    if (taken != 0) visit(extent.first_page * kPageBytes + skipped, done, taken);
    offset -= skipped;
    done += taken;
  }
}

void NamespaceDevice::read(std::uint64_t offset, std::span<std::byte> target) {
  each_piece(offset, target.size(), EINVAL,
             [&](auto at, auto done, auto bytes) { drive_.read(at, target.subspan(done, bytes)); });
}

std::optional<Nanos> NamespaceDevice::try_read(std::uint64_t offset, std::span<std::byte> target,
                                               Deadline deadline) {
  std::optional<Nanos> wait_ns;
  each_piece(offset, target.size(), EINVAL, [&](auto at, auto done, auto bytes) {
    if (!wait_ns) wait_ns = drive_.try_read(at, target.subspan(done, bytes), deadline);
  });
  return wait_ns;
}

std::uint32_t NamespaceDevice::placement_handles(std::uint64_t offset) {
  std::uint32_t handles = 0;
  each_piece(offset, 1, EINVAL,
             [&](auto at, auto, auto) { handles = drive_.placement_handles(at); });
  return handles;
}

void NamespaceDevice::write_placed(std::uint64_t offset, std::span<const std::byte> source,
                                   PlacementHandle handle) {
  each_piece(offset, source.size(), ENOSPC, [&](auto at, auto done, auto bytes) {
    drive_.write_placed(at, source.subspan(done, bytes), handle);
  });
}

void NamespaceDevice::trim(std::uint64_t offset, std::uint64_t bytes) {
  each_piece(offset, bytes, ENOSPC, [&](auto at, auto, auto length) { drive_.trim(at, length); });
}

}  // namespace omniflash::block
