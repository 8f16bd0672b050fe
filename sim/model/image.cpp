#include "sim/model/image.hpp"

#include <algorithm>
#include <optional>

#include "driver/base/error.hpp"
#include "sim/model/image/backlog.hpp"
#include "sim/model/image/load.hpp"
#include "sim/model/image/writer.hpp"

namespace omniflash::sim {

using image::Bytes;
using image::Fill;

namespace {

constexpr std::uint64_t kKeptFreeBytes = std::uint64_t{4} << 20U;
// A page may take a frame, a page of flash, and its share of parity and of the log.
constexpr std::uint64_t kGrowthPerByte = 3;
// Others use the disk too, so it is looked at again after so much growth.
constexpr std::uint64_t kMostRoomBytes = std::uint64_t{32} << 20U;

}  // namespace

struct Image::Parts {
  Parts(const std::filesystem::path& path, bool read_only)
      : file(path, read_only), header(read_header(file)), layout(header.profile), state(layout) {}

  Fill fill(std::uint32_t block) const { return backlog.fill(block).value_or(state.fill(block)); }

  image::File file;
  image::Header header;
  image::Layout layout;
  image::State state;
  image::Damage damage;
  image::Backlog backlog{layout};
  std::optional<image::Writer> writer;
};

Image::Image(const std::filesystem::path& path, ImageUse use)
    : use_(use), parts_(std::make_unique<Parts>(path, use == ImageUse::kRead)) {}

Image::~Image() {
  try {
    parts_->file.require_running();
    if (parts_->writer) parts_->writer->close();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): call sync() to learn of it
  }
}

const std::filesystem::path& Image::path() const { return parts_->file.path(); }

const Profile& Image::profile() const { return parts_->header.profile; }

bool Image::raw() const { return parts_->header.raw; }

bool Image::read_only() const { return parts_->file.read_only(); }

std::uint32_t Image::version() const { return parts_->header.version; }

const image::Damage& Image::damage() const { return parts_->damage; }

const image::Damage& Image::load(std::span<std::byte> ram) {
  auto& [file, header, layout, state, damage, backlog, writer] = *parts_;
  const auto buffer = ram.subspan(layout.buffer, std::size_t{layout.buffer_pages} * kPageBytes);
  if (header.version == 1) {
    load_version_1(file, state, buffer);
  } else {
    damage = image::load(file, state, buffer);
    damage.records += std::ranges::count(header.damaged, true);
  }
  for (const std::uint64_t offset : used_table_pages()) {
    std::ranges::copy(state.table_page(offset / kPageBytes), &ram[offset]);
  }
  file.expect_random_reads();
  return damage;
}

std::vector<std::uint64_t> Image::used_table_pages() const {
  const image::State& state = parts_->state;
  std::vector<std::uint64_t> offsets;
  for (std::uint32_t page = 0; page < state.layout.buffer / kPageBytes; ++page) {
    if (state.places[state.layout.table_place(0, page)].frame != image::Place::kZeros ||
        state.changed_table_pages[page]) {
      offsets.push_back(std::uint64_t{page} * kPageBytes);
    }
  }
  return offsets;
}

void Image::replace_tables(Bytes ram) {
  OMNIFLASH_ASSERT(!parts_->writer);
  image::State& state = parts_->state;
  for (std::uint64_t offset = 0; offset < state.layout.buffer; offset += kPageBytes) {
    const Bytes page = ram.subspan(offset, kPageBytes);
    if (!std::ranges::equal(page, state.table_page(offset / kPageBytes))) state.store(offset, page);
  }
  state.tidy = false;
}

void Image::begin_changes() {
  const std::lock_guard lock(mutex_);
  parts_->file.require_running();
  if (parts_->writer) return;
  if (read_only()) throw Error(path().string() + ": the image is open read-only");
  parts_->writer.emplace(parts_->file, parts_->state, parts_->header);
  parts_->backlog.hand_over(*parts_->writer);
}

bool Image::take_room(std::uint64_t bytes) {
  if (read_only()) return true;  // the drive has its own answer
  const std::uint64_t growth = bytes * kGrowthPerByte;
  const std::lock_guard lock(mutex_);
  if (room_bytes_ < growth) {
    const std::uint64_t kept = kKeptFreeBytes + (parts_->writer ? parts_->writer->owed_bytes() : 0);
    const std::uint64_t free = parts_->file.free_bytes();
    room_bytes_ = std::min(free - std::min(free, kept), std::max(growth, kMostRoomBytes));
  }
  if (room_bytes_ < growth) return false;
  room_bytes_ -= growth;
  return true;
}

