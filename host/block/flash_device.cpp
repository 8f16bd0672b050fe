#include "host/block/flash_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <utility>

#include "driver/abi/placement.hpp"

namespace omniflash::block {
namespace {

constexpr std::uint64_t kCommandBytes = std::uint64_t{kMaxTransferPages} * kPageBytes;
constexpr std::array<std::byte, kPageBytes> kZeros{};

// Cuts `data`, which belongs at `offset`, at page boundaries into pieces that fit one command each.
template <typename Byte, typename Visit>
void each_piece(std::uint64_t offset, std::span<Byte> data, Visit visit) {
  while (!data.empty()) {
    const auto bytes = std::min<std::uint64_t>(data.size(), kCommandBytes - offset % kPageBytes);
    visit(offset, data.first(bytes));
    offset += bytes;
    data = data.subspan(bytes);
  }
}

}  // namespace

FlashDevice::FlashDevice(Device& device, std::function<void()> sync_medium,
                         std::function<void(std::uint64_t)> require_room)
    : device_(device),
      sync_medium_(std::move(sync_medium)),
      require_room_(std::move(require_room)),
      changes_(device.clock()) {}

std::uint64_t FlashDevice::size_bytes() const {
  return device_.identity().capacity_pages * kPageBytes;
}

void FlashDevice::read(std::uint64_t offset, std::span<std::byte> target) {
  try_read(offset, target, {});
}

// The device reads each page whole, old or new, so reads need no claim.
std::optional<Nanos> FlashDevice::try_read(std::uint64_t offset, std::span<std::byte> target,
                                           Deadline deadline) {
  require_inside(offset, target.size(), EINVAL);
  std::optional<Nanos> wait_ns;
  each_piece(offset, target, [&](std::uint64_t start, std::span<std::byte> piece) {
    if (wait_ns) return;
    const Pages pages = pages_of(start, piece.size());
    const CardBuffer buffer = device_.memory().allocate(pages.count() * kPageBytes);
    const Outcome outcome =
        device_.start_read({pages.first, pages.count()}, buffer.address(), deadline)
            .wait_unless_busy();
    if (outcome.busy()) {
      wait_ns = outcome.remaining_ns();
      return;
    }
    buffer.from_device(0, buffer.size());
    std::memcpy(piece.data(), &buffer.bytes()[start % kPageBytes], piece.size());
  });
  return wait_ns;
}

std::uint32_t FlashDevice::placement_handles(std::uint64_t offset) {
  if (device_.identity().placement_handles == 0) return 0;
  return device_.placement(offset / kPageBytes).handles;
}

void FlashDevice::write_placed(std::uint64_t offset, std::span<const std::byte> source,
                               PlacementHandle handle) {
  require_inside(offset, source.size(), ENOSPC);
  each_piece(offset, source, [&](std::uint64_t start, auto piece) {
    if (require_room_) require_room_(pages_of(start, piece.size()).count() * kPageBytes);
    write_piece(start, piece, handle);
  });
}

void FlashDevice::trim(std::uint64_t offset, std::uint64_t bytes) {
  require_inside(offset, bytes, ENOSPC);
  const std::uint64_t head = std::min(bytes, pages_for(offset) * kPageBytes - offset);
  const std::uint64_t tail = (bytes - head) % kPageBytes;
  const Pages whole = pages_of(offset + head, bytes - head - tail);
  if (head != 0) write_piece(offset, std::span(kZeros).first(head));
  if (tail != 0) write_piece(offset + bytes - tail, std::span(kZeros).first(tail));
  if (whole.count() == 0) return;
  Claim claim(changes_);
  claim_for_change(claim, whole);
  const PageRange range{whole.first, whole.count()};
  device_.trim({&range, 1});
}

void FlashDevice::flush() {
  device_.flush();
  if (sync_medium_) sync_medium_();
}

void FlashDevice::require_inside(std::uint64_t offset, std::uint64_t bytes, int code) const {
  if (offset <= size_bytes() && bytes <= size_bytes() - offset) return;
  throw RequestError(fmt::format("{} bytes at offset {} reach past the drive's {} bytes", bytes,
                                 offset, size_bytes()),
                     code);
}

// Whole pages are claimed too: written between another request's read and its write, they would
// be undone. A write that timed out has lost its claim and may yet land, so none may follow it.
void FlashDevice::claim_for_change(Claim& claim, Pages pages) {
  {
    const std::lock_guard lock(changes_.mutex());
    claim.acquire(pages, LockMode::kExclusive);
  }
  if (device_.stalled()) {
    throw RequestError("the device has still not finished a command that timed out", EIO);
  }
}

void FlashDevice::write_piece(std::uint64_t offset, std::span<const std::byte> source,
                              PlacementHandle handle) {
  const Pages pages = pages_of(offset, source.size());
  // The claim comes first, so that nobody waits for one while holding card memory.
  Claim claim(changes_);
  claim_for_change(claim, pages);
  const CardBuffer buffer = device_.memory().allocate(pages.count() * kPageBytes);
  const std::size_t head = offset % kPageBytes;
  const std::size_t last_page = buffer.size() - kPageBytes;
  const bool ends_inside = head + source.size() != buffer.size();

  Pending first;
  Pending last;
  if (head != 0) first = device_.start_read({pages.first, 1}, buffer.address());
  if (ends_inside && (head == 0 || last_page != 0)) {
    last = device_.start_read({pages.end - 1, 1}, buffer.address() + last_page);
  }
  const auto fetch = [&](Pending& read, std::size_t at) {
    if (!read) return;
    read.wait();
    buffer.from_device(at, kPageBytes);
  };
  fetch(first, 0);
  fetch(last, last_page);

  std::memcpy(&buffer.bytes()[head], source.data(), source.size());
  buffer.to_device(0, buffer.size());
  device_.start_write({pages.first, pages.count()}, buffer.address(), handle).wait();
}

}  // namespace omniflash::block
