// Levels wear between tenants' dies, as in Huang et al., "FlashBlox" (FAST '17). Once a set has
// been erased enough since its last swap, it changes owners with the set that is being worn most
// slowly. That is one write. The data then follows through handover.hpp, while the drive serves.
#pragma once

#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

// For NAND with no rating: the least that the paper reckons with.
constexpr std::uint32_t kAssumedErases = 3000;

constexpr std::uint32_t rated_erases(const Config& config) {
  return config.rated_erases != 0 ? config.rated_erases : kAssumedErases;
}

// The paper's threshold keeps the most worn within a tenth of the mean from nine tenths of the life
// on. That comes to 9% of the set's rated erases, however many sets there are.
inline std::uint64_t erases_between_swaps(const Config& config) {
  return std::uint64_t{rated_erases(config)} * config.blocks_per_plane * 9 / 100;
}

// A mark may lie ahead.
constexpr std::uint32_t erases_since_swap(const DieSet& set) {
  return (set.erases - set.mark.set_erases) >> 31U != 0 ? 0 : set.erases - set.mark.set_erases;
}

// A whole turn more could wear one set out while the others have 9% left. So near the end a turn
// takes half of what the set has left, down to an eighth of the usual.
inline bool is_due_to_swap(const Config& config, const DieSet& set) {
  const std::uint64_t usual = erases_between_swaps(config);
  const std::uint64_t since = erases_since_swap(set);
  const std::uint64_t life = std::uint64_t{rated_erases(config)} * config.blocks_per_plane;
  const bool is_half_spent = set.mark.set_erases < life && set.erases + since >= life;
  return since >= (is_half_spent ? usual / 8 + 1 : usual);
}

inline void note_erase(Log& ftl, DieSet& set) {
  ++ftl.erases;
  ++set.erases;
  if (is_divided(ftl) && is_due_to_swap(ftl.config, set)) ftl.swap_may_be_due = true;
}

// One swap ends before the next begins.
inline bool wants_swap(const Log& ftl) {
  return ftl.swap_may_be_due && !is_read_only(ftl) &&
         tenants_that(ftl, [](const Tenant& tenant) { return tenant.strays != 0; }) == 0;
}

OMNIFLASH_SELDOM void swap_if_due(Log& ftl);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
