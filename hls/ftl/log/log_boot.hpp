// How the log layout starts on a card: as in hls/ftl/boot.hpp, from a longer record.
#pragma once

#include "hls/ftl/boot.hpp"
#include "hls/ftl/log/log_state.hpp"

namespace omniflash {
namespace ftl {
namespace log {

struct LogBoot {
  Boot common;
  Settings settings;
};

void ask_for_boot(Log& ftl, CardAddress address);
bool continue_boot(Log& ftl);

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
