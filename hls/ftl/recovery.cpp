#include "hls/ftl/recovery.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/buffer.hpp"
#include "hls/ftl/checkpoint.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/stamps.hpp"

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

// The scan senses on every plane at once, each with the scratch page and spare of its number.
CardAddress scan_page(const Ftl& ftl, PlaneId plane) {
  return ftl.at.scratch + std::uint64_t{raw(plane)} * kPageBytes;
}

void sense_next(Ftl& ftl, FtlPorts& ports, PlaneId plane, bool may_use_checkpoint) {
  Scan& scan = ftl.scans[raw(plane)];
  if (!seek_written_page(ftl, plane, scan.next_page)) {
    --ftl.scanning_planes;
    return;
  }
  const Section section = section_of(ftl, PhysicalPage(scan.next_page));
  const PhysicalPage checkpoint = may_use_checkpoint && raw(section.first) == scan.next_page
                                      ? find_checkpoint(ftl, plane, section)
                                      : kUnmapped;
  scan.reads_checkpoint = checkpoint != kUnmapped;
  ports.flash.ops.write({FlashOpKind::kSense, 0, false, static_cast<std::uint16_t>(raw(plane)),
                         scan.reads_checkpoint ? raw(checkpoint) : scan.next_page});
}

void unload_next(Ftl& ftl, FtlPorts& ports, std::uint32_t number) {
  Channel& channel = ftl.channels[number];
  if (channel.transferring || channel.sensed == 0) return;
  const std::uint32_t plane = lowest(channel.sensed) * ftl.config.channels + number;
  channel.sensed &= channel.sensed - 1;
  channel.transferring = true;
  const FlashOpKind kind =
      ftl.scans[plane].reads_checkpoint ? FlashOpKind::kUnload : FlashOpKind::kUnloadSpare;
  ports.flash.ops.write({kind, 0, false, static_cast<std::uint16_t>(plane), 0, 0,
                         scan_page(ftl, PlaneId(plane)), ftl.at.spares + plane * sizeof(Spare)});
}

PageContent content_named(const Ftl& ftl, const Spare& spare) {
  const Striping& striping = ftl.striping;
  const bool is_data = spare.kind == PageKind::kData;
  if (!is_data && (spare.kind != PageKind::kParity || !striping.has_parity)) return kNoContent;
  const auto stripe = StripeId(is_data ? spare.logical / striping.data : spare.logical);
  if (raw(stripe) >= striping.stripes) return kNoContent;
  const std::uint32_t position = is_data ? spare.logical % striping.data : striping.data;
  return {spare.sequence, striping.member(stripe, position), 0};
}

// The stamp leaves out older copies, trimmed ones, and those of a flush that never ended.
bool counts(const Ftl& ftl, PlaneId plane, const PageContent& content) {
  const Striping& striping = ftl.striping;
  const auto stripe = StripeId(raw(content.member) / striping.width);
  return content.member != kNoMember && raw(stripe) < striping.stripes &&
         ftl.tables.stamps[raw(content.member)] == stamp_of(content.sequence) &&
         striping.plane_of(striping.place(stripe), raw(content.member) % striping.width) == plane;
}

// Copyback leaves two copies with one sequence. Taking the one in the older block undoes a
// collection that was cut short, and so empties the reserve block that it had opened.
bool is_better(const Ftl& ftl, PlaneId plane, PhysicalPage page, PhysicalPage rival) {
  const std::uint64_t sequence = content_of(ftl, plane, page).sequence;
  const std::uint64_t rival_sequence = content_of(ftl, plane, rival).sequence;
  if (sequence != rival_sequence) return sequence > rival_sequence;  // stamps repeat, after 2^32
  return block_at(ftl, plane, block_of(ftl, page)).opened <
         block_at(ftl, plane, block_of(ftl, rival)).opened;
}

