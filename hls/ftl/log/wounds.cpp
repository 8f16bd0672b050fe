#include "hls/ftl/log/wounds.hpp"

#include <cstddef>

#include "hls/ftl/log/space.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

// Blocks fail one at a time. A die on which this many operations in a row fail has gone.
constexpr std::uint32_t kFailuresOfDeadDie = 4;

}  // namespace

void distrust(Log& ftl, std::uint32_t number, Members bad) {
  Superblock& superblock = ftl.superblocks.edit(number);
  if (superblock.kept.members == 0 || ftl.read_only == ReadOnly::kProtected) return;
  superblock.kept.bad |= bad;
  superblock.kept.suspect = 1;
  if (superblock.use == Use::kOpen) {
    close_superblock(ftl, number, superblock);
  } else {
    store_superblock(ftl, number, superblock);
  }
  Tenant& tenant = ftl.tenants[superblock.kept.tenant];
  tenant.victims.repairs_due = true;
  reconsider_victims(tenant);
}

// Stripes that were queued for one bad block all fail, and count once.
void note_outcome(Log& ftl, Die& die, std::uint32_t superblock, bool succeeded) {
  if (succeeded) {
    die.failures_in_a_row = 0;
  } else if ((ftl.superblocks[superblock].kept.bad & bit(die.member)) == 0 &&
             ++die.failures_in_a_row >= kFailuresOfDeadDie) {
    bury(ftl, die);
  }
}

void bury(Log& ftl, Die& die) {
  if (die.dead) return;
  die.dead = true;
  ftl.sets.edit(die.set).dead |= bit(die.member);
  ftl.memory.write_byte(ftl.at.header + offsetof(DurableHeader, dead_planes) + die.number, 1);
  for (const auto number : each(all_tenants(ftl))) {
    Tenant& tenant = ftl.tenants[number];
    for (const auto group : upto<kMaxGroups>()) {
      const std::uint32_t open = ftl.open[open_at(tenant, group, die.set)];
      if (open != 0) close_superblock(ftl, open - 1, ftl.superblocks.edit(open - 1));
    }
    tenant.victims.repairs_due = true;
    reconsider_victims(tenant);
  }
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
