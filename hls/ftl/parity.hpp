// Makes the new parity page of a flush, and its spare record.
//
// There are two ways. One reads the members that stay, and folds in the new pages. The other reads
// the old parity and the members that go, which amounts to regenerating those that stay. They read
// from different planes, so one of them always avoids a single collection or a single bad page.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

// Starts the next phase of a flush whose phase is before kParity.
void advance_parity(Ftl& ftl, FtlPorts& ports, std::uint32_t task);

}  // namespace ftl
}  // namespace omniflash
