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
std::uint32_t available_pages(const Log& ftl, std::uint32_t group) {
  const std::uint32_t unit = ftl.geometry.superblock_data;
  if ((ftl.leaving_groups & bit(group)) != 0) return unit;
  const PlacementGroup& placed = ftl.placement[group];
  const std::uint32_t filled = placed.open * unit - placed.room + placed.queued;
  return unit - low_word(filled - divide(filled, unit) * unit);
}

}  // namespace

// Each side can always fill a stripe, however many part-filled ones the other has.
void share_out_groups(Log& ftl) {
  const std::uint32_t handles = count_of(ftl.handle_groups);
  const std::uint32_t stripe = ftl.geometry.stripe_data;
  ftl.group_count = fewer(ftl.policy.groups, ftl.most_groups - handles);
  ftl.most_gc_slots = ftl.config.buffer_pages - (kFirstGcGroup + handles) * stripe;
  ftl.most_host_slots = ftl.config.buffer_pages - (ftl.group_count - kFirstGcGroup + 1) * stripe;
}

void begin_using(Log& ftl, std::uint32_t group) {
  const std::uint32_t last = ftl.group_count - 1;
  ftl.handle_groups |= bit(group);
  share_out_groups(ftl);
  if (ftl.group_count == last) {
    join_queues(ftl, last - 1, last);
    ftl.leaving_groups |= bit(last);
    ftl.collector.group = fewer(ftl.collector.group, last - 1);
    shorten_chain(ftl);
  }
  set_level(ftl);
}

void update_handle(Log& ftl, std::uint32_t handle) {
  if (handle == 0) ftl.leaving_groups |= bit(kHotGroup) | bit(kFirstGroup);
  if (handle != 0 && handle < ftl.handle_count) ftl.leaving_groups |= bit(group_of_handle(handle));
}

void store_placement(Log& ftl, CardAddress address) {
  static_assert(offsetof(PlacementStatus, written_pages) == 40, "the words below are its fields");
  const Lifetime& life = ftl.lifetime;
  const std::uint64_t programmed = life.host_programs + life.gc_programs + life.parity_programs;
  const std::uint64_t erased = ftl.erases * ftl.geometry.superblock_units;
  Line line{{ftl.handle_count, ftl.geometry.superblock_data, 0, 0, 0, 0, 0, 0, 0, 0,
             low_word(life.written_pages), high_word(life.written_pages), low_word(programmed),
             high_word(programmed), low_word(erased), high_word(erased)}};
  for (const auto handle : upto<kMaxPlacementHandles>(ftl.handle_count)) {
    line.word[2 + handle] =
        available_pages(ftl, handle == 0 ? kFirstGroup : group_of_handle(handle));
  }
  ftl.memory.write_line(address, line);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
