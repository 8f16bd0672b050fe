// The real FTL with nothing timed around it: card memory, the lane and the NAND answer at once, and
// no page's contents move. So it shows where writes put their pages, at the least cost.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "hls/ftl/state.hpp"
#include "sim/model/card.hpp"

namespace omniflash::sim {

// With every field that sets a speed given one fixed value.
Profile without_timing(Profile profile);

class UntimedDrive {
 public:
  // Age it, or resume it from its empty tables, before the first request.
  UntimedDrive(const Profile& profile, const std::string& policy);

  Card& card() { return card_; }
  ftl::Ftl& ftl() { return *ftl_; }

  // Queues a write or a trim, after running until there is room for it. The pages must lie on the
  // drive. Both this and rest() throw Error if an earlier request has failed.
  void send(FtlRequestKind kind, std::uint32_t first_page, std::uint32_t pages);
  // Runs until every request, flush and collection has ended.
  void rest();

 private:
  // Takes one step and answers all that it asks. Returns false if there is nothing left to do.
  bool step();

  Card card_;
  std::unique_ptr<ftl::Ftl> ftl_;
  Nanos now_ = 0;
  std::uint32_t outstanding_ = 0;
};

}  // namespace omniflash::sim
