#include "hls/ftl/scan.hpp"

#include "hls/ftl/blocks.hpp"
#include "hls/ftl/checkpoint.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/stamps.hpp"
#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kEmptyBlocksPerStep = 48;
constexpr std::uint32_t kClaimsPerStep = 4;

// Each plane has the scratch page and the spare of its number.
CardAddress scan_page(const Ftl& ftl, std::uint32_t plane) {
  return ftl.at.scratch + std::uint64_t{plane} * kPageBytes;
}

void sense_for_scan(Ftl& ftl, PlaneId plane, std::uint32_t page) {
  ftl.flash.ops.push({FlashOpKind::kSense, 0, false, on_wire(plane), page});
}

// Only pages whose program is known to have ended count, so a torn page is never read.
void sense_next(Ftl& ftl, PlaneId plane) {
  Scan& scan = ftl.recovery.scans.edit(raw(plane));
  Division where = ftl.by_block.split(scan.next_page);
  for (const Turn turn : upto<kEmptyBlocksPerStep>()) {
    if (where.quotient == ftl.config.blocks_per_plane) {
      --ftl.recovery.scanning_planes;
      return;
    }
    if (where.remainder < block_at(ftl, plane, BlockId(where.quotient)).written) {
      scan.reads_checkpoint = false;
      if (where.remainder % kSectionPages != 0 || scan.distrusts_checkpoint) {
        return sense_for_scan(ftl, plane, scan.next_page);
      }
      const Section section = section_of(ftl, PhysicalPage(scan.next_page));
      return ask(ftl, place_address(ftl, plane, section.number), MemoryFor::kPlace, raw(plane));
    }
    where = {where.quotient + 1, 0};
    scan.next_page = where.quotient * ftl.config.pages_per_block;
  }
  ftl.planes_to_schedule.mark(raw(plane));
}

void unload_next(Ftl& ftl, std::uint32_t number, Channel& channel) {
  if (channel.transferring || channel.sensed == 0) return;
  const PlaneId plane = plane_at(ftl, number, lowest(channel.sensed));
  channel.sensed &= channel.sensed - 1;
  channel.transferring = true;
  const FlashOpKind kind = ftl.recovery.scans[raw(plane)].reads_checkpoint
                               ? FlashOpKind::kUnload
                               : FlashOpKind::kUnloadSpare;
  ftl.flash.ops.push({kind, 0, false, on_wire(plane), 0, 0, scan_page(ftl, raw(plane)),
                      ftl.at.spares + raw(plane) * sizeof(Spare)});
}

PageContent content_named(const Striping& striping, const SpareHeader& spare) {
  const bool is_data = spare.kind == PageKind::kData;
  if (!is_data && (spare.kind != PageKind::kParity || !striping.has_parity)) return kNoContent;
  Division where{spare.logical, striping.data};
  if (is_data) where = striping.by_data.split(spare.logical);
  if (where.quotient >= striping.stripes) return kNoContent;
  return {spare.sequence, striping.member(StripeId(where.quotient), where.remainder), 0};
}

// A page's claim to be a member is a task, which opens that member's stripe. Its PageOp has the
// page, and in `slot` the rival whose sequence it has asked for.
void make_claim(Ftl& ftl, PlaneId plane, PhysicalPage page, const PageContent& content) {
  store_content(ftl, plane, page, content);
  const Division where = ftl.striping.by_width.split(raw(content.member));
  if (content.member == kNoMember || where.quotient >= ftl.striping.stripes) return;
  const StripePlace place = ftl.striping.place(StripeId(where.quotient));
  if (ftl.striping.plane_of(place, where.remainder) != plane) return;
  const std::uint32_t id = ftl.read_tasks.take(ftl.task_links);
  Task& task = begin_task(ftl, id, place);
  task.order = content.sequence;
  task.wanted = bit(where.remainder);
  ftl.page_ops.replace(scratch_index(ftl, op_of(id, where.remainder))) = {kNone, 0, page};
  ++ftl.recovery.claims;
  open_stripe(ftl, id, task);
}

void end_claim(Ftl& ftl, std::uint32_t id, const Task& task, bool upheld) {
  if (upheld) {
    const std::uint32_t position = lowest(task.wanted);
    const PlaneId plane = ftl.striping.plane_of(task.place, position);
    const PhysicalPage page = page_op(ftl, op_of(id, position)).programmed;
    const MemberId member = ftl.striping.member(task.place.stripe, position);
    ftl.memory.write_word(owner_address(ftl, plane, page), raw(member) + 1);
    ++edit_block(ftl, plane, block_of(ftl, page)).valid;
    remap(ftl, id, task, ftl.open_stripes.edit(task.open), task.wanted, task.wanted);
  }
  close_stripe(ftl, task);
  ftl.read_tasks.give_back(ftl.task_links, id);
  --ftl.recovery.claims;
}

// The stamp leaves out older copies, trimmed ones, and those of a flush that never ended.
void weigh_claim(Ftl& ftl, std::uint32_t id) {
  const Task& task = ftl.tasks[id];
  const std::uint32_t position = lowest(task.wanted);
  const bool counts = stamp_at(ftl, task, position) == stamp_of(task.order);
  const PhysicalPage rival = look_up(ftl, task, position);
  if (!counts || rival == kUnmapped) return end_claim(ftl, id, task, counts);
  edit_page_op(ftl, op_of(id, position)).slot = raw(rival);
  const PlaneId plane = ftl.striping.plane_of(task.place, position);
  ask(ftl, content_address(ftl, plane, rival), MemoryFor::kRival, id);
}

