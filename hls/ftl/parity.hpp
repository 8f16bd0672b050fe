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
void advance_parity(Ftl& ftl, std::uint32_t id, Task& task);
// The lane has made the page, and `crc` is what it came to.
void parity_made(Ftl& ftl, std::uint32_t id, Task& task, std::uint32_t crc);

// Parity's spare lists its members' CRCs. These fetch them from the spare that a task has read.
void ask_for_member_crcs(Ftl& ftl, std::uint32_t id, Task& task, Members members);
void take_member_crcs(Ftl& ftl, std::uint32_t number, const MemoryResponse& response);

}  // namespace ftl
}  // namespace omniflash
