#include "host/files/journal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <vector>

#include "host/files/records.hpp"
#include "host/kernels/crc32c.hpp"

namespace omniflash::files {
namespace {

using Magic = std::array<char, 8>;
constexpr Magic kMagic{'O', 'M', 'N', 'I', 'F', 'I', 'L', 'E'};
constexpr std::uint16_t kLogMagic = 0x4A4F;

// Both kinds of page open with the CRC32C of all that follows it in the page.
struct Superblock {
  std::uint32_t crc;
  std::uint32_t version;
  Magic magic;
  std::uint64_t capacity_pages;
  std::uint64_t log_pages;
  std::uint64_t generation;
};

struct LogHeader {
  std::uint32_t crc;
  std::uint32_t transaction_crc;  // so that pages of two torn attempts never pass for one
  std::uint64_t generation;
  std::uint32_t position;  // in the log
  std::uint32_t index;     // in the transaction
  std::uint32_t pages;     // of the transaction
  std::uint16_t bytes;     // in this page
  std::uint16_t magic;
};
static_assert(sizeof(Superblock) == 40 && sizeof(LogHeader) == 32, "fixed by the format");

constexpr std::uint64_t kPayloadBytes = kPageBytes - sizeof(LogHeader);
constexpr std::uint64_t kMinLogPages = 16;
constexpr std::uint64_t kMinCapacityPages = 4 * kMinLogPages;
// Replay reads at most this much after a small snapshot.
constexpr std::uint64_t kMinTailPages = 1024;
constexpr std::uint64_t kReadPages = 64;

std::uint64_t log_pages_for(std::uint64_t capacity_pages) {
  return std::max(kMinLogPages, capacity_pages / 64);
}

std::uint64_t pages_to_hold(std::uint64_t bytes) {
  return (bytes + kPayloadBytes - 1) / kPayloadBytes;
}

std::uint32_t page_crc(std::span<const std::byte> page) {
  return crc32c(page.subspan(sizeof(std::uint32_t), kPageBytes - sizeof(std::uint32_t)));
}

template <typename Header>
void seal(std::span<std::byte> page, Header header) {
  std::memcpy(page.data(), &header, sizeof header);
  header.crc = page_crc(page);
  std::memcpy(page.data(), &header, sizeof header);
}

template <typename Header>
Header header_of(std::span<const std::byte> page) {
  Header header;
  std::memcpy(&header, page.data(), sizeof header);
  return header;
}

std::vector<std::byte> paginate(std::span<const std::byte> transaction, std::uint64_t generation,
                                std::uint32_t position) {
  const auto count = static_cast<std::uint32_t>(pages_to_hold(transaction.size()));
  const std::uint32_t crc = crc32c(transaction);
  std::vector<std::byte> pages(std::size_t{count} * kPageBytes);
  for (std::uint32_t index = 0; index < count; ++index) {
    const auto page = std::span(pages).subspan(std::size_t{index} * kPageBytes, kPageBytes);
    const auto bytes = static_cast<std::uint16_t>(std::min(kPayloadBytes, transaction.size()));
    std::memcpy(&page[sizeof(LogHeader)], transaction.data(), bytes);
    transaction = transaction.subspan(bytes);
    seal(page, LogHeader{0, crc, generation, position + index, index, count, bytes, kLogMagic});
  }
  return pages;
}

class LogReader {
 public:
  LogReader(Device& device, PageRange log, std::uint64_t generation)
      : device_(device), log_(log), generation_(generation) {}

  // Nothing if the transaction that starts there did not arrive whole.
  std::optional<std::vector<std::byte>> transaction(std::uint64_t position) {
    const std::optional<LogHeader> first = header(position);
    if (!first || first->pages == 0) return std::nullopt;
    std::vector<std::byte> bytes;
    for (std::uint32_t index = 0; index < first->pages; ++index) {
      const std::optional<LogHeader> next = header(position + index);
      if (!next || next->index != index) return std::nullopt;
      const auto payload = page(position + index).subspan(sizeof(LogHeader), next->bytes);
      bytes.insert(bytes.end(), payload.begin(), payload.end());
    }
    if (crc32c(bytes) != first->transaction_crc || pages_to_hold(bytes.size()) != first->pages) {
      return std::nullopt;
    }
    return bytes;
  }

  // A transaction starts only once the one before it is durable, so a torn one is always the last.
  bool starts_soon_after(std::uint64_t position) {
    for (std::uint64_t next = position + 1; next <= position + 2 * kReadPages; ++next) {
      const std::optional<LogHeader> found = header(next);
      if (found && found->index == 0) return true;
    }
    return false;
  }