// A damaged checkpoint page is forgotten, and is written again in time.
void take_checkpoint_page(Ftl& ftl, PlaneId plane, Scan& scan, const FlashDone& done) {
  Recovery& recovery = ftl.recovery;
  const Section section = section_of(ftl, PhysicalPage(scan.next_page));
  const Block& block = block_at(ftl, plane, section.block);
  scan.distrusts_checkpoint =
      done.status != FlashStatus::kOk || done.spare.kind != PageKind::kMetadata ||
      done.spare.logical != section.number || done.spare.sequence != block.opened;
  if (scan.distrusts_checkpoint) {
    forget_checkpoints(ftl, plane, section.block);
    return ftl.planes_to_schedule.mark(raw(plane));
  }
  recovery.plane = raw(plane);
  recovery.next = recovery.run_first = scan.next_page;
  recovery.run_end = scan.next_page =
      fewer(raw(section.first) + section.pages, raw(page_in(ftl, section.block, block.written)));
  recovery.reader.begin(scan_page(ftl, raw(plane)),
                        (recovery.run_end - recovery.run_first) * sizeof(PageContent));
}

void take_checkpoint_entries(Ftl& ftl) {
  Recovery& recovery = ftl.recovery;
  for (const Turn turn : upto<kClaimsPerStep>(recovery.run_end - recovery.next)) {
    if (ftl.read_tasks.exhausted()) return;
    const std::uint32_t offset = (recovery.next - recovery.run_first) * sizeof(PageContent);
    make_claim(ftl, PlaneId(recovery.plane), PhysicalPage(recovery.next++),
               content_from(recovery.reader.record<4>(offset)));
  }
  if (recovery.next != recovery.run_end) return;
  ftl.planes_to_schedule.mark(recovery.plane);
  recovery.plane = kNone;
}

void take_unloaded(Ftl& ftl, PlaneId plane, const FlashDone& done) {
  Scan& scan = ftl.recovery.scans.edit(raw(plane));
  if (scan.reads_checkpoint) return take_checkpoint_page(ftl, plane, scan, done);
  const bool intact = done.status == FlashStatus::kOk;
  make_claim(ftl, plane, PhysicalPage(scan.next_page++),
             intact ? content_named(ftl.striping, done.spare) : PageContent(kNoContent));
  scan.distrusts_checkpoint = false;
  ftl.planes_to_schedule.mark(raw(plane));
}

void take_scan_result(Ftl& ftl, const FlashDone& done) {
  const Plane& plane = ftl.planes[done.plane];
  Channel& channel = ftl.channels.edit(plane.channel);
  if (done.kind != FlashOpKind::kSense) {
    channel.transferring = false;
    take_unloaded(ftl, plane.id, done);
  } else if (done.status == FlashStatus::kOk) {
    channel.sensed |= plane.channel_bit;
  } else {
    mark_dead(ftl, plane.id);
    --ftl.recovery.scanning_planes;
  }
  unload_next(ftl, plane.channel, channel);
}

}  // namespace

bool continue_scan(Ftl& ftl) {
  Recovery& recovery = ftl.recovery;
  if (recovery.unstarted_planes != 0) ftl.planes_to_schedule.mark(--recovery.unstarted_planes);
  for (const Turn turn : upto<kClaimsPerStep / 2>(ftl.opened.length)) {
    weigh_claim(ftl, ftl.opened.pop(ftl.task_links));
  }
  const bool can_claim = !ftl.read_tasks.exhausted();
  if (recovery.plane != kNone && can_claim && recovery.reader.has_arrived()) {
    take_checkpoint_entries(ftl);
  } else if (recovery.plane == kNone && can_claim && !ftl.flash.done.empty()) {
    take_scan_result(ftl, ftl.flash.done.pop());
  } else if (!ftl.planes_to_schedule.empty()) {
    sense_next(ftl, PlaneId(ftl.planes_to_schedule.take()));
  }
  return recovery.unstarted_planes != 0 || !ftl.opened.empty() || !ftl.planes_to_schedule.empty() ||
         (recovery.plane != kNone && recovery.reader.has_arrived());
}

void take_place(Ftl& ftl, PlaneId plane, const MemoryResponse& response) {
  Scan& scan = ftl.recovery.scans.edit(raw(plane));
  const Section section = section_of(ftl, PhysicalPage(scan.next_page));
  const PhysicalPage checkpoint = find_checkpoint(ftl, plane, section, response.data);
  scan.reads_checkpoint = checkpoint != kUnmapped;
  sense_for_scan(ftl, plane, scan.reads_checkpoint ? raw(checkpoint) : scan.next_page);
}

// Stamps repeat after 2^32 sequences, and then the later copy is the one. Copyback leaves two
// copies with one sequence. Taking the one in the older block undoes a collection that was cut
// short, and so empties the reserve block that it had opened.
void take_rival(Ftl& ftl, std::uint32_t id, const MemoryResponse& response) {
  const Task& task = ftl.tasks[id];
  const std::uint32_t position = lowest(task.wanted);
  const PageOp& claim = page_op(ftl, op_of(id, position));
  const auto rival = PhysicalPage(claim.slot);
  if (look_up(ftl, task, position) != rival) return ftl.opened.push(ftl.task_links, id);
  const PlaneId plane = ftl.striping.plane_of(task.place, position);
  const std::uint64_t sequence =
      content_in(response.data, content_address(ftl, plane, rival)).sequence;
  const bool is_older = block_at(ftl, plane, block_of(ftl, claim.programmed)).opened <
                        block_at(ftl, plane, block_of(ftl, rival)).opened;
  end_claim(ftl, id, task, task.order != sequence ? task.order > sequence : is_older);
}

}  // namespace ftl
}  // namespace omniflash
