// Who gets a free channel: host reads, oldest request first; then a collection that holds the
// channel; then the reads and programs of flushes.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

void schedule_channel(Ftl& ftl, std::uint32_t number);

}  // namespace ftl
}  // namespace omniflash
