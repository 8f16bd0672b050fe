#include "host/runtime/cache/file.hpp"

#include <algorithm>
#include <iterator>

#include "host/runtime/cache/open_files.hpp"

namespace omniflash {
namespace cache {

class LockedRange {
 public:
  LockedRange(std::shared_ptr<Handle> opened, Access wanted)
      : handle(std::move(opened)),
        file(wanted == Access::kWrite ? handle->writable() : handle->file()),
        access(wanted),
        claim(file.lock(), true) {}

  void check(std::uint64_t at, std::uint64_t count, Access wanted) const {
    const std::uint64_t end =
        wanted == Access::kWrite ? offset + bytes : std::min(offset + bytes, file.size());
    if (count > 0 && (at < offset || at > end || count > end - at)) {
      throw Error(handle->path() + ": these bytes lie outside the pinned range");
    }
    if (wanted == Access::kWrite && access != wanted) throw FileError(EBADF, handle->path());
  }

  std::shared_ptr<Handle> handle;
  CachedFile& file;
  Access access;
  Claim claim;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

}  // namespace cache

namespace {

using cache::CloseBarrier;

Residency residency_of(const std::vector<Piece>& pieces) {
  Residency sums;
  for (const Piece& piece : pieces) {
    if (piece.tier == Tier::kHost) sums.host_bytes += piece.bytes;
    if (piece.tier == Tier::kDevice) sums.device_bytes += piece.bytes;
    if (piece.tier == Tier::kStorage) sums.storage_bytes += piece.bytes;
  }
  return sums;
}

}  // namespace

Pin::Pin() = default;
Pin::Pin(std::unique_ptr<cache::LockedRange> range) : range_(std::move(range)) {}
Pin::Pin(Pin&& other) noexcept = default;
Pin& Pin::operator=(Pin&& other) noexcept = default;
Pin::~Pin() = default;

std::uint64_t Pin::offset() const { return range_->offset; }
std::uint64_t Pin::bytes() const { return range_->bytes; }
std::vector<Piece> Pin::pieces() const { return range_->file.pieces(offset(), bytes()); }
Residency Pin::residency() const { return residency_of(pieces()); }

void Pin::use(std::uint64_t offset, std::uint64_t bytes, std::vector<Piece>& pieces) const {
  const std::uint64_t end = range_->offset + range_->bytes;
  bytes = std::min(bytes, end - std::min(offset, end));
  range_->check(offset, bytes, Access::kRead);
  range_->file.count_as_read(offset, bytes);
  std::ranges::copy(range_->file.pieces(offset, bytes), std::back_inserter(pieces));
}

std::span<const std::byte> Pin::to_host(std::uint64_t offset, std::span<std::byte> scratch) const {
  const CloseBarrier::Entry entry(range_->file.context().barrier);
  range_->check(offset, scratch.size(), Access::kRead);
  const std::vector<Piece> parts = range_->file.pieces(offset, scratch.size());
  if (parts.size() == 1 && parts[0].tier == Tier::kHost) return {parts[0].host, parts[0].bytes};
  range_->file.gather(parts, scratch.data());
  return scratch;
}

bool Pin::stored_in_memory() const {
  const CloseBarrier::Entry entry(range_->file.context().barrier);
  return range_->file.context().store.in_memory(range_->file.id(), offset(), bytes());
}

bool Pin::use_stored(std::uint64_t offset, std::uint64_t bytes,
                     const std::function<void(std::span<const std::byte>)>& use) const {
  const CloseBarrier::Entry entry(range_->file.context().barrier);
  range_->check(offset, bytes, Access::kRead);
  return range_->file.context().store.use_in_place(range_->file.id(), offset, bytes, use);
}

void Pin::to_device(std::uint64_t offset, std::uint64_t bytes, CardAddress scratch,
                    std::vector<Segment>& segments) const {
  const CloseBarrier::Entry entry(range_->file.context().barrier);
  range_->check(offset, bytes, Access::kRead);
  range_->file.plan_input(offset, bytes, scratch, segments);
}

void Pin::write(std::uint64_t offset, std::span<const std::byte> data) {
  const CloseBarrier::Entry entry(range_->file.context().barrier);
  range_->check(offset, data.size(), Access::kWrite);
  range_->file.write_claimed(offset, data, offset == range_->file.size());
}

void Pin::write_from_card(std::uint64_t offset, CardAddress data, std::uint64_t bytes) {
  const CloseBarrier::Entry entry(range_->file.context().barrier);
  range_->check(offset, bytes, Access::kWrite);
  range_->file.write_from_card(offset, data, bytes);
}

std::uint64_t File::size() const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  return handle_->file().size();
}

FileInfo File::info() const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  return handle_->file().info();
}

