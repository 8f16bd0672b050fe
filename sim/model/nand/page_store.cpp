#include "sim/model/nand/page_store.hpp"

#include <isa-l/crc.h>
#include <algorithm>
#include <atomic>
#include <cstring>

namespace omniflash::sim {

std::uint32_t crc32c_of(const std::byte* data, std::size_t bytes) {
  auto* buffer = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(data));
  return ~crc32_iscsi(buffer, static_cast<int>(bytes), ~0U);
}

PageStore::PageStore(const ftl::Config& config, std::byte* pages, Spare* spares)
    : striping_(config),
      pages_per_block_(config.pages_per_block),
      pages_(pages),
      spares_(spares),
      cells_(std::uint64_t{striping_.planes} * config.blocks_per_plane * config.pages_per_block *
             sizeof(StandIn)),
      media_(config) {}

void PageStore::on_first_change(BeforeBlock hook) {
  before_block_ = std::move(hook);
  changed_blocks_.assign(cells_.bytes().size() / sizeof(StandIn) / pages_per_block_, false);
}

void PageStore::before_change(std::uint64_t page) {
  if (!before_block_ || changed_blocks_[page / pages_per_block_]) return;
  before_block_(page - page % pages_per_block_);
  changed_blocks_[page / pages_per_block_] = true;
}

bool PageStore::is_erased(std::uint64_t page) {
  before_change(page);
  return spares_[page].kind == PageKind::kErased;
}

void PageStore::read(std::uint64_t page, std::byte* data, Spare& spare) const {
  if (has_preloaded_ && aged_member(page) != 0) {
    return compute_aged(ftl::MemberId{aged_member(page) - 1}, data, spare);
  }
  if (data != nullptr) std::memcpy(data, pages_ + page * kPageBytes, kPageBytes);
  spare = spares_[page];
}

void PageStore::program(std::uint64_t page, const std::byte* data, const Spare& spare) {
  before_change(page);
  std::memcpy(pages_ + page * kPageBytes, data, kPageBytes);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  spares_[page] = spare;
}

void PageStore::erase(std::uint64_t first_page) {
  if (holds_whole_pages()) {
    before_change(first_page);
    std::fill_n(spares_ + first_page, pages_per_block_, Spare{});
  }
  if (has_preloaded_ || !holds_whole_pages())
    std::fill_n(&stand_in(first_page), pages_per_block_, 0);
}

void PageStore::preload(std::uint64_t page, ftl::MemberId member) {
  if (holds_whole_pages()) {
    has_preloaded_ = true;
    aged_member(page) = raw(member) + 1;
    return;
  }
  const ftl::StripeId stripe{raw(member) / striping_.width};
  const std::uint32_t position = raw(member) % striping_.width;
  StandIn value = 0;
  for (const auto folded :
       ftl::each(position == striping_.data ? striping_.data_members() : ftl::bit(position))) {
    value ^= pattern_stand_in(raw(striping_.page_of(stripe, folded)), 0);
  }
  stand_in(page) = value;
}

void PageStore::before_direct_read(std::uint64_t page) {
  if (!has_preloaded_ || aged_member(page) == 0) return;
  read(page, pages_ + page * kPageBytes, spares_[page]);
  aged_member(page) = 0;
}

void PageStore::before_direct_write(std::uint64_t page) {
  before_change(page);
  if (has_preloaded_) aged_member(page) = 0;
}

void PageStore::compute_aged(ftl::MemberId member, std::byte* data, Spare& spare) const {
  const ftl::StripeId stripe{raw(member) / striping_.width};
  const std::uint32_t position = raw(member) % striping_.width;
  std::uint64_t page[kPageBytes / 8] = {};
  auto* bytes = reinterpret_cast<std::byte*>(page);
  if (position != striping_.data) {
    spare = {PageKind::kData, 0, kAgedSequence, raw(striping_.page_of(stripe, position))};
    fill_pattern(bytes, spare.logical, 0);
  } else {
    spare = {PageKind::kParity, 0, kAgedSequence, raw(stripe), striping_.data_members()};
    for (const auto folded : ftl::each(spare.members)) {
      std::uint64_t part[kPageBytes / 8];
      fill_pattern(reinterpret_cast<std::byte*>(part), raw(striping_.page_of(stripe, folded)), 0);
      spare.member_crc[folded] = crc32c_of(reinterpret_cast<std::byte*>(part), kPageBytes);
      for (std::size_t i = 0; i < std::size(page); ++i) page[i] ^= part[i];
    }
  }
  spare.crc = crc32c_of(bytes, kPageBytes);
  if (data != nullptr) std::memcpy(data, page, kPageBytes);
}

}  // namespace omniflash::sim
