#include "sim/model/image/writer.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "sim/model/image/log.hpp"

namespace omniflash::sim::image {
namespace {

constexpr std::size_t kLargeRecordBytes = std::size_t{128} << 10U;
constexpr std::size_t kMostStagedBytes = std::size_t{2} << 20U;
constexpr std::size_t kCopyBytes = std::size_t{1} << 20U;

}  // namespace

Writer::Writer(File& file, State& state, Header& header)
    : file_(file),
      state_(state),
      layout_(state.layout),
      frames_(layout_, state.places),
      salt_(std::random_device()() | 1U),
      link_(first_link(state.checkpoint)),
      record_(sizeof(LogRecord)),
      saved_in_(layout_.places()),
      erased_in_(layout_.blocks) {
  // A process that was killed may have left the state that was found only in the host's cache.
  file_.sync();
  if (header.version == 1) {
    migrate(header);
    return;
  }
  if (header.damaged[0]) file_.write(0, header.bytes);
  if (header.damaged[1]) file_.write(layout_.second_header, header.bytes);
  if (state_.tidy) return;
  // The frames of older states are about to be reused, so no open may go back to one.
  for (const std::uint64_t log : layout_.logs) file_.write(log, state_.found_log);
  state_.found_log = std::vector<std::byte>();
  file_.sync();
  write_roots(state_.log_bytes);
  file_.sync();
  checkpoint();
}

// All that is new lies past the end of version 1, and counts once one sector has changed.
void Writer::migrate(Header& header) {
  file_.resize(layout_.end_of_version_1);  // an earlier attempt may have been cut short
  file_.resize(layout_.end);
  file_.write(layout_.second_header, header.bytes);
  checkpoint();
  file_.write(0, Bytes(header.bytes).first(kSectorBytes));
  file_.sync();
  header.version = kVersion;
}

void Writer::note(const Change& change, Bytes stored) {
  state_.apply(change, stored);
  const Bytes head = bytes_of(change);
  record_.insert(record_.end(), head.begin(), head.end());
  record_.insert(record_.end(), stored.begin(), stored.end());
}

void Writer::store_table(std::uint64_t offset, Bytes bytes) {
  const std::byte* old = state_.tables.at<std::byte>(offset);
  std::size_t first = 0;
  std::size_t end = bytes.size();
  const auto same_word = [&](std::size_t at) { return std::memcmp(old + at, &bytes[at], 4) == 0; };
  while (first < end && same_word(first)) first += 4;
  if (first == end) return;
  while (same_word(end - 4)) end -= 4;
  note({Change::Kind::kStore, static_cast<std::uint32_t>(end - first), offset + first},
       bytes.subspan(first, end - first));
  append_if_large();
}

Place Writer::save(std::uint32_t place, Bytes page) {
  const std::uint32_t old = state_.places[place].frame;
  const bool unsynced = std::exchange(saved_in_[place], period_) == period_;
  if (old != Place::kZeros && old != Place::kUnknown) {
    (unsynced ? free_after_record_ : free_after_sync_).push_back(old);
  }
  if (all_zeros(page)) return {};
  if (file_.staged_bytes() > kMostStagedBytes) file_.flush();
  const Place saved{frames_.take(), checksum(page)};
  file_.stage(layout_.frame_at(saved.frame), page);
  return saved;
}

void Writer::move(std::uint32_t place, Bytes page) {
  const Place saved = save(place, page);
  note({Change::Kind::kMove, saved.crc, std::uint64_t{saved.frame} << 32U | place});
}

void Writer::store_ram(std::uint64_t offset, Bytes bytes) {
  if (offset < layout_.buffer) return store_table(offset, bytes);
  OMNIFLASH_ASSERT(bytes.size() == kPageBytes);
  const std::uint32_t place = layout_.buffer_place((offset - layout_.buffer) / kPageBytes);
  if (state_.places[place].frame == Place::kZeros && all_zeros(bytes)) return;
  move(place, bytes);
  append_if_large();
}

void Writer::program(std::uint64_t page, Bytes data, std::uint32_t data_crc, const Spare& spare) {
  const std::uint64_t block = page / layout_.pages_per_block;
  OMNIFLASH_ASSERT(page % layout_.pages_per_block >= state_.fill(block).pages);
  if (erased_in_[block] > settled_period_) settle();
  file_.stage(layout_.page_at(page), data);
  file_.stage(layout_.spare_at(page), bytes_of(spare));
  note({Change::Kind::kProgram, checksum_of_flash(data_crc, spare), page});
  if (state_.fill(block).pages == layout_.pages_per_block) full_blocks_.push_back(block);
  append_if_large();
}

void Writer::erase(std::uint32_t block) {
  if (state_.fill(block).pages == 0) return;
  erased_in_[block] = period_;
  note({Change::Kind::kErase, 0, block});
}

void Writer::append_if_large() {
  if (record_.size() >= kLargeRecordBytes || file_.staged_bytes() >= kMostStagedBytes) append();
}

void Writer::append_record(bool is_sync) {
  if (record_.size() == sizeof(LogRecord) && !is_sync) return;
  if (state_.log_bytes + record_.size() > layout_.log_bytes) return checkpoint();
  LogRecord head{0, static_cast<std::uint32_t>(record_.size() - sizeof head), salt_, is_sync};
  std::memcpy(record_.data(), &head, sizeof head);
  link_ = checksum_of_record(record_, link_);
  std::memcpy(record_.data(), &link_, sizeof link_);
  file_.flush();
  file_.write(layout_.logs[0] + state_.log_bytes, record_);
  state_.log_bytes += record_.size();
  record_.resize(sizeof head);
  frames_.give_back(free_after_record_);
  // So that the disk works while the drive does, and the next sync has little left to wait for.
  const std::uint64_t block_bytes = std::uint64_t{layout_.pages_per_block} * kPageBytes;
  for (const std::uint64_t block : full_blocks_) {
    file_.write_back(layout_.pages + block * block_bytes, block_bytes);
  }
  full_blocks_.clear();
}

std::uint64_t Writer::owed_bytes() const {
  const std::uint64_t pages = 2 * std::ranges::count(state_.changed_table_pages, true) +
                              std::ranges::count(state_.stale_groups, true);
  return pages * kPageBytes + state_.log_bytes - copied_bytes_;
}

void Writer::refresh_parity() {
  file_.flush();
  std::vector<Page> members;
  for (std::uint32_t group = 0; group < layout_.groups; ++group) {
    if (!state_.stale_groups[group]) continue;
    members.resize(std::min(kGroupPages, layout_.buffer_pages - group * kGroupPages));
    read_frames(
        file_, layout_,
        std::span(state_.places).subspan(layout_.buffer_place(group * kGroupPages), members.size()),
        std::as_writable_bytes(std::span(members)));
    Page parity{};
    for (const Page& member : members) xor_into(parity, member.data());
    move(layout_.parity_place(group), parity);
  }
}

void Writer::copy_log() {
  std::vector<std::byte> piece;
  for (; copied_bytes_ < state_.log_bytes; copied_bytes_ += piece.size()) {
    piece.resize(std::min(kCopyBytes, state_.log_bytes - copied_bytes_));
    file_.read(layout_.logs[0] + copied_bytes_, piece);
    file_.write(layout_.logs[1] + copied_bytes_, piece);
  }
}

void Writer::write_roots(std::uint64_t sealed_bytes) {
  const Root root = make_root(state_.checkpoint, sealed_bytes);
  for (const std::uint64_t offset : layout_.roots) file_.write(offset, bytes_of(root));
}

std::optional<Writer::Sync> Writer::begin_sync() {
  file_.require_running();
  const bool changed = record_.size() != sizeof(LogRecord) || copied_bytes_ != state_.log_bytes;
  if (!changed && sealed_period_ == period_ - 1) return std::nullopt;
  refresh_parity();
  append_record(true);
  copy_log();
  return Sync{period_++, sealed_period_, state_.checkpoint, state_.log_bytes,
              std::exchange(free_after_sync_, {})};
}

// The seal needs no sync of its own. Until it is on the disk, an open checks the pages instead.
void Writer::end_sync(Sync& sync) {
  frames_.give_back(sync.replaced);
  settled_period_ = std::max(settled_period_, sync.sealed_period);
  if (sync.period <= sealed_period_) return;
  OMNIFLASH_ASSERT(sync.checkpoint == state_.checkpoint);
  write_roots(sync.log_bytes);
  sealed_period_ = sync.period;
}

void Writer::settle() {
  if (std::optional<Sync> sync = begin_sync()) {
    file_.sync();
    end_sync(*sync);
  }
  if (settled_period_ != sealed_period_) file_.sync();
  settled_period_ = sealed_period_;
}

void Writer::checkpoint() {
  for (const auto& [number, page] : std::exchange(state_.homeless_pages, {})) {
    move(layout_.buffer_place(number), page);
  }
  refresh_parity();
  for (const unsigned copy : {0U, 1U}) {
    for (std::uint32_t page = 0; page < layout_.table_pages; ++page) {
      const std::uint32_t place = layout_.table_place(copy, page);
      if (state_.changed_table_pages[page]) {
        state_.places[place] = save(place, state_.table_page(page));
      }
    }
  }
  file_.flush();
  const std::vector<MapSector> map = make_map(++state_.checkpoint, state_.places);
  for (const unsigned copy : {0U, 1U}) {
    file_.write(layout_.map_at(copy, state_.checkpoint), std::as_bytes(std::span(map)));
  }
  file_.sync();
  write_roots(0);
  file_.sync();

  state_.changed_table_pages.assign(layout_.table_pages, false);
  state_.log_bytes = copied_bytes_ = 0;
  link_ = first_link(state_.checkpoint);
  record_.resize(sizeof(LogRecord));
  frames_.give_back(free_after_record_);
  frames_.give_back(free_after_sync_);
  settled_period_ = sealed_period_ = period_++;
}

void Writer::close() {
  if (state_.log_bytes != 0 || record_.size() != sizeof(LogRecord)) checkpoint();
  file_.discard(kHeaderBytes, layout_.spares - kHeaderBytes);  // the RAM of version 1
  for (const std::uint64_t log : layout_.logs) file_.discard(log, layout_.log_bytes);
  frames_.each_free_run([this](std::uint32_t first, std::uint32_t end) {
    file_.discard(layout_.frame_at(first), std::uint64_t{end - first} * kPageBytes);
  });
}

}  // namespace omniflash::sim::image