Device* File::card() const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  return handle_->file().context().caches.card();
}

std::shared_ptr<void> File::delay_closing() const {
  return std::make_shared<CloseBarrier::Entry>(handle_->files().barrier());
}

std::size_t File::read(std::uint64_t offset, std::span<std::byte> data) const {
  handle_->files().barrier().check();
  return handle_->file().read(handle_->streams(), offset, data);
}

std::uint64_t File::find_shared(std::uint64_t offset, std::uint64_t bytes,
                                std::span<SharedPage> pages) const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  return handle_->file().find_shared(handle_->streams(), offset, bytes, pages);
}

void File::write(std::uint64_t offset, std::span<const std::byte> data) const {
  handle_->files().barrier().check();
  handle_->writable().write(handle_->streams(), offset, data);
}

void File::write_from_card(std::uint64_t offset, CardAddress data, std::uint64_t bytes) const {
  pin(offset, bytes, Access::kWrite).write_from_card(offset, data, bytes);
}

std::uint64_t File::append(std::span<const std::byte> data) const {
  handle_->files().barrier().check();
  return handle_->writable().append(data);
}

void File::truncate(std::uint64_t size) const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  handle_->writable().truncate(size);
}

void File::allocate(std::uint64_t offset, std::uint64_t bytes, bool keep_size) const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  handle_->writable().allocate(offset, bytes, keep_size);
}

void File::punch_hole(std::uint64_t offset, std::uint64_t bytes) const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  handle_->writable().punch_hole(offset, bytes);
}

void File::flush() const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  handle_->file().flush();
}

void File::commit() const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  handle_->file().flush();
  handle_->files().store().commit();
}

void File::fsync() const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  handle_->file().flush();
  handle_->files().store().sync(handle_->file().id());
}

void File::publish(const Readers& readers) const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  Store& store = handle_->files().store();
  const FileId id = handle_->writable().id();
  handle_->file().flush();
  handle_->files().displace(handle_->place(), [&] { store.publish(id, readers); });
  store.sync(id);
}

Pin File::pin(std::uint64_t offset, std::uint64_t bytes, Access access) const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  auto range = std::make_unique<cache::LockedRange>(handle_, access);
  range->offset = offset;
  range->bytes = bytes;
  if (access == Access::kWrite) {
    range->file.claim_for_write(range->claim, offset, bytes);
  } else {
    range->bytes = range->file.claim_for_read(range->claim, offset, bytes);
    range->file.count_as_read(offset, range->bytes);
  }
  return Pin(std::move(range));
}

Pin File::pin_sparse(std::uint64_t offset, std::uint64_t bytes) const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  auto range = std::make_unique<cache::LockedRange>(handle_, Access::kRead);
  range->offset = offset;
  range->bytes = range->file.claim_for_read(range->claim, offset, bytes);
  return Pin(std::move(range));
}

Pin File::pin_end(std::uint64_t bytes) const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  auto range = std::make_unique<cache::LockedRange>(handle_, Access::kWrite);
  range->offset = range->file.claim_end(range->claim, bytes);
  range->bytes = bytes;
  return Pin(std::move(range));
}

Residency File::residency(std::uint64_t offset, std::uint64_t bytes) const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  return residency_of(handle_->file().pieces(offset, bytes));
}

void File::move_to(Tier tier, std::uint64_t offset, std::uint64_t bytes) const {
  const CloseBarrier::Entry entry(handle_->files().barrier());
  if (offset >= kMaxFileBytes) return;
  handle_->file().move_to(tier, pages_of(offset, std::min(bytes, kMaxFileBytes)));
}

}  // namespace omniflash
