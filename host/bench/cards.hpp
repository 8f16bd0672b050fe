// One search over several simulated SmartSSDs that share a host, each with a shard of the base.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/open/drive.hpp"

namespace omniflash {

struct CardsRun {
  Nanos elapsed_ns = 0;
  std::vector<KnnResult> shards;
};

// Each shard is an ordinary file of nothing but rows.
CardsRun search_on_cards(std::span<const std::string> shards, DriveOptions options,
                         const KnnShape& shape, std::span<const std::byte> queries,
                         Placement placement);

}  // namespace omniflash
