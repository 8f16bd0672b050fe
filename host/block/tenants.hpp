// What the controller is told of a drive's namespaces. Each that has an isolation is a tenant, and
// the others are the commons, with the table.
#pragma once

#include <span>

#include "driver/tenancy.hpp"
#include "host/block/namespaces.hpp"

namespace omniflash::block {

// The two copies of the table.
constexpr std::uint32_t kTablePages = 2;

// How many tenants these are: one, if none has an isolation.
std::uint32_t count_tenants(std::span<const Namespace> spaces);
// All zeros if no namespace has an isolation.
Tenancy tenancy_of(std::span<const Namespace> spaces, std::uint64_t chunk_pages);
bool are_alike(const Tenancy& one, const Tenancy& other);
// Whether the tenancy has this namespace, with its terms and all its chunks.
bool is_as_told(const Namespace& space, const Tenancy& tenancy);
// Whether pages that no namespace has could still count against a tenant of `wanted`.
bool may_hold_leftovers(const TenancyReport& present, const Tenancy& wanted);
// Whether the drive holds more pages than these namespaces and their table have.
bool holds_unlisted_pages(const TenancyReport& present, std::span<const Namespace> spaces);

// What a namespace has of the drive. Dies and channels count only if they are its own.
struct Resources {
  std::uint32_t dies = 0;
  std::uint32_t channels = 0;
  std::uint64_t buffer_bytes = 0;
};

Resources resources_of(const TenancyReport& report, const Namespace& space);

}  // namespace omniflash::block
