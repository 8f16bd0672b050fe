#include "host/block/tenants.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace omniflash::block {

std::uint32_t count_tenants(std::span<const Namespace> spaces) {
  std::uint32_t tenants = 0;
  for (const Namespace& space : spaces) tenants |= 1U << space.tenant;
  return std::max(std::popcount(tenants), 1);
}

Tenancy tenancy_of(std::span<const Namespace> spaces, std::uint64_t chunk_pages) {
  Tenancy tenancy{};
  if (std::ranges::count(spaces, 0U, &Namespace::tenant) == std::ssize(spaces)) return tenancy;
  tenancy.chunk_shift = std::countr_zero(chunk_pages);
  tenancy.tenants[0].pages = kTablePages;
  for (const Namespace& space : spaces) {
    tenancy.tenants[space.tenant].pages += space.pages;
    tenancy.tenants[space.tenant].isolation = space.isolation;
    for (const PageRange& extent : space.extents) {
      std::fill_n(tenancy.owners + extent.first_page / chunk_pages,
                  (extent.pages + chunk_pages - 1) / chunk_pages, space.tenant);
    }
  }
  return tenancy;
}

bool are_alike(const Tenancy& one, const Tenancy& other) {
  return std::memcmp(&one, &other, sizeof one) == 0;
}

bool is_as_told(const Namespace& space, const Tenancy& tenancy) {
  const TenantTerms& terms = tenancy.tenants[space.tenant];
  for (const PageRange& extent : space.extents) {
    const std::uint64_t last = (extent.first_page + extent.pages - 1) >> tenancy.chunk_shift;
    for (std::uint64_t chunk = extent.first_page >> tenancy.chunk_shift; chunk <= last; ++chunk) {
      if (tenancy.owners[chunk] != space.tenant) return false;
    }
  }
  if (space.tenant == 0) return space.pages + kTablePages <= terms.pages;
  return terms.pages == space.pages && terms.isolation == space.isolation;
}

bool may_hold_leftovers(const TenancyReport& present, const Tenancy& wanted) {
  const Tenancy& before = present.tenancy;
  for (std::uint32_t tenant = 1; tenant < kMaxTenants; ++tenant) {
    if (wanted.tenants[tenant].pages == 0 && present.uses[tenant].held_pages != 0) return true;
  }
  const bool shrinks = before.chunk_shift == 0 || wanted.tenants[0].pages < before.tenants[0].pages;
  return wanted.chunk_shift != 0 && shrinks && present.uses[0].held_pages > kTablePages;
}

bool holds_unlisted_pages(const TenancyReport& present, std::span<const Namespace> spaces) {
  std::int64_t beyond = -std::int64_t{kTablePages};
  for (const TenantUse& use : present.uses) beyond += use.held_pages;
  for (const Namespace& space : spaces) beyond -= static_cast<std::int64_t>(space.pages);
  return beyond > 0;
}

Resources resources_of(const TenancyReport& report, const Namespace& space) {
  if (space.tenant == 0) return {};
  const auto dies = static_cast<std::uint32_t>(std::ranges::count(report.set_owners, space.tenant) *
                                               report.set_dies);
  return {dies, space.isolation == Isolation::kChannel ? dies / report.channel_dies : 0,
          std::uint64_t{report.uses[space.tenant].buffer_pages} * kPageBytes};
}

}  // namespace omniflash::block