void take_next_page(Ftl& ftl, PlaneId plane, const PageContent& content) {
  const auto page = PhysicalPage(ftl.scans[raw(plane)].next_page++);
  content_of(ftl, plane, page) = content;
  if (!counts(ftl, plane, content)) return;
  const PhysicalPage rival = look_up(ftl, content.member);
  if (rival != kUnmapped) {
    if (!is_better(ftl, plane, page, rival)) return;
    invalidate(ftl, plane, rival);
  }
  make_valid(ftl, plane, page, content.member);
  set_map(ftl, content.member, page);
}

// Returns false if a checkpoint page was read and is damaged. It is then written again in time.
bool take_unloaded(Ftl& ftl, PlaneId plane, bool intact) {
  const Spare& spare = ftl.tables.spares[raw(plane)];
  if (!ftl.scans[raw(plane)].reads_checkpoint) {
    take_next_page(ftl, plane, intact ? content_named(ftl, spare) : kNoContent);
    return true;
  }
  const Section section = section_of(ftl, PhysicalPage(ftl.scans[raw(plane)].next_page));
  if (!intact || !is_checkpoint_of(ftl, spare, plane, section)) {
    forget_checkpoints(ftl, plane, section.block);
    return false;
  }
  const std::uint32_t end =
      raw(page_in(ftl, section.block, block_at(ftl, plane, section.block).written));
  for (std::uint32_t i = 0; i < section.pages && raw(section.first) + i < end; ++i) {
#pragma HLS LOOP_TRIPCOUNT max = kSectionPages
    const CardAddress entry = scan_page(ftl, plane) + i * sizeof(PageContent);
    take_next_page(ftl, plane, load<PageContent>(ftl.tables.card, entry));
  }
  return true;
}

void take_scan_result(Ftl& ftl, FtlPorts& ports, const FlashDone& done) {
  const auto id = PlaneId(done.plane);
  Channel& channel = ftl.channels[ftl.plane(id).channel];
  if (done.kind != FlashOpKind::kSense) {
    channel.transferring = false;
    sense_next(ftl, ports, id, take_unloaded(ftl, id, done.status == FlashStatus::kOk));
  } else if (done.status == FlashStatus::kOk) {
    channel.sensed |= ftl.plane(id).channel_bit;
  } else {
    mark_dead(ftl, id);
    --ftl.scanning_planes;
  }
  unload_next(ftl, ports, ftl.plane(id).channel);
}

void begin_scan(Ftl& ftl, FtlPorts& ports) {
  ftl.mode = Mode::kScanning;
  finish_stamping(ftl);
  ftl.scanning_planes = ftl.striping.planes;
  for (std::uint32_t plane = 0; plane < ftl.striping.planes; ++plane) {
    for (std::uint32_t block = 0; block < ftl.config.blocks_per_plane; ++block) {
      std::uint16_t& valid = block_at(ftl, PlaneId(plane), BlockId(block)).valid;
      if (valid != 0) valid = 0;
    }
    sense_next(ftl, ports, PlaneId(plane), true);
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
    if (ftl.config.upkeep && block.has_copies != 0 && block.scrubbed < block.written) {
      ftl.scrub.blocks_left = block_count(ftl.config);
    }
    if (block.state != BlockState::kGood) {
      if (block.opened != 0) ++plane.failing_blocks;
      count_unusable(ftl, id);
    } else if (block.opened == 0) {
      append_free_block(ftl, id, BlockId(number));
    } else if (has_room && block.valid != 0 && reopened < 2) {
      plane.open[reopened++] = BlockId(number);
    }
  }
  // Each writer gets its own kind of block back, where that can be told.
  if (reopened != 0 && block_at(ftl, id, plane.open[0]).has_copies != 0) {
    const BlockId for_gc = plane.open[0];
    plane.open[raw(Writer::kHost)] = plane.open[1];
    plane.open[raw(Writer::kGc)] = for_gc;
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
  if (ports.flash.done.read_nb(done)) take_scan_result(ftl, ports, done);
  if (ftl.scanning_planes == 0) resume_from_tables(ftl);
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
