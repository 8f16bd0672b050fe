// What a policy of the log layout is shown, and what it decides. Policies are in policies/, and are
// compiled into hooks.cpp alone.
#pragma once

#include "hls/ftl/log/geometry.hpp"
#include "hls/ftl/policy.hpp"

namespace omniflash {
namespace ftl {
namespace log {

struct LogTraits {
  PolicyName name;
  std::uint32_t groups;  // the most that it uses, with the hot group's number
  bool sizes_groups;     // MiDAS's model runs, and fills in the Chain
  bool rebuilds;         // it is asked about reads that would wait for their die
  bool sorts;            // it is asked about pages that the host keeps reading in order
};

// The groups in use. Those before `sized` have a size, and the others share what is left.
struct Chain {
  bool has_hot;
  std::uint32_t last;
  std::uint32_t sized;
  std::uint32_t superblocks[kChainGroups];
};

struct VictimView {
  std::uint32_t valid_pages;
  std::uint32_t pages;  // that it will hold once it is erased
  std::uint64_t age;    // pages that its tenant has written since it was opened
  bool is_sized;        // its group has a size
  bool is_over_size;
  bool forced;
  bool has_handle;      // the host placed its pages
  std::uint64_t lived;  // its age as each of its pages went stale, summed
};

// A die that could begin a program or an erase.
struct TurnView {
  std::uint32_t running;         // programs and erases in its set
  std::uint32_t occupied_pages;  // this and the rest are of the tenant that the work is for
  std::uint32_t buffer_pages;
  bool writers_wait;
};

struct RebuildView {
  Nanos direct_wait;   // until the page's own die could sense it
  Nanos helpers_wait;  // the longest among the other members
  Nanos extra_ns;      // for their transfers and the XOR
};

// A few neighbouring pages that are on flash.
struct ScatterView {
  std::uint32_t pages;
  std::uint32_t senses;  // that reading them takes
  std::uint32_t pages_per_sense;
};

constexpr std::uint32_t kLogPolicies = 3;

LogTraits log_traits(std::uint32_t policy);
// Where a page that the host writes with the default handle goes: kHotGroup or kFirstGroup.
std::uint32_t host_group(std::uint32_t policy, const Chain& chain, std::uint32_t heat);
// Where GC puts the pages that survive in a group: from kFirstGcGroup to the chain's last.
std::uint32_t survivor_group(std::uint32_t policy, const Chain& chain, std::uint32_t group);
// The superblock with the highest score is collected, and none with zero.
std::uint64_t victim_score(std::uint32_t policy, const VictimView& victim);
bool has_turn(std::uint32_t policy, const TurnView& turn);
bool rebuilds(std::uint32_t policy, const RebuildView& read);
bool sorts(std::uint32_t policy, const ScatterView& scatter);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
