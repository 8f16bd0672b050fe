#include "hls/ftl/write.hpp"

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/requests.hpp"
#include "hls/ftl/stamps.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kEmptyStripesPerStep = 16;
constexpr std::uint32_t kTrimmedSlotsPerStep = 3;

void write_piece(Ftl& ftl, std::uint32_t id, Request& request) {
  const Piece piece = first_piece(ftl.striping, request.rest, usable_slots(ftl));
  cut_pages(request.rest, piece.pages);
  for (const auto position : each(piece.members())) {
    const LogicalPage page = ftl.striping.page_of(piece.stripe, position);
    const std::uint32_t slot = prepare_slot(ftl, page, false, id);
    const CardAddress source = piece.data + std::uint64_t{position} * kPageBytes;
    copy_page(ftl, source, slot_page(ftl, slot), JobFor::kSlot, slot);
  }
  request.pending += piece.pages;
  ftl.filling_slots += piece.pages;
  ftl.counters.written_pages += piece.pages;
  traffic(ftl).written_pages += piece.pages;
}

void let_go_of_trimmed_stripe(Ftl& ftl) {
  if (ftl.trim.holds_stripe) close_stripe(ftl, ftl.tasks[trim_task(ftl)]);
  ftl.trim.holds_stripe = false;
}

// A trim that leaves data in the stripe changes its parity, so it goes through the buffer like a
// write of zeros.
void trim_through_buffer(Ftl& ftl, FtlRequest& rest, const Piece& piece, Members holding) {
  for (const Turn turn : upto<kTrimmedSlotsPerStep>(fewer(usable_slots(ftl), count_of(holding)))) {
    const LogicalPage page = ftl.striping.page_of(piece.stripe, lowest(holding));
    const std::uint32_t slot = prepare_slot(ftl, page, true);
    make_durable(ftl, slot, ftl.slots.edit(slot), 0);
    holding &= holding - 1;
  }
  cut_pages(rest, holding == 0 ? piece.pages : lowest(holding) - piece.first);
  if (holding == 0) let_go_of_trimmed_stripe(ftl);
}

// The stripe is open.
void trim_live_stripe(Ftl& ftl, FtlRequest& rest, const Piece& piece) {
  const Task& task = ftl.tasks[trim_task(ftl)];
  const Members on_flash = ftl.open_stripes[task.open].mapped() & ftl.striping.data_members();
  const Buffered buffered = find_buffered(ftl, piece.stripe);
  if (buffered.entry != kNone || (on_flash & ~piece.members()) != 0) {
    return trim_through_buffer(ftl, rest, piece, (on_flash | buffered.members()) & piece.members());
  }
  ftl.trim.awaits_live_line =
      on_flash != 0 && !switch_copies(ftl, trim_task(ftl), task, ~Members{0}, 0);
  if (ftl.trim.awaits_live_line) return;
  cut_pages(rest, piece.pages);
  let_go_of_trimmed_stripe(ftl);
}

// Passes over stripes that hold nothing, up to one that does.
void trim_some(Ftl& ftl, FtlRequest& rest) {
  Trim& trim = ftl.trim;
  if (trim.holds_stripe) return trim_live_stripe(ftl, rest, first_piece(ftl.striping, rest));
  for (const auto turn : upto<kEmptyStripesPerStep>()) {
    const Piece piece = first_piece(ftl.striping, rest);
    trim.awaits_live_line = !has_live_bit(ftl, ftl.live, piece.stripe, MemoryFor::kLiveLine);
    if (trim.awaits_live_line) return;
    if (is_live(ftl.live, piece.stripe)) {
      trim.holds_stripe = trim.parked = true;
      Task& task = begin_task(ftl, trim_task(ftl), ftl.striping.place(piece.stripe));
      return open_stripe(ftl, trim_task(ftl), task);
    }
    const Members holding = find_buffered(ftl, piece.stripe).members() & piece.members();
    if (holding != 0) {
      if (turn == 0) trim_through_buffer(ftl, rest, piece, holding);
      return;
    }
    cut_pages(rest, piece.pages);
    if (rest.pages == 0) return;
  }
}

}  // namespace

bool start_write(Ftl& ftl) {
  const std::uint32_t id = ftl.writes.front();
  Request& request = ftl.requests.edit(id);
  const bool is_trim = request.rest.kind == FtlRequestKind::kTrim;
  // A trim needs no copy, and must not overtake the writes before it.
  ftl.trim.awaits_writes = is_trim && ftl.filling_slots != 0;
  if (is_read_only(ftl)) {
    request.status = Status::kWriteProtected;
    request.rest.pages = 0;
    let_go_of_trimmed_stripe(ftl);
  } else if (!is_trim) {
    write_piece(ftl, id, request);
  } else if (!ftl.trim.awaits_writes) {
    trim_some(ftl, request.rest);
  }
  if (request.rest.pages == 0) {
    ftl.writes.drop();
    settle_request(ftl, id, request);
  }
  return is_trim;
}

void slot_filled(Ftl& ftl, std::uint32_t number, const KernelStatus& status) {
  Slot& slot = ftl.slots.edit(number);
  Request& request = ftl.requests.edit(slot.request);
  --ftl.filling_slots;
  if (status.code == KernelCode::kOk) {
    make_durable(ftl, number, slot, status.value);
  } else {
    request.status = Status::kDataTransferError;
    free_slot(ftl, number);
  }
  settle_request(ftl, slot.request, request);
}

}  // namespace ftl
}  // namespace omniflash
