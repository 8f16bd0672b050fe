// Tenants for a drive that is built directly, as in timing runs.
#pragma once

#include <vector>

#include "driver/tenancy.hpp"
#include "hls/ftl/state.hpp"
#include "sim/model/card.hpp"

namespace omniflash::sim {

struct Division {
  Tenancy tenancy{};  // for AgePlan
  std::vector<PageRange> ranges;
  std::vector<std::uint32_t> handles;  // that each may name, with the default one
};

// `count` tenants of one size: the largest that fits, or at most `most_pages`. With kNone they only
// split the addresses. Throws InputError, saying how many would fit.
Division divide_equally(const Profile& profile, const std::string& policy, Isolation isolation,
                        std::uint32_t count, std::uint64_t most_pages = ~std::uint64_t{0});

// Has a new drive of the log layout, which is serving, take the command in no time.
void give_tenants(Card& card, ftl::Ftl& ftl, const Tenancy& tenancy);

// The pages that a tenant may fill: the first of its chunks', as many as its terms allow.
std::vector<PageRange> pages_of(const Tenancy& tenancy, std::uint32_t tenant,
                                std::uint64_t capacity);

}  // namespace omniflash::sim
