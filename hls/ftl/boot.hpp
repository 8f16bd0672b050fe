// How the FTL starts on a card: the host leaves a record in card memory, and gives its address.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// On a 64-byte boundary, outside the tables.
struct Boot {
  Config config;
  CardAddress first_table;  // the tables are laid out from here
};

// `ftl` must be newly constructed.
void ask_for_boot(Ftl& ftl, CardAddress address);
// Takes a response, if there is one. Returns true once it has started the FTL.
bool continue_boot(Ftl& ftl);

}  // namespace ftl
}  // namespace omniflash
