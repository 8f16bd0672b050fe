// The fixed costs of the parts that the model has in software, in device cycles. They are
// assumptions. The RTL takes two to three times as many, which is under a microsecond of a read.
#pragma once

#include <cstdint>

namespace omniflash::sim {

// From a doorbell until dispatch has the command.
constexpr std::uint64_t kFetchCycles = 18;
// From dispatch's answer until the completion is in its ring.
constexpr std::uint64_t kCompletionCycles = 12;
// For each job, besides its beats or its kernel's cycles.
constexpr std::uint64_t kJobCycles = 24;

}  // namespace omniflash::sim
