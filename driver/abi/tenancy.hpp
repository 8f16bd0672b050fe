// How a drive of the log layout is divided among tenants, and what it reports of that. No command
// names a tenant: a page belongs to the one that owns its chunk of the addresses.
// All are plain values, like the records of command.hpp.
#pragma once

#include "driver/abi/command.hpp"

namespace omniflash {

// With tenant 0, the commons, which has every page that no other owns.
constexpr std::uint32_t kMaxTenants = 16;
constexpr std::uint32_t kMaxChunks = 2048;
constexpr std::uint32_t kLeastChunkShift = 4;
constexpr std::uint32_t kMaxDieSets = 64;

// Every tenant has its own superblocks, GC and part of the write buffer. This says what else.
enum class Isolation : std::uint8_t {
  kNone,    // only the commons
  kShared,  // nothing: like the commons, it uses the dies that no tenant owns
  kDie,
  kChannel,
};

struct TenantTerms {
  std::uint32_t pages;  // the most that it may hold at once. Zero if there is no such tenant
  Isolation isolation;
  std::uint8_t reserved[3];
};

// The drive only says whether it would take the Tenancy.
constexpr std::uint32_t kOnlyCheck = 1;

// With no tenant but the commons, the drive is undivided and the rest has no meaning.
struct Tenancy {
  std::uint32_t chunk_shift;  // a chunk has two to this power of pages
  std::uint32_t flags;
  std::uint32_t reserved[14];
  TenantTerms tenants[kMaxTenants];
  std::uint8_t owners[kMaxChunks];
};

// The result of a kSetTenancy. Unless it is kNone, nothing has changed.
enum class Refusal : std::uint32_t {
  kNone,
  kMalformed,  // with kInvalidField. The others come with kCapacityExceeded
  kDies,
  kChannels,
  kRoom,        // on the dies that no tenant owns
  kBuffer,      // every tenant pins some stripes of it
  kHoldsData,   // a tenant that is to go or change, or more than the commons is to keep
  kRegrouping,  // channels need the dies grouped anew, and the drive holds data
};

struct TenantUse {
  std::uint32_t held_pages;
  std::uint32_t buffer_pages;  // that it may use
  std::uint32_t superblocks;
  std::uint32_t misplaced;  // of those, the ones on dies that it is leaving
};

struct TenancyReport {
  Tenancy tenancy;
  // For each die set, the tenant that owns it, or zero.
  std::uint8_t set_owners[kMaxDieSets];
  std::uint32_t sets;
  std::uint32_t set_dies;
  std::uint32_t channel_dies;
  std::uint32_t sets_follow_channels;  // otherwise a set has one die of each channel in turn
  std::uint32_t swaps;                 // since the drive was made
  std::uint32_t reserved[11];
  TenantUse uses[kMaxTenants];
  std::uint32_t set_erases[kMaxDieSets];  // summed over its superblocks
};

static_assert(sizeof(Tenancy) == 2240 && sizeof(TenancyReport) == 2880, "fixed by the ABI");

}  // namespace omniflash
