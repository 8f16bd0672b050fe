#include "hls/ftl/parity.hpp"

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/eviction.hpp"
#include "hls/ftl/jobs.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/tasks.hpp"

namespace omniflash {
namespace ftl {
namespace {

std::uint32_t cost_of(Members reads, Members collecting, Members bad) {
  constexpr std::uint32_t kWait = 2 * kMaxStripeWidth;
  return count_of(reads) + ((reads & collecting) != 0 ? kWait : 0) +
         ((reads & bad) != 0 ? 4 * kWait : 0);
}

// With bad pages on both ways the members that stay are read, since that loses only the bad ones.
Members choose_reads(const Ftl& ftl, const Task& task) {
  const Members mapped = mapped_members(ftl, task.place.stripe);
  const Members staying =
      mapped & ftl.striping.data_members() & ~ftl.tables.stripes[task.owner].flushing;
  const Members going = mapped & ~staying;
  if (staying == 0 || (going & task.bad) != 0 || (going & ftl.striping.parity_member()) == 0)
    return staying;
  const Members collecting = ftl.traits.tolerant_flush ? collecting_members(ftl, task.place) : 0;
  const bool read_going = cost_of(going, collecting, 0) < cost_of(staying, collecting, task.bad);
  return read_going ? going : staying;
}

void describe_parity(Ftl& ftl, std::uint32_t id) {
  const Task& task = ftl.tables.tasks[id];
  Spare& parity = spare_of(ftl, op_of(id, ftl.striping.data));
  // The old parity's spare, if it was read, already has the CRCs of the members that stay.
  if ((task.fetched & ftl.striping.parity_member()) == 0) {
    parity = Spare{};
    for (const auto position : each(task.fetched)) {
      // What was read of a lost page must never pass for it when it is regenerated.
      const std::uint32_t spoil = (task.bad & bit(position)) != 0 ? ~0U : 0;
      parity.member_crc[position] = spare_of(ftl, op_of(id, position)).crc ^ spoil;
    }
  }
  for (const auto position : each(task.wanted & ftl.striping.data_members())) {
    parity.member_crc[position] = ftl.tables.slots[flushing_slot(ftl, task.owner, position)].crc;
  }
  parity.kind = PageKind::kParity;
  parity.bit_errors = 0;
  parity.sequence = task.order;
  parity.logical = raw(task.place.stripe);
  parity.members = task.live;
}

// A wide stripe can have more old and new pages than the kernel takes at once.
void fold(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  Task& task = ftl.tables.tasks[id];
  const CardAddress target = scratch_page(ftl, op_of(id, ftl.striping.data));
  const Members fresh = task.wanted & ftl.striping.data_members();
  XorSources sources;
  if (task.phase == TaskPhase::kFoldOld || (task.fetched & ftl.striping.parity_member()) != 0) {
    sources.add(target);
  }
  if (task.phase == TaskPhase::kFetch) {
    describe_parity(ftl, id);
    for (const auto position : each(task.fetched & ftl.striping.data_members())) {
      sources.add(scratch_page(ftl, op_of(id, position)));
    }
  }
  if (sources.count + count_of(fresh) > kRainMaxPages) {
    task.phase = TaskPhase::kFoldOld;
    return xor_pages(ftl, ports, sources, target, JobFor::kTask, id);
  }
  for (const auto position : each(fresh)) {
    sources.add(slot_page(ftl, flushing_slot(ftl, task.owner, position)));
  }
  task.phase = TaskPhase::kParity;
  xor_pages(ftl, ports, sources, target, JobFor::kParity, id);
}

}  // namespace

void advance_parity(Ftl& ftl, FtlPorts& ports, std::uint32_t id) {
  Task& task = ftl.tables.tasks[id];
  const bool met_bad_page = task.phase == TaskPhase::kFetch && (task.bad & task.fetched) != 0;
  if (task.phase == TaskPhase::kPlan || met_bad_page) {
    const Members reads = choose_reads(ftl, task);
    task.phase = TaskPhase::kFetch;
    if (reads != task.fetched) fetch(ftl, id, reads);
  }
  if (task.pending == 0) fold(ftl, ports, id);
}

}  // namespace ftl
}  // namespace omniflash
