#include "hls/ftl/recovery.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/map.hpp"

namespace omniflash {
namespace ftl {
namespace {

// Only pages whose program is known to have ended count, so a torn page is never read.
bool seek_written_page(const Ftl& ftl, PlaneId plane, std::uint32_t& page) {
  const std::uint32_t pages = ftl.config.pages_per_block;
  while (page < ftl.pages_per_plane) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxBlocks
    if (page % pages < block_at(ftl, plane, BlockId(page / pages)).written) return true;
    page = (page / pages + 1) * pages;
  }
  return false;
}

// The scan senses on every plane at once, and uses the spare record with the plane's number.
void sense_next(Ftl& ftl, FtlPorts& ports, PlaneId plane) {
  std::uint32_t& page = ftl.scans[raw(plane)].next_page;
  if (!seek_written_page(ftl, plane, page)) {
    --ftl.scanning_planes;
    return;
  }
  ports.flash.ops.write(
      {FlashOpKind::kSense, 0, false, static_cast<std::uint16_t>(raw(plane)), page});
}

void unload_next(Ftl& ftl, FtlPorts& ports, std::uint32_t number) {
  Channel& channel = ftl.channels[number];
  if (channel.transferring || channel.sensed == 0) return;
  const std::uint32_t plane = lowest(channel.sensed) * ftl.config.channels + number;
  channel.sensed &= channel.sensed - 1;
  channel.transferring = true;
  ports.flash.ops.write({FlashOpKind::kUnloadSpare, 0, false, static_cast<std::uint16_t>(plane), 0,
                         0, 0, ftl.at.spares + plane * sizeof(Spare)});
}

// A spare that names a page which cannot be on this plane is damaged, and is passed over.
MemberId member_named(const Ftl& ftl, PlaneId plane, const Spare& spare) {
  const Striping& striping = ftl.striping;
  const bool is_data = spare.kind == PageKind::kData;
  if (!is_data && (spare.kind != PageKind::kParity || !striping.has_parity)) return kNoMember;
  const auto stripe = StripeId(is_data ? spare.logical / striping.data : spare.logical);
  const std::uint32_t position = is_data ? spare.logical % striping.data : striping.data;
  if (raw(stripe) >= striping.stripes || !is_live(ftl, stripe)) return kNoMember;
  const bool fits = striping.plane_of(striping.place(stripe), position) == plane;
  return fits ? striping.member(stripe, position) : kNoMember;
}

const ScannedPage& scanned(const Ftl& ftl, PlaneId plane, PhysicalPage page) {
  return ftl.tables.scanned[drive_page(ftl, plane, page)];
}

// Copyback leaves two copies with one sequence. Taking the one in the older block undoes a
// collection that was cut short, and so empties the reserve block that it had opened.
void keep_if_newest(Ftl& ftl, PlaneId plane, PhysicalPage page) {
  const ScannedPage& copy = scanned(ftl, plane, page);
  const PhysicalPage rival = look_up(ftl, copy.member);
  if (rival != kUnmapped) {
    const std::uint64_t rival_sequence = scanned(ftl, plane, rival).sequence;
    const bool older_block = block_at(ftl, plane, block_of(ftl, page)).opened <
                             block_at(ftl, plane, block_of(ftl, rival)).opened;
    if (copy.sequence < rival_sequence || (copy.sequence == rival_sequence && !older_block)) return;
    invalidate(ftl, plane, rival);
  }
  make_valid(ftl, plane, page, copy.member);
  set_map(ftl, copy.member, page);
}

void spare_unloaded(Ftl& ftl, PlaneId plane) {
  const auto page = PhysicalPage(ftl.scans[raw(plane)].next_page++);
  const Spare& spare = ftl.tables.spares[raw(plane)];
  const MemberId member = member_named(ftl, plane, spare);
  ftl.tables.scanned[drive_page(ftl, plane, page)] = {spare.sequence, spare.members, member};
  if (member != kNoMember && spare.kind == PageKind::kParity) keep_if_newest(ftl, plane, page);
}

// Data that is newer than its stripe's parity is from a flush that never ended. The buffer still
// has it, and leaving it out closes the write hole.
bool is_covered_by_parity(const Ftl& ftl, const ScannedPage& copy) {
  const Striping& striping = ftl.striping;
  if (!striping.has_parity) return true;
  const auto stripe = StripeId(raw(copy.member) / striping.width);
  const std::uint32_t position = raw(copy.member) % striping.width;
  const PhysicalPage page = look_up(ftl, striping.member(stripe, striping.data));
  if (position == striping.data || page == kUnmapped) return false;
  const ScannedPage& parity =
      scanned(ftl, striping.plane_of(striping.place(stripe), striping.data), page);
  return copy.sequence <= parity.sequence && (parity.members & bit(position)) != 0;
}

void map_data_pages(Ftl& ftl, PlaneId plane) {
  for (std::uint32_t page = 0; seek_written_page(ftl, plane, page); ++page) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxBlocks * kMaxPagesPerBlock
    const ScannedPage& copy = scanned(ftl, plane, PhysicalPage(page));
    if (copy.member != kNoMember && is_covered_by_parity(ftl, copy)) {
      keep_if_newest(ftl, plane, PhysicalPage(page));
    }
  }
}

void begin_scan(Ftl& ftl, FtlPorts& ports) {
  ftl.mode = Mode::kScanning;
  ftl.scanning_planes = ftl.striping.planes;
  for (std::uint32_t plane = 0; plane < ftl.striping.planes; ++plane) {
    for (std::uint32_t block = 0; block < ftl.config.blocks_per_plane; ++block) {
      std::uint32_t& valid = block_at(ftl, PlaneId(plane), BlockId(block)).valid;
      if (valid != 0) valid = 0;
    }
    sense_next(ftl, ports, PlaneId(plane));
  }
}

// Writing goes on in a half-full block, unless a program in it was cut short, or it is needed whole
// to restore the reserve.
void sort_blocks(Ftl& ftl, PlaneId id) {
  Plane& plane = ftl.plane(id);
  std::uint32_t reopened = 0;
  for (std::uint32_t number = 0; number < ftl.config.blocks_per_plane; ++number) {
    const Block& block = block_at(ftl, id, BlockId(number));
    const bool has_room = block.claimed == block.written && block.written != 0 &&
                          block.written < ftl.config.pages_per_block;
    if (block.opened == 0) {
      append_free_block(ftl, id, BlockId(number));
    } else if (has_room && block.valid != 0 && reopened < 2) {
      plane.open[reopened++] = BlockId(number);
    }
  }
}

void reload_buffer(Ftl& ftl) {
  ftl.free_slots.unused = ftl.occupied_slots = ftl.config.buffer_pages;
  for (std::uint32_t slot = ftl.config.buffer_pages; slot-- > 0;) {
    const BufferSlot& record = ftl.tables.slots[slot];
    const bool holds_page = record.sequence != 0 && raw(record.page) < ftl.config.capacity_pages;
    holds_page ? adopt_slot(ftl, slot) : free_slot(ftl, slot);
  }
}

}  // namespace