void Image::store(std::uint64_t offset, Bytes bytes) {
  const std::lock_guard lock(mutex_);
  if (!parts_->writer) return parts_->backlog.store(offset, bytes);
  parts_->writer->store_ram(offset, bytes);
}

std::uint32_t Image::saved_crc(std::uint32_t buffer_page) const {
  const std::lock_guard lock(mutex_);
  const auto homeless = parts_->state.homeless_pages.find(buffer_page);
  if (homeless != parts_->state.homeless_pages.end()) return image::checksum(homeless->second);
  const image::Place& place = parts_->state.places[parts_->layout.buffer_place(buffer_page)];
  return place.frame == image::Place::kZeros ? image::checksum(image::Page{}) : place.crc;
}

void Image::read(std::uint64_t page, std::byte* data, Spare& spare) const {
  const std::lock_guard lock(mutex_);
  const image::Layout& layout = parts_->layout;
  if (page % layout.pages_per_block >= parts_->fill(page / layout.pages_per_block).pages) {
    spare = {};
    if (data != nullptr) std::memset(data, 0, kPageBytes);
    return;
  }
  if (parts_->backlog.read(page, data, spare)) return;
  if (parts_->file.is_staged(layout.page_at(page))) parts_->file.flush();
  if (data != nullptr) parts_->file.read(layout.page_at(page), {data, kPageBytes});
  parts_->file.read(layout.spare_at(page), image::writable_bytes_of(spare));
}

void Image::program(std::uint64_t page, const std::byte* data, std::uint32_t crc,
                    const Spare& spare) {
  const std::lock_guard lock(mutex_);
  const std::uint32_t pages_per_block = parts_->layout.pages_per_block;
  if (page % pages_per_block < parts_->fill(page / pages_per_block).pages) return;
  if (!parts_->writer) return parts_->backlog.program(page, {data, kPageBytes}, spare);
  parts_->writer->program(page, {data, kPageBytes}, crc, spare);
}

void Image::erase(std::uint32_t block) {
  const std::lock_guard lock(mutex_);
  parts_->writer ? parts_->writer->erase(block) : parts_->backlog.erase(block);
}

Fill Image::fill(std::uint32_t block) const {
  const std::lock_guard lock(mutex_);
  return parts_->fill(block);
}

void Image::set_fill(std::uint32_t block, Fill fill) {
  const std::lock_guard lock(mutex_);
  if (!parts_->writer)
    return parts_->state.store(parts_->state.offset_of_fill(block), image::bytes_of(fill));
  parts_->writer->store_table(parts_->state.offset_of_fill(block), image::bytes_of(fill));
}

void Image::give_back(std::span<const Run> runs) {
  const std::lock_guard lock(mutex_);
  OMNIFLASH_ASSERT(parts_->writer.has_value());
  parts_->writer->settle();
  const image::Layout& layout = parts_->layout;
  for (std::size_t next = 0; next < runs.size();) {
    const std::uint64_t first = runs[next].first;
    std::uint64_t end = first;
    for (; next < runs.size() && runs[next].first == end; ++next) end += runs[next].pages;
    parts_->file.discard(layout.page_at(first), (end - first) * kPageBytes);
    if ((end - first) * sizeof(Spare) < 2 * kPageBytes) continue;
    parts_->file.discard(layout.spare_at(first), (end - first) * sizeof(Spare));
  }
}

void Image::acknowledge() {
  const std::lock_guard lock(mutex_);
  if (parts_->writer) parts_->writer->append();
}

// The drive goes on while the disk works. With no writer, a killed process's last writes may still
// be only in the host's cache.
void Image::sync() {
  parts_->file.require_running();
  const std::lock_guard one_at_a_time(syncing_);
  std::unique_lock lock(mutex_);
  std::optional<image::Writer::Sync> sync;
  if (parts_->writer) sync = parts_->writer->begin_sync();
  if (parts_->writer && !sync) return;
  lock.unlock();
  parts_->file.sync();
  lock.lock();
  if (sync) parts_->writer->end_sync(*sync);
}

void Image::stop(const std::string& reason) { parts_->file.stop(reason); }

}  // namespace omniflash::sim
