#include "host/runtime/cache/omni_index.hpp"

#include <algorithm>
#include <utility>

namespace omniflash::cache {

Frame OmniIndex::find(std::uint64_t page) const {
  const auto node = nodes_.find(page / kNodePages);
  const Entry* entry = node != nodes_.end() ? node->second.entry(page) : nullptr;
  return entry != nullptr ? entry->frame() : Frame{};
}

std::uint64_t OmniIndex::run_length(std::uint64_t page, std::uint64_t most) const {
  most = std::min(most, kNodePages - page % kNodePages);
  const auto node = nodes_.find(page / kNodePages);
  if (node == nodes_.end()) return most;
  const auto frame_at = [&](std::uint64_t at) {
    const Entry* entry = node->second.entry(at);
    return entry != nullptr ? entry->frame() : Frame{};
  };
  const Frame first = frame_at(page);
  for (std::uint64_t length = 1; length < most; ++length) {
    const Frame next = frame_at(page + length);
    if (next.tier != first.tier) return length;
    if (first.tier != Tier::kStorage && next.number != first.number + length) return length;
  }
  return most;
}

Frame OmniIndex::use(std::uint64_t page, Tier tier, Tick now) {
  const auto node = nodes_.find(page / kNodePages);
  Entry* entry = node != nodes_.end() ? node->second.entry(page) : nullptr;
  if (entry == nullptr) return {};
  if (entry->tier == side(tier) && entry->used_at != now) {
    entry->used_at = now;
    move_back(node->second.shares[side(tier)], tier, now);
  }
  return entry->frame();
}

OmniIndex::Uses OmniIndex::use(Pages pages, std::array<Tick, 2> now) {
  Uses uses;
  for (auto found = nodes_.lower_bound(pages.first / kNodePages); found != nodes_.end(); ++found) {
    auto& [number, node] = *found;
    const std::uint64_t end = std::min(pages.end, (number + 1) * kNodePages);
    std::array<bool, 2> renewed{};
    for (std::uint64_t page = std::max(pages.first, number * kNodePages); page < end; ++page) {
      Entry* entry = node.entry(page);
      if (entry == nullptr || entry->tier == side(Tier::kStorage)) continue;
      ++uses.pages[entry->tier];
      renewed[entry->tier] |= std::exchange(entry->used_at, now[entry->tier]) != now[entry->tier];
      if (entry->tier != side(Tier::kDevice)) continue;
      uses.in_demand |= node.hit[page % kNodePages];
      node.hit.set(page % kNodePages);
    }
    for (const Tier tier : {Tier::kHost, Tier::kDevice}) {
      if (renewed[side(tier)]) move_back(node.shares[side(tier)], tier, now[side(tier)]);
    }
    if (end == pages.end) break;
  }
  return uses;
}

Frame OmniIndex::place(std::uint64_t page, Frame frame, Tick now) {
  Node& node = nodes_[page / kNodePages];
  auto& leaf = node.leaves[page % kNodePages / kLeafPages];
  if (!leaf) leaf = std::make_unique<Leaf>();
  Entry& entry = *node.entry(page);
  const Frame old = entry.frame();
  if (old.tier != Tier::kStorage) leave(node, old.tier);

  entry = {frame.number, static_cast<std::uint32_t>(frame.tier), now};
  node.hit.reset(page % kNodePages);
  Share& share = node.shares[side(frame.tier)];
  auto& list = lru_[side(frame.tier)];
  if (share.pages++ == 0) share.position = list.insert(list.end(), page / kNodePages);
  move_back(share, frame.tier, now);
  return old;
}

Frame OmniIndex::remove(std::uint64_t page) {
  const Frame old = find(page);
  if (old.tier == Tier::kStorage) return old;
  Node& node = nodes_.at(page / kNodePages);
  *node.entry(page) = {};
  node.dirty.reset(page % kNodePages);
  leave(node, old.tier);

  auto& leaf = node.leaves[page % kNodePages / kLeafPages];
  const auto vacant = [](const Entry& entry) { return entry.tier == side(Tier::kStorage); };
  if (std::ranges::all_of(*leaf, vacant)) leaf.reset();
  if (node.shares[0].pages + node.shares[1].pages == 0) nodes_.erase(page / kNodePages);
  return old;
}

bool OmniIndex::is_dirty(std::uint64_t page) const {
  const auto node = nodes_.find(page / kNodePages);
  return node != nodes_.end() && node->second.dirty[page % kNodePages];
}

void OmniIndex::set_dirty(std::uint64_t page, bool dirty) {
  nodes_.at(page / kNodePages).dirty[page % kNodePages] = dirty;
}

std::optional<std::uint64_t> OmniIndex::next_node(std::uint64_t node) const {
  const auto next = nodes_.lower_bound(node);
  if (next == nodes_.end()) return std::nullopt;
  return next->first;
}

PageMask OmniIndex::dirty_pages(std::uint64_t node) const {
  const auto found = nodes_.find(node);
  return found != nodes_.end() ? found->second.dirty : PageMask{};
}

PageMask OmniIndex::unused_pages(std::uint64_t node, Tier tier, Tick now, Tick for_at_least) const {
  const Node& found = nodes_.at(node);
  PageMask mask;
  for (std::uint64_t page = 0; page < kNodePages; ++page) {
    const Entry* entry = found.entry(page);
    if (entry != nullptr && entry->tier == side(tier) && now - entry->used_at >= for_at_least) {
      mask.set(page);
    }
  }
  return mask;
}

std::optional<OmniIndex::Coldest> OmniIndex::coldest(Tier tier) const {
  const auto& list = lru_[side(tier)];
  if (list.empty()) return std::nullopt;
  return Coldest{list.front(), nodes_.at(list.front()).shares[side(tier)].used_at};
}

void OmniIndex::requeue(std::uint64_t node, Tier tier, Tick now) {
  move_back(nodes_.at(node).shares[side(tier)], tier, now);
}

void OmniIndex::leave(Node& node, Tier tier) {
  Share& share = node.shares[side(tier)];
  if (--share.pages == 0) lru_[side(tier)].erase(share.position);
}

void OmniIndex::move_back(Share& share, Tier tier, Tick now) {
  auto& list = lru_[side(tier)];
  list.splice(list.end(), list, share.position);
  share.used_at = now;
}

}  // namespace omniflash::cache
