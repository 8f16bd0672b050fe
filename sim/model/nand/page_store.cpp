#include "sim/model/nand/page_store.hpp"

#include <isa-l/crc.h>
#include <algorithm>
#include <cstring>
#include <functional>
#include <span>
#include <utility>

#include "sim/model/image/format.hpp"
#include "sim/model/image/keeper.hpp"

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

bool PageStore::is_erased(std::uint64_t page) const {
  if (keeper_ != nullptr) {
    return page % pages_per_block_ >= keeper_->image().fill(page / pages_per_block_).pages;
  }
  return spares_[page].kind == PageKind::kErased;
}

void PageStore::read(std::uint64_t page, std::byte* data, Spare& spare) const {
  if (keeper_ != nullptr) return keeper_->image().read(page, data, spare);
  if (has_preloaded_ && aged_member(page) != 0) {
    if (compute_) return compute_(page, data, spare);
    return compute_aged(ftl::MemberId{aged_member(page) - 1}, data, spare);
  }
  if (data != nullptr) std::memcpy(data, pages_ + page * kPageBytes, kPageBytes);
  spare = spares_[page];
}

void PageStore::program(std::uint64_t page, const std::byte* data, const Spare& spare) {
  if (keeper_ != nullptr) return keeper_->program(page, data, spare);
  std::memcpy(pages_ + page * kPageBytes, data, kPageBytes);
  spares_[page] = spare;
}

void PageStore::erase(std::uint64_t first_page) {
  if (keeper_ != nullptr) return keeper_->image().erase(first_page / pages_per_block_);
  if (holds_whole_pages()) std::fill_n(spares_ + first_page, pages_per_block_, Spare{});
  if (blank_ || (!has_preloaded_ && holds_whole_pages())) return;
  // Zeros are not stored again, since that would give them memory.
  std::ranges::replace_if(std::span(&stand_in(first_page), pages_per_block_), std::identity{}, 0);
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

void PageStore::preload_with(Compute compute) {
  has_preloaded_ = true;
  compute_ = std::move(compute);
}

void PageStore::before_direct_read(std::uint64_t page) {
  const bool aged = has_preloaded_ && aged_member(page) != 0;
  if (aged || keeper_ != nullptr) read(page, pages_ + page * kPageBytes, spares_[page]);
  // Parity is computed from the cells of the other members, so those of the log layout stay.
  if (aged && !compute_) aged_member(page) = 0;
}

void PageStore::before_direct_write(std::uint64_t page) {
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