 private:
  std::optional<LogHeader> header(std::uint64_t position) {
    if (position >= log_.pages) return std::nullopt;
    const auto found = header_of<LogHeader>(page(position));
    if (found.magic != kLogMagic || found.generation != generation_ || found.position != position ||
        found.bytes > kPayloadBytes || found.crc != page_crc(page(position))) {
      return std::nullopt;
    }
    return found;
  }

  std::span<const std::byte> page(std::uint64_t position) {
    if (position < first_ || position >= first_ + window_.size() / kPageBytes) {
      first_ = position;
      window_.resize(std::min(kReadPages, log_.pages - position) * kPageBytes);
      device_.read(log_.first_page + position, window_);
    }
    return std::span(window_).subspan((position - first_) * kPageBytes, kPageBytes);
  }

  Device& device_;
  PageRange log_;
  std::uint64_t generation_;
  std::uint64_t first_ = 0;
  std::vector<std::byte> window_;
};

}  // namespace

Journal::Journal(Device& device, std::uint64_t capacity_pages)
    : device_(device), capacity_pages_(capacity_pages), log_pages_(log_pages_for(capacity_pages)) {
  require_capacity(capacity_pages);
}

void Journal::require_capacity(std::uint64_t capacity_pages) {
  if (capacity_pages < kMinCapacityPages) {
    throw InputError(fmt::format("a file store needs {} pages of flash, and this drive has {}",
                                 kMinCapacityPages, capacity_pages));
  }
}

void Journal::format(Device& device, std::span<const std::byte> snapshot) {
  Journal journal(device, device.identity().capacity_pages);
  const PageRange all{0, journal.capacity_pages_};
  device.trim({&all, 1});
  journal.checkpoint(snapshot);
  device.flush();
}

Journal::Journal(Device& device) : Journal(device, device.identity().capacity_pages) {
  std::array<std::byte, kPageBytes> page;
  device.read(0, page);
  const auto super = header_of<Superblock>(page);
  if (super.magic != kMagic) throw InputError("this drive holds no file store; format it first");
  if (super.crc != page_crc(page)) throw_damaged("its superblock fails its checksum");
  if (super.version == 0 || super.version > kFormatVersion) {
    throw InputError(
        fmt::format("the file store has format version {}, and this omniflash reads up to version "
                    "{}; upgrade it",
                    super.version, kFormatVersion));
  }
  if (super.capacity_pages != capacity_pages_ || super.log_pages != log_pages_) {
    throw_damaged("its size differs from the drive's");
  }
  version_ = super.version;
  generation_ = super.generation;
}

// An eighth of the log is left for transactions.
std::uint64_t Journal::max_snapshot_bytes() const {
  return (log_pages_ - log_pages_ / 8) * kPayloadBytes;
}

void Journal::replay(const std::function<void(std::span<const std::byte>)>& apply) {
  LogReader reader(device_, {log_start(generation_), log_pages_}, generation_);
  while (const auto transaction = reader.transaction(used_pages_)) {
    apply(*transaction);
    used_pages_ += pages_to_hold(transaction->size());
    if (snapshot_pages_ == 0) snapshot_pages_ = used_pages_;
  }
  if (used_pages_ == 0 || reader.starts_soon_after(used_pages_)) {
    throw_damaged(fmt::format("its journal cannot be read at page {}", used_pages_));
  }
}

bool Journal::should_append(std::uint64_t bytes) const {
  const std::uint64_t limit = snapshot_pages_ + std::max(kMinTailPages, 2 * snapshot_pages_);
  return version_ == kFormatVersion &&
         used_pages_ + pages_to_hold(bytes) <= std::min(limit, log_pages_);
}

void Journal::append(std::span<const std::byte> transaction) {
  device_.write(log_start(generation_) + used_pages_,
                paginate(transaction, generation_, used_pages_), kJournalHandle);
  used_pages_ += pages_to_hold(transaction.size());
}

void Journal::checkpoint(std::span<const std::byte> snapshot) {
  const PageRange old{log_start(generation_), log_pages_};
  device_.write(log_start(generation_ + 1), paginate(snapshot, generation_ + 1, 0), kJournalHandle);
  std::array<std::byte, kPageBytes> page{};
  seal(page, Superblock{0, kFormatVersion, kMagic, capacity_pages_, log_pages_, generation_ + 1});
  device_.write(0, page, kJournalHandle);
  version_ = kFormatVersion;
  ++generation_;
  used_pages_ = snapshot_pages_ = pages_to_hold(snapshot.size());
  device_.trim({&old, 1});
}

}  // namespace omniflash::files
