// Data on its way to a kernel, and output that stays on the card.
#include <algorithm>
#include <mutex>

#include "host/runtime/cache/cached_file.hpp"
#include "host/runtime/cache/transfer.hpp"

namespace omniflash::cache {
namespace {

// A transfer's fixed cost is about that of copying this much.
constexpr std::uint64_t kWorthATransferBytes = 32 << 10U;

void append_input(std::vector<Segment>& inputs, CardAddress address, std::uint64_t bytes) {
  if (!inputs.empty() && inputs.back().address + inputs.back().bytes == address) {
    inputs.back().bytes += bytes;
  } else {
    inputs.push_back({SegmentKind::kInput, static_cast<std::uint32_t>(bytes), address, 0, 0});
  }
}

// Copies within card memory, all in flight together.
class CardCopies {
 public:
  explicit CardCopies(Device& device) : device_(device) {}

  void start(CardAddress source, CardAddress target, std::uint64_t bytes) {
    const Segment input{SegmentKind::kInput, static_cast<std::uint32_t>(bytes), source, 0, 0};
    pending_.push_back(device_.start({.segments = {&input, 1}, .output = {target, bytes}}));
  }

  void wait() {
    for (Pending& copy : pending_) copy.wait();
  }

 private:
  Device& device_;
  std::vector<Pending> pending_;
};

}  // namespace

void CachedFile::plan_input(std::uint64_t offset, std::uint64_t bytes, CardAddress scratch,
                            std::vector<Segment>& segments) {
  Caches& caches = context_.caches;
  const std::vector<Piece> parts = pieces(offset, bytes);
  const std::uint64_t origin = offset - offset % kPageBytes;
  const auto staged = [&](std::uint64_t at) { return scratch + (at - origin); };
  // Too many scattered frames for one command are first gathered in the scratch memory.
  const std::size_t on_device = std::ranges::count(parts, Tier::kDevice, &Piece::tier);
  const bool in_place = 2 * on_device + 1 <= Pin::kSegmentsPerCall / 2;
  const bool send_in_place =
      caches.host_is_beside_card() &&
      parts.size() <= std::min(1 + bytes / kWorthATransferBytes, Pin::kSegmentsPerCall / 2);
  const std::size_t load_limit = segments.size() + Pin::kSegmentsPerCall / 2;

  std::vector<Segment> inputs;
  CardCopies copies(caches.device());
  for (auto part = parts.begin(); part != parts.end();) {
    CardAddress target = staged(part->offset);
    auto next = part + 1;
    std::uint64_t length = part->bytes;
    if (part->tier == Tier::kHost && send_in_place) {
      target = caches.card_address(part->host);
      caches.device().transport().to_device(target, length);
    } else if (part->tier == Tier::kHost) {
      for (; next != parts.end() && next->tier == Tier::kHost; ++next) length += next->bytes;
      Transport& transport = caches.device().transport();
      gather({part, next}, &transport.memory()[target]);
      transport.to_device(target, length);
    } else if (part->tier == Tier::kStorage) {
      const Pages pages = pages_of(part->offset, length);
      context_.store.plan_read(id_, {pages.first, pages.count(), staged(pages.first * kPageBytes)},
                               load_limit - segments.size(), segments);
    } else if (!in_place) {
      copies.start(part->card, target, length);
    }
    append_input(inputs, part->tier == Tier::kDevice && in_place ? part->card : target, length);
    part = next;
  }
  copies.wait();
  segments.insert(segments.end(), inputs.begin(), inputs.end());
}

void CachedFile::write_from_card(std::uint64_t offset, CardAddress data, std::uint64_t bytes) {
  if (bytes == 0) return;
  context_.caches.device();
  context_.caches.charge_request(0);
  prepare_write(offset, bytes);
  in_steps(offset, bytes, kBatchPages, [&](std::uint64_t at, std::size_t part, std::size_t done) {
    if (!copy_into_device_cache(at, data + done, part)) copy_past_caches(at, data + done, part);
    finish_write(at, at + part);
  });
}

// False if the device cache cannot hold the pages. The copy goes to fresh frames, except for the
// ragged ends, so that a failure leaves whole pages as they were.
bool CachedFile::copy_into_device_cache(std::uint64_t offset, CardAddress data,
                                        std::uint64_t bytes) {
  Caches& caches = context_.caches;
  const Pages pages = pages_of(offset, bytes);
  if (2 * pages.count() > caches.pool(Tier::kDevice).frames()) return false;
  std::vector<std::uint64_t> replaced;
  std::vector<std::uint64_t> ragged;
  for (std::uint64_t page = pages.first; page < pages.end; ++page) {
    if (!keeps_old_bytes(page, offset, offset + bytes)) {
      replaced.push_back(page);
    } else if (pages_in(Tier::kDevice, {page, page + 1}).empty()) {
      ragged.push_back(page);
    }
  }
  if (bring(ragged, Tier::kDevice) < ragged.size()) return false;
  Frames frames(caches, Tier::kDevice);
  frames.take(replaced.size());
  if (frames.size() < replaced.size()) return false;

  std::vector<Piece> targets;
  {
    const std::lock_guard guard(lock_.mutex());
    std::size_t next = 0;
    in_steps(offset, bytes, 1, [&](std::uint64_t at, std::size_t part, std::size_t) {
      const std::uint64_t page = at / kPageBytes;
      const bool fresh = next < replaced.size() && replaced[next] == page;
      append_piece(targets, piece_in(caches, fresh ? frames[next++] : index_.find(page), at, part));
    });
  }
  CardCopies copies(caches.device());
  for (const Piece& target : targets) {
    copies.start(data + (target.offset - offset), target.card, target.bytes);
  }
  copies.wait();
  adopt(replaced, frames);
  return true;
}

void CachedFile::copy_past_caches(std::uint64_t offset, CardAddress data, std::uint64_t bytes) {
  const std::uint64_t end = offset + bytes;
  const Pages pages = pages_of(offset, bytes);
  write_back(pages);
  drop(pages);

  const Staging::Loan loan = context_.staging.borrow(pages.count());
  const CardAddress buffer = loan.buffer().address();
  std::vector<CardRun> edges;
  for (std::uint64_t page = pages.first; page < pages.end; ++page) {
    if (keeps_old_bytes(page, offset, end)) {
      edges.push_back({page, 1, buffer + (page - pages.first) * kPageBytes});
    }
  }
  if (!edges.empty()) context_.store.read(id_, edges);
  CardCopies copies(context_.caches.device());
  copies.start(data, buffer + offset % kPageBytes, bytes);
  copies.wait();
  const CardRun run{pages.first, pages.count(), buffer};
  context_.store.write(id_, std::span(&run, 1), std::max(size(), end));
}

}  // namespace omniflash::cache
