// Helpers for moving a request's bytes between the caller, the caches and the store.
#pragma once

#include <vector>

#include "host/files/store.hpp"
#include "host/runtime/cache/caches.hpp"
#include "host/runtime/cache/file.hpp"

namespace omniflash::cache {

// Pages in either cache that move to or from the store together.
class Transfer {
 public:
  explicit Transfer(Caches& caches) : caches_(caches) {}

  void add(std::uint64_t page, Frame frame) {
    if (frame.tier == Tier::kHost) append_run(host_, {page, 1, caches_.host_address(frame)});
    if (frame.tier == Tier::kDevice) append_run(card_, {page, 1, caches_.card_address(frame)});
  }

  void read(Store& store, FileId file) const {
    if (!host_.empty()) store.read(file, host_);
    if (!card_.empty()) store.read(file, card_);
  }

  void write(Store& store, FileId file, std::uint64_t file_size) const {
    if (!host_.empty()) store.write(file, host_, file_size);
    if (card_.empty()) return;
    Claim claim(caches_.card_reads());
    if (store.relays_card_runs()) caches_.claim_card(claim, {0, kEndOfPages});
    store.write(file, card_, file_size);
  }

 private:
  Caches& caches_;
  std::vector<HostRun> host_;
  std::vector<CardRun> card_;
};

// The bytes from `offset`, which lie within the page that has this frame.
inline Piece piece_in(const Caches& caches, Frame frame, std::uint64_t offset,
                      std::uint64_t bytes) {
  const std::uint64_t within = offset % kPageBytes;
  return {offset, bytes, frame.tier,
          frame.tier == Tier::kHost ? caches.host_address(frame) + within : nullptr,
          frame.tier == Tier::kDevice ? caches.card_address(frame) + within : 0};
}

// Adds the bytes that come next in the file, to the last piece if they continue it.
inline void append_piece(std::vector<Piece>& pieces, const Piece& piece) {
  Piece* last = pieces.empty() ? nullptr : &pieces.back();
  if (last != nullptr && last->tier == piece.tier &&
      (piece.tier != Tier::kHost || last->host + last->bytes == piece.host) &&
      (piece.tier != Tier::kDevice || last->card + last->bytes == piece.card)) {
    last->bytes += piece.bytes;
  } else {
    pieces.push_back(piece);
  }
}

// The most pages that a request copies while it holds the index's mutex, with no claim.
constexpr std::uint64_t kQuickPages = 4;

// Near-cache I/O: a page enters the host cache only if most of it has to cross the link anyway.
inline Tier nearest_tier(std::uint64_t offset, std::uint64_t bytes, bool sequential) {
  const std::uint64_t spanned = pages_of(offset, bytes).count() * kPageBytes;
  return sequential || 4 * bytes >= 3 * spanned ? Tier::kHost : Tier::kDevice;
}

// Calls step(offset, bytes, done) for each part of a request that lies within `pages` pages.
template <typename Step>
void in_steps(std::uint64_t offset, std::uint64_t bytes, std::uint64_t pages, const Step& step) {
  for (std::uint64_t done = 0; done < bytes;) {
    const std::uint64_t room = pages * kPageBytes - (offset + done) % kPageBytes;
    const std::uint64_t part = bytes - done < room ? bytes - done : room;
    step(offset + done, part, done);
    done += part;
  }
}

}  // namespace omniflash::cache
