#include "hls/ftl/log/handles.hpp"

#include <cstddef>

#include "hls/ftl/log/sizing.hpp"
#include "hls/ftl/log/slots.hpp"
#include "hls/ftl/log/space.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

// The handle's stripes go to every set, so this counts down to its next whole superblock's worth.
std::uint32_t available_pages(const Log& ftl, const Tenant& tenant, std::uint32_t group) {
  const std::uint32_t unit = ftl.geometry.superblock_data;
  if ((tenant.leaving_groups & bit(group)) != 0) return unit;
  const PlacementGroup& placed = ftl.placement[group_at(tenant, group)];
  const std::uint32_t filled = placed.open * unit - placed.room + placed.queued;
  return unit - low_word(filled - divide(filled, unit) * unit);
}

}  // namespace

// Each side can always fill a stripe, however many part-filled ones the other has.
void share_out_groups(Log& ftl, Tenant& tenant) {
  const std::uint32_t handles = count_of(tenant.handle_groups);
  const std::uint32_t stripe = ftl.geometry.stripe_data;
  tenant.group_count = fewer(ftl.policy.groups, tenant.most_groups - handles);
  tenant.most_gc_slots = tenant.share.slots - (kFirstGcGroup + handles) * stripe;
  tenant.most_host_slots = tenant.share.slots - (tenant.group_count - kFirstGcGroup + 1) * stripe;
}

void begin_using(Log& ftl, Tenant& tenant, std::uint32_t group) {
  const std::uint32_t last = tenant.group_count - 1;
  tenant.handle_groups |= bit(group);
  share_out_groups(ftl, tenant);
  if (tenant.group_count == last) {
    join_queues(ftl, tenant, last - 1, last);
    tenant.leaving_groups |= bit(last);
    tenant.collector.group = fewer(tenant.collector.group, last - 1);
    shorten_chain(ftl, tenant);
  }
  set_level(ftl, tenant);
}

void update_handle(Tenant& tenant, std::uint32_t handle) {
  if (handle == 0) tenant.leaving_groups |= bit(kHotGroup) | bit(kFirstGroup);
  if (handle != 0 && handle < tenant.handle_count)
    tenant.leaving_groups |= bit(group_of_handle(handle));
}

void store_placement(Log& ftl, Tenant& tenant, CardAddress address) {
  static_assert(offsetof(PlacementStatus, written_pages) == 40, "the words below are its fields");
  const Lifetime& life = ftl.lifetime;
  const std::uint64_t programmed = life.host_programs + life.gc_programs + life.parity_programs;
  const std::uint64_t erased = ftl.erases * ftl.geometry.superblock_units;
  Line line{{tenant.handle_count, ftl.geometry.superblock_data, 0, 0, 0, 0, 0, 0, 0, 0,
             low_word(life.written_pages), high_word(life.written_pages), low_word(programmed),
             high_word(programmed), low_word(erased), high_word(erased)}};
  for (const auto handle : upto<kMaxPlacementHandles>(tenant.handle_count)) {
    line.word[2 + handle] =
        available_pages(ftl, tenant, handle == 0 ? kFirstGroup : group_of_handle(handle));
  }
  ftl.memory.write_line(address, line);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
