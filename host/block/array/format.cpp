#include "host/block/array/format.hpp"

#include <string>

#include "driver/base/error.hpp"
#include "host/kernels/crc32c.hpp"

namespace omniflash::array {
namespace {

// The checksum of `bytes`, which start with a Record, as if its `crc` were zero.
template <typename Record>
std::uint32_t checksum(std::span<const std::byte> bytes) {
  constexpr std::array<std::byte, 4> kZero{};
  constexpr std::size_t kAt = offsetof(Record, crc);
  return crc32c(bytes.subspan(kAt + kZero.size()), crc32c(kZero, crc32c(bytes.first(kAt))));
}

template <typename Record>
void put(Record record, std::span<std::byte> bytes) {
  std::memset(bytes.data(), 0, kPageBytes);
  std::memcpy(bytes.data(), &record, sizeof record);
  record.crc = checksum<Record>(bytes);
  std::memcpy(bytes.data(), &record, sizeof record);
}

template <typename Record>
Record take(std::span<const std::byte> bytes) {
  Record record;
  std::memcpy(&record, bytes.data(), sizeof record);
  return record;
}

bool is_possible(const Superblock& found) {
  constexpr std::uint64_t kMaxPages = std::uint64_t{1} << 44U;
  return found.version != 0 && found.drives >= kMinDrives && found.drives <= kMaxDrives &&
         found.chunk_pages >= 1 && found.chunk_pages <= kMaxChunkPages && found.log_slots >= 1 &&
         found.log_slots <= kMaxLogSlots && found.position < found.drives && found.stripes >= 1 &&
         found.stripes <= kMaxPages / found.chunk_pages && found.rebuilt_stripes <= found.stripes &&
         (found.members & ~all_of(found.drives)) == 0 && (found.rebuilding & ~found.members) == 0 &&
         std::popcount(all_of(found.drives) & (~found.members | found.rebuilding)) <= 1;
}

}  // namespace

Page encode(Superblock superblock) {
  Page page;
  put(superblock, page);
  return page;
}

std::optional<Superblock> decode_superblock(const Page& page) {
  const auto found = take<Superblock>(page);
  if (found.magic != Superblock{}.magic) return std::nullopt;
  if (found.version > kFormatVersion) {
    throw InputError("has array format version " + std::to_string(found.version) +
                     ", and needs a newer omniflash than this, which reads up to " +
                     std::to_string(kFormatVersion));
  }
  if (found.crc != checksum<Superblock>(page) || !is_possible(found)) {
    throw InputError("has a damaged array superblock");
  }
  return found;
}

void seal(LogHeader header, std::span<std::byte> record) { put(header, record); }

std::optional<LogHeader> decode_log_header(std::span<const std::byte> page, const Layout& layout) {
  const auto found = take<LogHeader>(page);
  if (found.magic != LogHeader{}.magic || found.stripe >= layout.stripes) return std::nullopt;
  const bool fits = found.kind == LogHeader::Kind::kTrim
                        ? found.end_stripe <= layout.stripes
                        : found.kind == LogHeader::Kind::kWrite &&
                              std::uint64_t{found.first_row} + found.rows <= layout.chunk_pages &&
                              std::uint64_t{found.first_column} + found.columns <= layout.columns();
  return fits ? std::optional(found) : std::nullopt;
}

bool is_whole(std::span<const std::byte> record) {
  return take<LogHeader>(record).crc == checksum<LogHeader>(record);
}

}  // namespace omniflash::array
