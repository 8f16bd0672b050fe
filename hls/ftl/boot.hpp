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

// Their parts, for a record that begins with a Boot. has_record takes a response, if there is one.
void ask_for_record(Ftl& ftl, CardAddress address, std::uint32_t bytes);
bool has_record(Ftl& ftl);
Boot boot_record(const Ftl& ftl);

}  // namespace ftl
}  // namespace omniflash
