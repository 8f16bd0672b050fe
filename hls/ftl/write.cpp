#include "hls/ftl/write.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/jobs.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/requests.hpp"
#include "hls/ftl/stamps.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kTrimsPerStep = 16;

std::uint32_t free_slot_count(const Ftl& ftl) {
  return ftl.config.buffer_pages - ftl.occupied_slots;
}

void write_piece(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  Request& request = ftl.requests[id];
  const Piece piece = take_piece(ftl.striping, request.rest, free_slot_count(ftl));
  for (const auto position : each(piece.members)) {
    const std::uint32_t slot = prepare_slot(ftl, piece.stripe, position, false);
    ftl.tables.slots[slot].link = id;
    const CardAddress source = piece.data + std::uint64_t{position} * kPageBytes;
    copy_page(ftl, ports, source, slot_page(ftl, slot), JobFor::kSlot, slot);
    ++request.pending;
    ++ftl.filling_slots;
    ++ftl.counters.written_pages;
    ++lifetime(ftl).written_pages;
  }
}

void drop_stripe(Ftl& ftl, StripeId stripe) {
  stamp_stripe(ftl, stripe, ~Members{0}, 0, 0);
  const StripePlace place = ftl.striping.place(stripe);
  for (std::uint32_t position = 0; position < ftl.striping.width; ++position) {
    discard(ftl, place, position);
  }
  ++version_of(ftl, stripe);
}

// A trim that leaves data in the stripe changes its parity, so it goes through the buffer like a
// write of zeros.
void trim_piece(Ftl& ftl, FtlRequest& rest) {
  const Piece piece = take_piece(ftl.striping, rest, free_slot_count(ftl));
  const std::uint32_t entry = find_buffered(ftl, piece.stripe);
  Members holding = 0;
  if (is_live(ftl, piece.stripe)) {
    holding = mapped_members(ftl, piece.stripe) & ftl.striping.data_members();
  }
  if (entry != kNone) {
    holding |= ftl.tables.stripes[entry].dirty | ftl.tables.stripes[entry].flushing;
  } else if (holding != 0 && (holding & ~piece.members) == 0) {
    return drop_stripe(ftl, piece.stripe);
  }
  for (const auto position : each(holding & piece.members)) {
    make_durable(ftl, prepare_slot(ftl, piece.stripe, position, true));
  }
}

}  // namespace

bool can_start_write(Ftl& ftl) {
  ftl.writers_stalled = !ftl.writes.empty() && free_slot_count(ftl) == 0 && !is_read_only(ftl);
  if (ftl.writes.empty() || ftl.writers_stalled || !lane_has_room(ftl)) return false;
  // A trim needs no copy, and must not overtake the writes before it.
  const bool is_trim = ftl.requests[ftl.writes.front()].rest.kind == FtlRequestKind::kTrim;
  return !is_trim || ftl.filling_slots == 0;
}

void start_write(Ftl& ftl, FtlPorts& ports) {
  const std::uint32_t id = ftl.writes.front();
  FtlRequest& rest = ftl.requests[id].rest;
  if (is_read_only(ftl)) {
    ftl.requests[id].status = Status::kWriteProtected;
    rest.pages = 0;
  } else if (rest.kind == FtlRequestKind::kWrite) {
    write_piece(ftl, ports, id);
  } else {
    for (std::uint32_t i = 0; i < kTrimsPerStep; ++i) {
      if (rest.pages != 0 && free_slot_count(ftl) != 0) trim_piece(ftl, rest);
    }
  }
  if (rest.pages == 0) settle_request(ftl, ports, ftl.writes.pop());
}

void slot_filled(Ftl& ftl, FtlPorts& ports, std::uint32_t slot, const KernelStatus& status) {
  BufferSlot& record = ftl.tables.slots[slot];
  const std::uint32_t request = record.link;
  --ftl.filling_slots;
  if (status.code == KernelCode::kOk) {
    record.crc = status.value;
    make_durable(ftl, slot);
  } else {
    ftl.requests[request].status = Status::kDataTransferError;
    free_slot(ftl, slot);
  }
  settle_request(ftl, ports, request);
}

}  // namespace ftl
}  // namespace omniflash