void step_recovery(Ftl& ftl, FtlPorts& ports) {
  if (ftl.mode == Mode::kStarting) begin_scan(ftl, ports);
  FlashDone done;
  if (ports.flash.done.read_nb(done)) {
    const auto id = PlaneId(done.plane);
    Channel& channel = ftl.channels[ftl.plane(id).channel];
    if (done.kind == FlashOpKind::kSense) {
      channel.sensed |= ftl.plane(id).channel_bit;
    } else {
      channel.transferring = false;
      spare_unloaded(ftl, id);
      sense_next(ftl, ports, id);
    }
    unload_next(ftl, ports, ftl.plane(id).channel);
  }
  if (ftl.scanning_planes != 0) return;
  for (std::uint32_t plane = 0; plane < ftl.striping.planes; ++plane) {
    map_data_pages(ftl, PlaneId(plane));
  }
  resume_from_tables(ftl);
}

void resume_from_tables(Ftl& ftl) {
  for (std::uint32_t plane = 0; plane < ftl.striping.planes; ++plane) {
    sort_blocks(ftl, PlaneId(plane));
    ftl.planes_to_schedule.mark(plane);
  }
  reload_buffer(ftl);
  ftl.mode = Mode::kServing;
}

}  // namespace ftl
}  // namespace omniflash
