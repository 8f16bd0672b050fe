#include "sim/model/image/guesses.hpp"

#include <unordered_set>

#include "sim/model/image/losses.hpp"
#include "sim/model/log/tables.hpp"

namespace omniflash::sim::image {
namespace {

using ftl::raw;

std::vector<Guess> log_guesses(Card& card, const Losses& losses) {
  using namespace ftl::log;
  const LogTables tables(card);
  std::vector<Guess> guesses;
  for (std::uint32_t page = 0; page < tables.map.size(); ++page) {
    const Location where = tables.look_up(page);
    if (where == kNowhere || where == kLost ||
        !losses.is_lost(entry_address(card.layout().ftl, ftl::LogicalPage(page)), 4)) {
      continue;
    }
    Spare spare;
    if (is_on_flash(where)) card.image()->read(tables.store_page(unit_of(where)), nullptr, spare);
    guesses.push_back({page, is_on_flash(where) ? order_in(spare)
                                                : card.tables().slots[slot_of(where)].sequence});
  }
  return guesses;
}

// A stamp is a sequence modulo 2^32 - 1. A page in the buffer is no guess.
std::vector<Guess> fixed_guesses(const Card& card, const Losses& losses) {
  constexpr std::uint64_t kStamps = ~0U;
  const ftl::Striping striping(card.config());
  const std::uint64_t now = card.tables().header->sequence;
  const std::uint64_t stripe_bytes = std::uint64_t{striping.width} * sizeof(std::uint32_t);
  std::unordered_set<std::uint32_t> buffered;
  for (const ftl::BufferSlot& slot : std::span(card.tables().slots, card.config().buffer_pages)) {
    if (slot.sequence != 0) buffered.insert(raw(slot.page));
  }
  std::vector<Guess> guesses;
  for (std::uint32_t stripe = 0; stripe < striping.stripes; ++stripe) {
    if (!losses.is_lost(card.layout().ftl.stamps + stripe * stripe_bytes, stripe_bytes)) continue;
    for (std::uint32_t position = 0; position < striping.data; ++position) {
      const std::uint64_t stamp = card.tables().stamps[stripe * striping.width + position];
      const std::uint32_t page = raw(striping.page_of(ftl::StripeId(stripe), position));
      if (stamp != 0 && !buffered.contains(page))
        guesses.push_back({page, now - (now + kStamps - (stamp - 1)) % kStamps});
    }
  }
  return guesses;
}

}  // namespace

std::vector<Guess> list_guesses(Card& card) {
  if (card.image()->damage().lost_table_pages.empty()) return {};
  const Losses losses(card, card.image()->damage());
  return card.profile().is_log() ? log_guesses(card, losses) : fixed_guesses(card, losses);
}

}  // namespace omniflash::sim::image
