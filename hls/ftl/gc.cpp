#include "hls/ftl/gc.hpp"

#include "hls/ftl/checked_copy.hpp"
#include "hls/ftl/checkpoint.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/laps.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/planes.hpp"
#include "hls/ftl/repair.hpp"
#include "hls/ftl/waits.hpp"
#include "hls/ftl/window.hpp"

namespace omniflash {
namespace ftl {
namespace {

void end_collection(Ftl& ftl, Plane& plane) {
  Group& group = ftl.groups.edit(plane.group);
  group.collecting &= ~plane.group_bit;
  group.promised_behind_gc -= plane.promised_programs;
  plane.gc.phase = GcPhase::kIdle;
  plane.gc.line_valid = 0;
  plane.owed_flush_ops = plane.flush_reads.length + plane.programs.length;
  schedule_group(ftl, plane.group);
  ftl.flush_may_start = true;
}

// Failed programs can use up the room that the victim's pages were to have.
void stop_unless_able(Ftl& ftl, Plane& plane) {
  if (plane.free_blocks == 0 && room_for_copies(ftl, plane) == 0 &&
      block_at(ftl, plane.id, plane.gc.victim).valid != 0) {
    turn_read_only(ftl, ReadOnly::kOutOfSpares);
  }
  if (is_read_only(ftl)) end_collection(ftl, plane);
}

// Refreshing worn pages makes GC copy others, which wears them in turn. An idle drive that chased
// its own copies could use up its life, so those wait for the round after the host's next writes.
bool wants_scrub(const Ftl& ftl) {
  const bool idle = ftl.open_requests == 0 && ftl.now >= ftl.last_reply_at + kIdleNs;
  return ftl.config.upkeep && !(idle && ftl.lifetime.refreshed_pages != 0);
}

// The victim counts a valid page that the reverse map does not have.
void abandon_collection(Ftl& ftl, Plane& plane) {
  turn_read_only(ftl, ReadOnly::kDataPathFault);
  plane.array = ArrayUse::kIdle;
  end_collection(ftl, plane);
  if (ftl.traits.blocks_channel) release_channel(ftl, plane.channel);
}

// A page that is invalidated meanwhile loses its bit, so the line is right when it comes.
void ask_for_owners(Ftl& ftl, Plane& plane) {
  Collection& gc = plane.gc;
  const std::uint32_t left = raw(page_in(ftl, gc.victim, ftl.config.pages_per_block)) - gc.cursor;
  if (left == 0) return abandon_collection(ftl, plane);
  const CardAddress address = owner_address(ftl, plane.id, PhysicalPage(gc.cursor));
  const std::uint32_t pages = fewer(left, kLineWords - word_in_line(address));
  gc.line_first = gc.cursor - word_in_line(address);
  gc.line_valid = first_members(pages) << word_in_line(address);
  gc.cursor += pages;
  gc.owners = OwnersAre::kAwaited;
  ask(ftl, address, MemoryFor::kOwners, raw(plane.id));
  occupy_array(ftl, plane, ArrayUse::kCopyback, 0);
}

void stage_erase(Ftl& ftl, Plane& plane, FlashOp& op) {
  Block& victim = edit_block(ftl, plane.id, plane.gc.victim);
  victim.written = 0;
  fence(ftl, Fence::kCopiesBeforeErase);
  store_block(ftl, plane.id, plane.gc.victim, victim);
  confirm(ftl, MemoryFor::kClaim, raw(plane.id));
  ++plane.awaited;
  plane.gc.phase = GcPhase::kErase;
  op.kind = FlashOpKind::kErase;
  op.page = raw(page_in(ftl, plane.gc.victim, 0));
  occupy_array(ftl, plane, ArrayUse::kErase, op.untimed ? 0 : ftl.config.timing.erase_ns);
}

void stage_copyback(Ftl& ftl, Plane& plane, FlashOp& op) {
  Collection& gc = plane.gc;
  gc.source = PhysicalPage(gc.line_first + lowest(gc.line_valid));
  gc.target = claim_page(ftl, plane, Writer::kGc);
  if (ftl.config.upkeep) {
    ask(ftl, content_address(ftl, plane.id, gc.source), MemoryFor::kCopied, raw(plane.id));
    ++plane.awaited;
  }
  op.kind = FlashOpKind::kCopyback;
  op.reg = static_cast<std::uint8_t>(usable_register(ftl, plane));
  op.page = raw(gc.source);
  op.target_page = raw(gc.target);
  plane.reg[op.reg] = {RegisterUse::kProgramming, false, kNone, gc.target};
  const Nanos duration = sense_time(ftl, gc.source) + program_time(ftl, gc.target);
  occupy_array(ftl, plane, ArrayUse::kCopyback, op.untimed ? 0 : duration);
}

}  // namespace

std::uint32_t room_for_copies(const Ftl& ftl, const Plane& plane) {
  const BlockId open = plane.open[raw(Writer::kGc)];
  return open == kNoBlock ? 0 : ftl.config.pages_per_block - block_at(ftl, plane.id, open).claimed;
}

void begin_collection(Ftl& ftl, Plane& plane, BlockId victim, std::uint32_t valid) {
  Collection& gc = plane.gc;
  gc.phase = GcPhase::kCopy;
  gc.awaits_window = false;
  gc.victim = victim;
  gc.valid_at_start = valid;
  gc.cursor = raw(page_in(ftl, victim, 0));
  gc.yields_until = last_chance_to_yield(ftl, valid);
  Group& group = ftl.groups.edit(plane.group);
  if (is_forced(ftl, plane)) ++ftl.counters.forced_collections;
  if (group.collecting != 0) ++ftl.counters.overlapped_collections;
  group.collecting |= plane.group_bit;
  group.promised_behind_gc += plane.promised_programs;
  ftl.flush_may_start = true;
}

void start_collection_op(Ftl& ftl, Plane& plane) {
  plane.gc.owners = OwnersAre::kHeld;
  plane.overtaken = 0;
  plane.suspension.reads = 0;
  if (ftl.traits.blocks_channel) ftl.channels.edit(plane.channel).held_by_gc = true;
  const bool has_page = plane.gc.line_valid != 0;
  if (!has_page && block_at(ftl, plane.id, plane.gc.victim).valid != 0) {
    // Its turn in the group begins now.
    const FlashTiming& timing = ftl.config.timing;
    const Nanos copy = ftl.traits.untimed_gc ? 0 : timing.read_ns + timing.program_ns;
    note_long_operation(ftl, plane, ftl.groups.edit(plane.group), copy, true);
    return ask_for_owners(ftl, plane);
  }
  FlashOp& op = ftl.staged_ops.replace(raw(plane.id));
  op = {FlashOpKind::kErase, 0, ftl.traits.untimed_gc, on_wire(plane.id)};
  has_page ? stage_copyback(ftl, plane, op) : stage_erase(ftl, plane, op);
  note_long_operation(ftl, plane, ftl.groups.edit(plane.group), array_remaining(ftl, plane), true);
}

void take_owners(Ftl& ftl, Plane& plane, const MemoryResponse& response) {
  ftl.victim_owners.replace(raw(plane.id)) = response.data;
  plane.gc.line_valid &= response.failed ? 0 : nonzero_words(response.data);
  plane.gc.owners = OwnersAre::kArrived;
  ftl.planes_to_schedule.mark(raw(plane.id));
}

void take_copied_content(Ftl& ftl, const Plane& plane, const MemoryResponse& response) {
  ftl.copied_contents.replace(raw(plane.id)) =
      content_in(response.data, content_address(ftl, plane.id, plane.gc.source));
}

void issue_staged_op(Ftl& ftl, Plane& plane) {
  const FlashOp& op = ftl.staged_ops[raw(plane.id)];
  if (op.kind == FlashOpKind::kCopyback && needs_checked_copy(ftl, plane)) {
    return start_checked_copy(ftl, plane, op);
  }
  ftl.flash.ops.push(op);
  if (ftl.config.suspend && !plane.host_reads.empty()) ftl.planes_to_schedule.mark(raw(plane.id));
}

void page_copied(Ftl& ftl, Plane& plane) {
  Collection& gc = plane.gc;
  const std::uint32_t word = raw(gc.source) - gc.line_first;
  // A flush or a trim may have overtaken the copy.
  const bool is_valid = (gc.line_valid & bit(word)) != 0;
  const auto member = MemberId(is_valid ? ftl.victim_owners[raw(plane.id)].word[word] - 1 : kNone);
  PageContent content = kNoContent;
  if (ftl.config.upkeep) content = ftl.copied_contents[raw(plane.id)];
  note_written(ftl, plane, gc.target, content, member);
  if (is_valid) {
    invalidate(ftl, plane, gc.source);
    follow_move(ftl, member, gc.source, gc.target);
  }
  plane.failures_in_a_row = 0;
  note_copy_in_window(ftl, gc);
  ++ftl.counters.gc_programs;
  ++traffic(ftl).gc_programs;
  if (wants_scrub(ftl)) ftl.scrub.blocks_left = ftl.sizes.blocks;
  stop_unless_able(ftl, plane);
}

void copy_failed(Ftl& ftl, Plane& plane) {
  ++faults(ftl).failed_programs;
  operation_failed(ftl, plane, block_of(ftl, plane.gc.target));
  note_written(ftl, plane, plane.gc.target, kNoContent);
  stop_unless_able(ftl, plane);
}

void victim_erased(Ftl& ftl, Plane& plane, bool failed) {
  const BlockId id = plane.gc.victim;
  if (failed) {
    ++faults(ftl).failed_erases;
    operation_failed(ftl, plane, id);
  } else {
    plane.failures_in_a_row = 0;
  }
  // Past its rating a block soon makes more errors than ECC corrects.
  const std::uint32_t erases = block_at(ftl, plane.id, id).erase_count + 1;
  if (erases >= ftl.config.rated_erases && ftl.config.rated_erases != 0) condemn(ftl, plane, id);
  Block& victim = edit_block(ftl, plane.id, id);
  victim.erase_count = erases;
  victim.claimed = victim.scrubbed = victim.has_copies = 0;
  if (victim.state != BlockState::kGood) victim.state = BlockState::kRetired;
  store_block(ftl, plane.id, id, victim);
  forget_checkpoints(ftl, plane.id, id);
  plane.checkpoint.all_covered = false;
  fence(ftl, Fence::kErasedBeforeFree);
  victim.opened = 0;
  store_opened(ftl, plane.id, id, victim);
  if (victim.state == BlockState::kGood) {
    append_free_block(ftl, plane, id);
  } else {
    --plane.failing_blocks;
  }
  count_erase(ftl, plane.id);
  ++ftl.counters.erased_blocks;
  ftl.counters.victim_valid_pages += plane.gc.valid_at_start;
  end_collection(ftl, plane);
}

void release_channel(Ftl& ftl, std::uint32_t number) {
  Channel& channel = ftl.channels.edit(number);
  channel.held_by_gc = false;
  channel.gc_blocked_until = ftl.now;
  ftl.channels_to_schedule.mark(number);
  for (const auto depth : upto<kMaxPlanesPerChannel>(ftl.config.planes_per_channel)) {
    ftl.planes_to_schedule.mark(raw(plane_at(ftl, number, depth)));
  }
}

}  // namespace ftl
}  // namespace omniflash
