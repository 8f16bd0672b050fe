// The FTL's tables as they lie in a simulated card's memory, for whoever builds, checks or damages
// them from outside. The FTL itself reaches them only through its memory port.
#pragma once

#include "hls/ftl/tables.hpp"

namespace omniflash::sim {

struct Tables {
  std::uint64_t drive_page(ftl::PlaneId plane, ftl::PhysicalPage page) const {
    return raw(plane) * pages_per_plane + raw(page);
  }

  ftl::PhysicalPage look_up(ftl::MemberId member) const {
    return ftl::PhysicalPage{map[raw(member)] - 1};
  }
  ftl::MemberId owner_of(ftl::PlaneId plane, ftl::PhysicalPage page) const {
    return ftl::MemberId{owners[drive_page(plane, page)] - 1};
  }
  // A member whose page recovery could not find still has its stamp.
  bool is_mapped(ftl::MemberId member) const {
    return map[raw(member)] != 0 || stamps[raw(member)] != 0;
  }
  bool is_live(ftl::StripeId stripe) const {
    return (live_stripes[raw(stripe) / 8] & ftl::bit(raw(stripe) % 8)) != 0;
  }

  void place(ftl::MemberId member, ftl::PlaneId plane, ftl::PhysicalPage page) const {
    map[raw(member)] = raw(page) + 1;
    owners[drive_page(plane, page)] = raw(member) + 1;
  }
  void make_live(ftl::StripeId stripe) const {
    live_stripes[raw(stripe) / 8] |= ftl::bit(raw(stripe) % 8);
  }

  std::uint64_t pages_per_plane;
  std::uint32_t* map;
  std::uint32_t* owners;
  ftl::DurableHeader* header;
  ftl::Block* blocks;
  ftl::CheckpointPlace* checkpoints;
  std::uint8_t* live_stripes;
  std::uint32_t* stamps;
  ftl::BufferSlot* slots;
};

}  // namespace omniflash::sim
