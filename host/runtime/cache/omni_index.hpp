// OmniIndex: which cache owns each page of one file. A tree of 2 MiB nodes, each with a dirty
// bitmap and a place in either cache's LRU list. Only nodes with a cached page exist.
//
// Not thread-safe: the file's range lock and its mutex guard it.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>

#include "driver/base/range_lock.hpp"
#include "host/runtime/cache/options.hpp"

namespace omniflash::cache {

// A cache's age is the count of pages that it has admitted. It wraps, so compare differences.
using Tick = std::uint32_t;

constexpr std::size_t side(Tier tier) { return static_cast<std::size_t>(tier); }

// One page of a cache's memory. A page on storage has none.
struct Frame {
  Tier tier = Tier::kStorage;
  std::uint32_t number = 0;
};

class OmniIndex {
 public:
  struct Coldest {
    std::uint64_t node;
    Tick used_at;
  };

  Frame find(std::uint64_t page) const;
  // How many pages from `page` on, within its node and up to `most`, lie side by side in one tier.
  std::uint64_t run_length(std::uint64_t page, std::uint64_t most) const;
  // Like find, and notes the use if `tier` is the owner.
  Frame use(std::uint64_t page, Tier tier, Tick now);
  // Notes a use of each cached page, at its own tier's time.
  struct Uses {
    std::array<std::uint64_t, 2> pages{};  // in each cache
    bool in_demand = false;                // one in the device cache has been hit before
  };
  Uses use(Pages pages, std::array<Tick, 2> now);
  // Gives the page a new owner, and returns its old frame. It stays dirty if it was.
  Frame place(std::uint64_t page, Frame frame, Tick now);
  Frame remove(std::uint64_t page);

  bool is_dirty(std::uint64_t page) const;
  // Takes a cached page.
  void set_dirty(std::uint64_t page, bool dirty);

  // The first node at or after `node`.
  std::optional<std::uint64_t> next_node(std::uint64_t node) const;
  PageMask dirty_pages(std::uint64_t node) const;
  PageMask unused_pages(std::uint64_t node, Tier tier, Tick now, Tick for_at_least) const;
  // The least recently used node with pages in `tier`.
  std::optional<Coldest> coldest(Tier tier) const;
  // Moves a node to the far end of the list, so that the next one is tried.
  void requeue(std::uint64_t node, Tier tier, Tick now);

 private:
  // A node's table comes in leaves, so that scattered pages of a huge file cost little memory.
  static constexpr std::uint64_t kLeafPages = 32;
  struct Entry {
    std::uint32_t number : 30 = 0;
    std::uint32_t tier : 2 = side(Tier::kStorage);
    Tick used_at = 0;

    Frame frame() const { return {static_cast<Tier>(tier), number}; }
  };
  using Leaf = std::array<Entry, kLeafPages>;
  struct Share {
    std::uint32_t pages = 0;
    Tick used_at = 0;
    std::list<std::uint64_t>::iterator position;  // valid while it has pages
  };
  struct Node {
    std::array<Share, 2> shares;
    std::array<std::unique_ptr<Leaf>, kNodePages / kLeafPages> leaves;
    PageMask dirty;
    PageMask hit;  // in its present frame

    Entry* entry(std::uint64_t page) const {
      Leaf* leaf = leaves[page % kNodePages / kLeafPages].get();
      return leaf != nullptr ? &(*leaf)[page % kLeafPages] : nullptr;
    }
  };

  void leave(Node& node, Tier tier);
  void move_back(Share& share, Tier tier, Tick now);

  std::map<std::uint64_t, Node> nodes_;
  std::array<std::list<std::uint64_t>, 2> lru_;  // the coldest first
};

}  // namespace omniflash::cache
