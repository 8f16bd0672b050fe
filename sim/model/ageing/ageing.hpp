// Builds the tables of a drive that has been in use, directly, with no simulated time.
#pragma once

#include <cstdint>
#include <vector>

#include "driver/abi/tenancy.hpp"
#include "hls/ftl/state.hpp"
#include "sim/model/card.hpp"

namespace omniflash::sim {

enum class Age : std::uint8_t {
  kNone,
  // Each plane at its GC threshold, with victims 25-30% valid, as in the ttFlash paper.
  kPaper,
  // What uniform random writes leave behind.
  kSteady,
  // Written once, so that no block holds a stale page and all the spare ones are free.
  kFilled,
};

enum class StripeUse : std::uint8_t { kUnused, kRead, kWritten };

struct AgePlan {
  Age age = Age::kNone;
  double fill = 1;  // for kSteady: the share of the capacity that holds data
  std::uint64_t seed = 0;
  // For each stripe, what the workload will do to it. Every stripe that it uses is mapped.
  std::vector<StripeUse> uses;
  // Distinct logical pages to leave in the write buffer, oldest first.
  std::vector<std::uint32_t> buffered;
  // Without, every page holds zeros, which take no memory. Only a card of stand-ins allows that.
  bool with_contents = true;
  // For the log layout: each tenant is aged by itself. See ../log/tenants.hpp.
  Tenancy tenancy{};
};

// Every page that gets data holds version 0 of its pattern. Leaves the FTL serving.
void age_drive(Card& card, ftl::Ftl& ftl, AgePlan plan);

}  // namespace omniflash::sim
