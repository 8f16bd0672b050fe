#include "host/files/flash_io.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace omniflash::files {
namespace {

constexpr std::uint64_t kStagedPages = 256;
// A compound command costs two more transfers than a plain one: its segments and its result.
constexpr std::size_t kMaxPlainCommands = 2;

}  // namespace

std::vector<Segment> FlashIo::segments(SegmentKind kind, std::span<const CardRun> runs) {
  std::vector<Segment> parts;
  for (const CardRun& run : runs) {
    for (std::uint64_t done = 0; done < run.pages; done += kMaxTransferPages) {
      const std::uint32_t pages = std::min<std::uint64_t>(kMaxTransferPages, run.pages - done);
      parts.push_back(
          {kind, pages * kPageBytes, run.address + done * kPageBytes, run.first_page + done, 0});
    }
  }
  return parts;
}

void FlashIo::move(SegmentKind kind, std::span<const CardRun> runs) {
  const std::vector<Segment> parts = segments(kind, runs);
  std::vector<Pending> commands;
  if (parts.size() <= kMaxPlainCommands) {
    for (const Segment& part : parts) {
      const PageRange range{part.first_page, part.bytes / kPageBytes};
      commands.push_back(kind == SegmentKind::kLoad ? device_.start_read(range, part.address)
                                                    : device_.start_write(range, part.address));
    }
  } else {
    for (std::size_t done = 0; done < parts.size(); done += kMaxSegments) {
      const std::size_t count = std::min<std::size_t>(kMaxSegments, parts.size() - done);
      commands.push_back(device_.start({.segments = {&parts[done], count}}));
    }
  }
  for (Pending& command : commands) command.wait();
}

void FlashIo::move(SegmentKind kind, std::span<const HostRun> runs) {
  std::vector<HostRun> batch;
  std::uint64_t batch_pages = 0;
  for (const HostRun& run : runs) {
    for (std::uint64_t done = 0; done < run.pages;) {
      const std::uint64_t pages = std::min(run.pages - done, kStagedPages - batch_pages);
      batch.push_back({run.first_page + done, pages, run.address + done * kPageBytes});
      done += pages;
      batch_pages += pages;
      if (batch_pages < kStagedPages) continue;
      move_staged(kind, batch, std::exchange(batch_pages, 0));
      batch.clear();
    }
  }
  if (batch_pages > 0) move_staged(kind, batch, batch_pages);
}

// The pages cross the link in one piece, however scattered they are at either end.
void FlashIo::move_staged(SegmentKind kind, std::span<const HostRun> runs, std::uint64_t pages) {
  const Staging::Loan loan = staging_.borrow(pages);
  const CardBuffer& buffer = loan.buffer();
  const std::size_t bytes = pages * kPageBytes;
  std::vector<CardRun> staged;
  CardAddress address = buffer.address();
  for (const HostRun& run : runs) {
    append_run(staged, {run.first_page, run.pages, address});
    address += run.pages * kPageBytes;
  }
  const bool loading = kind == SegmentKind::kLoad;
  if (loading) {
    move(kind, staged);
    buffer.from_device(0, bytes);
  }
  std::byte* next = buffer.bytes().data();
  for (const HostRun& run : runs) {
    std::memcpy(loading ? run.address : next, loading ? next : run.address, run.pages * kPageBytes);
    next += run.pages * kPageBytes;
  }
  device_.clock().charge(static_cast<Nanos>(bytes / copy_bytes_per_ns_));
  if (!loading) {
    buffer.to_device(0, bytes);
    move(kind, staged);
  }
}

void FlashIo::clear(CardAddress address, std::uint64_t pages) {
  clear(&device_.transport().memory()[address], pages);
  device_.transport().to_device(address, pages * kPageBytes);
}

void FlashIo::clear(std::byte* address, std::uint64_t pages) {
  std::memset(address, 0, pages * kPageBytes);
}

}  // namespace omniflash::files
