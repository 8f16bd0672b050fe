#include "hls/ftl/checkpoint.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/stamps.hpp"
#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kPlacesPerLine = kLineBytes / sizeof(CheckpointPlace);

// One checkpoint page may follow this many pages of flushes. That is a quarter of a section, which
// leaves enough for the sections that GC fills and the checkpoint pages that it erases.
std::uint32_t price(const Ftl& ftl) {
  const std::uint32_t quarter = fewer(ftl.config.pages_per_block, kSectionPages) / 4;
  return quarter < 4 ? 4 : quarter;
}

std::uint32_t checkpoint_op(const Ftl& ftl, const Plane& plane) {
  return op_of(repair_task(ftl) + 1 + plane.group, lowest(plane.group_bit));
}

void ask_for_places(Ftl& ftl, const Plane& plane) {
  ftl.seek.phase = SeekPhase::kAwaited;
  ask(ftl, place_address(ftl, plane.id, plane.checkpoint.cursor), MemoryFor::kSeek);
}

void begin_seek(Ftl& ftl) {
  Plane& plane = ftl.planes.edit(ftl.checkpoints_due.take());
  if (plane.checkpoint.under_way || is_forced(ftl, plane) || is_read_only(ftl)) return;
  plane.checkpoint.credit = 0;
  if (plane.checkpoint.all_covered) return;
  plane.checkpoint.all_covered = true;  // unless that changes on the way
  ftl.seek.plane = plane.id;
  ftl.seek.sections_left = sections_per_plane(ftl.config);
  ask_for_places(ftl, plane);
}

// Moves the plane's cursor on towards a whole section that has no checkpoint page.
void seek_uncovered(Ftl& ftl, Plane& plane) {
  Checkpointing& checkpoint = plane.checkpoint;
  const CardAddress line = line_of(place_address(ftl, plane.id, checkpoint.cursor));
  for (const Turn turn : upto<kPlacesPerLine>(ftl.seek.sections_left)) {
    const Section section = section_at(ftl, checkpoint.cursor);
    const Block& block = block_at(ftl, plane.id, section.block);
    const bool is_whole =
        raw(section.first) + section.pages <= raw(page_in(ftl, section.block, block.written));
    if (is_whole && find_checkpoint(ftl, plane.id, section, ftl.seek.places) == kUnmapped) {
      checkpoint = {checkpoint.credit, checkpoint.cursor, block.opened, true, false};
      ftl.seek.phase = SeekPhase::kAwaited;
      return confirm(ftl, MemoryFor::kContents);
    }
    --ftl.seek.sections_left;
    if (++checkpoint.cursor == sections_per_plane(ftl.config)) checkpoint.cursor = 0;
    if (line_of(place_address(ftl, plane.id, checkpoint.cursor)) != line) break;
  }
  ftl.seek.phase = SeekPhase::kIdle;
  if (ftl.seek.sections_left != 0) ask_for_places(ftl, plane);
}

// The page is a copy of the table's own entries, and the copy gives its CRC.
void build_checkpoint(Ftl& ftl, const Plane& plane) {
  const Section section = section_at(ftl, plane.checkpoint.cursor);
  copy_page(ftl, content_address(ftl, plane.id, section.first),
            scratch_page(ftl, checkpoint_op(ftl, plane)), JobFor::kCheckpoint, raw(plane.id));
  ftl.seek.phase = SeekPhase::kIdle;
}

}  // namespace

Section section_at(const Ftl& ftl, std::uint32_t number) {
  const Division where = ftl.by_sections.split(number);
  const auto block = BlockId(where.quotient);
  const std::uint32_t offset = where.remainder * kSectionPages;
  return {number, block, page_in(ftl, block, offset),
          fewer(ftl.config.pages_per_block - offset, kSectionPages)};
}

Section section_of(const Ftl& ftl, PhysicalPage page) {
  const Division where = ftl.by_block.split(raw(page));
  return section_at(
      ftl, where.quotient * sections_per_block(ftl.config) + where.remainder / kSectionPages);
}

CardAddress place_address(const Ftl& ftl, PlaneId plane, std::uint32_t section) {
  const CardAddress number = CardAddress{raw(plane)} * sections_per_plane(ftl.config) + section;
  return ftl.at.checkpoints + number * sizeof(CheckpointPlace);
}

PhysicalPage find_checkpoint(const Ftl& ftl, PlaneId plane, const Section& section,
                             const Line& places) {
  const std::uint32_t at = word_in_line(place_address(ftl, plane, section.number));
  const CheckpointPlace place{places.word[at], places.word[at + 1]};
  const std::uint32_t page = place.page_plus_one - 1;
  if (page >= ftl.pages_per_plane) return kUnmapped;
  const Division where = ftl.by_block.split(page);
  const Block& holder = block_at(ftl, plane, BlockId(where.quotient));
  const bool is_there =
      where.remainder < holder.written && stamp_of(holder.opened) == place.holder_stamp;
  return is_there ? PhysicalPage(page) : kUnmapped;
}

void forget_checkpoints(Ftl& ftl, PlaneId plane, BlockId block) {
  if (!ftl.config.upkeep) return;
  const std::uint32_t count = sections_per_block(ftl.config);
  for (const auto i : upto<kMaxPagesPerBlock / kSectionPages>(count)) {
    ftl.memory.write(place_address(ftl, plane, raw(block) * count + i), Words<2>{});
  }
}

void earn_checkpoint(Ftl& ftl, Plane& plane) {
  if (ftl.config.upkeep && ++plane.checkpoint.credit >= price(ftl)) {
    ftl.checkpoints_due.mark(raw(plane.id));
  }
}

void continue_checkpoint(Ftl& ftl) {
  if (ftl.seek.phase == SeekPhase::kIdle) return begin_seek(ftl);
  if (ftl.seek.phase == SeekPhase::kFound) return build_checkpoint(ftl, ftl.plane(ftl.seek.plane));
  seek_uncovered(ftl, ftl.edit_plane(ftl.seek.plane));
}

void checkpoint_built(Ftl& ftl, Plane& plane, const KernelStatus& status) {
  if (status.code != KernelCode::kOk) return checkpoint_programmed(ftl, plane, kUnmapped);
  store_spare(ftl, spare_address(ftl, checkpoint_op(ftl, plane)), PageKind::kMetadata, status.value,
              plane.checkpoint.opened, plane.checkpoint.cursor);
  confirm(ftl, MemoryFor::kCheckpoint, raw(plane.id));
}

void queue_checkpoint(Ftl& ftl, Plane& plane) {
  queue_program(ftl, plane, ftl.groups.edit(plane.group), checkpoint_op(ftl, plane));
}

// The place may land before the page counts as written, and is then passed over.
void checkpoint_programmed(Ftl& ftl, Plane& plane, PhysicalPage page) {
  plane.checkpoint.under_way = false;
  if (page == kUnmapped) return;
  ++ftl.counters.metadata_programs;
  ++traffic(ftl).metadata_programs;
  const Section section = section_at(ftl, plane.checkpoint.cursor);
  // GC may have erased the section meanwhile.
  if (block_at(ftl, plane.id, section.block).opened != plane.checkpoint.opened) return;
  const std::uint32_t stamp = stamp_of(block_at(ftl, plane.id, block_of(ftl, page)).opened);
  ftl.memory.write(place_address(ftl, plane.id, section.number), Words<2>{{raw(page) + 1, stamp}});
}

}  // namespace ftl
}  // namespace omniflash
