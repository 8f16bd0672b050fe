#include "hls/ftl/checkpoint.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/stamps.hpp"
#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {
namespace {

// One checkpoint page may follow this many pages of flushes. That is a quarter of a section, which
// leaves enough for the sections that GC fills and the checkpoint pages that it erases.
std::uint32_t price(const Ftl& ftl) {
  const std::uint32_t quarter = section_at(ftl, 0).pages / 4;
  return quarter < 4 ? 4 : quarter;
}

CheckpointPlace& place_of(const Ftl& ftl, PlaneId plane, std::uint32_t section) {
  return ftl.tables.checkpoints[raw(plane) * sections_per_plane(ftl.config) + section];
}

std::uint32_t checkpoint_op(const Ftl& ftl, PlaneId plane) {
  return op_of(repair_task(ftl) + 1 + ftl.plane(plane).group, raw(plane) % ftl.striping.width);
}

bool is_written(const Ftl& ftl, PlaneId plane, PhysicalPage page) {
  return raw(page) % ftl.config.pages_per_block < block_at(ftl, plane, block_of(ftl, page)).written;
}

// Moves the plane's cursor on to a whole section that has no checkpoint page.
bool seek_uncovered(Ftl& ftl, PlaneId plane) {
  std::uint32_t& cursor = ftl.plane(plane).checkpoint.cursor;
  const std::uint32_t sections = sections_per_plane(ftl.config);
  for (std::uint32_t tried = 0; tried < sections; ++tried) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxBlocks
    const Section section = section_at(ftl, cursor);
    const auto last = PhysicalPage(raw(section.first) + section.pages - 1);
    if (is_written(ftl, plane, last) && find_checkpoint(ftl, plane, section) == kUnmapped) {
      return true;
    }
    if (++cursor == sections) cursor = 0;
  }
  return false;
}

}  // namespace

Section section_at(const Ftl& ftl, std::uint32_t number) {
  const auto block = BlockId(number / sections_per_block(ftl.config));
  const std::uint32_t offset = number % sections_per_block(ftl.config) * kSectionPages;
  const std::uint32_t rest = ftl.config.pages_per_block - offset;
  return {number, block, page_in(ftl, block, offset), rest < kSectionPages ? rest : kSectionPages};
}

Section section_of(const Ftl& ftl, PhysicalPage page) {
  return section_at(ftl, raw(block_of(ftl, page)) * sections_per_block(ftl.config) +
                             raw(page) % ftl.config.pages_per_block / kSectionPages);
}

PhysicalPage find_checkpoint(const Ftl& ftl, PlaneId plane, const Section& section) {
  const CheckpointPlace place = place_of(ftl, plane, section.number);
  const auto page = PhysicalPage(place.page_plus_one - 1);
  if (raw(page) >= ftl.pages_per_plane || !is_written(ftl, plane, page)) return kUnmapped;
  const bool erased_since =
      stamp_of(block_at(ftl, plane, block_of(ftl, page)).opened) != place.holder_stamp;
  return erased_since ? kUnmapped : page;
}

bool is_checkpoint_of(const Ftl& ftl, const Spare& spare, PlaneId plane, const Section& section) {
  return spare.kind == PageKind::kMetadata && spare.logical == section.number &&
         spare.sequence == block_at(ftl, plane, section.block).opened;
}

void forget_checkpoints(Ftl& ftl, PlaneId plane, BlockId block) {
  if (!ftl.config.upkeep) return;
  const std::uint32_t count = sections_per_block(ftl.config);
  for (std::uint32_t i = 0; i < count; ++i) place_of(ftl, plane, raw(block) * count + i) = {};
}

void earn_checkpoint(Ftl& ftl, PlaneId plane) {
  if (ftl.config.upkeep && ++ftl.plane(plane).checkpoint.credit >= price(ftl)) {
    ftl.checkpoints_due.mark(raw(plane));
  }
}

// The page is a copy of the table's own entries, and the copy gives its CRC.
void start_checkpoint(Ftl& ftl, FtlPorts& ports) {
  const auto id = PlaneId(ftl.checkpoints_due.take());
  Plane& plane = ftl.plane(id);
  if (plane.checkpoint.under_way || is_forced(ftl, plane) || is_read_only(ftl)) return;
  plane.checkpoint.credit = 0;
  if (!seek_uncovered(ftl, id)) return;
  plane.checkpoint.under_way = true;
  const Section section = section_at(ftl, plane.checkpoint.cursor);
  const std::uint32_t op = checkpoint_op(ftl, id);
  spare_of(ftl, op) = {PageKind::kMetadata, 0, block_at(ftl, id, section.block).opened,
                       section.number};
  copy_page(ftl, ports, ftl.at.contents + drive_page(ftl, id, section.first) * sizeof(PageContent),
            scratch_page(ftl, op), JobFor::kCheckpoint, raw(id));
}

void checkpoint_built(Ftl& ftl, PlaneId plane, const KernelStatus& status) {
  if (status.code != KernelCode::kOk) return checkpoint_programmed(ftl, plane, kUnmapped);
  spare_of(ftl, checkpoint_op(ftl, plane)).crc = status.value;
  queue_program(ftl, plane, checkpoint_op(ftl, plane));
}

void checkpoint_programmed(Ftl& ftl, PlaneId id, PhysicalPage page) {
  Plane& plane = ftl.plane(id);
  plane.checkpoint.under_way = false;
  if (page == kUnmapped) return;
  ++ftl.counters.metadata_programs;
  ++lifetime(ftl).metadata_programs;
  const Section section = section_at(ftl, plane.checkpoint.cursor);
  // GC may have erased the section meanwhile.
  if (!is_checkpoint_of(ftl, spare_of(ftl, checkpoint_op(ftl, id)), id, section)) return;
  place_of(ftl, id, section.number) = {raw(page) + 1,
                                       stamp_of(block_at(ftl, id, block_of(ftl, page)).opened)};
}

}  // namespace ftl
}  // namespace omniflash
