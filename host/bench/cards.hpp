// One job over several simulated SmartSSDs that share a host, each with a shard of the data.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "host/open/drive.hpp"

namespace omniflash {

using ShardWork = std::function<void(std::size_t shard, Compute& compute, const File& file)>;

// Each shard is an ordinary file. Returns the time until the last is done.
Nanos run_on_cards(std::span<const std::string> shards, DriveOptions options,
                   const ShardWork& work);

}  // namespace omniflash
