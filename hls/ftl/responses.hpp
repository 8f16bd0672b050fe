// Resumes the work that each response from card memory was for. That never asks for another
// response in the same step.
#pragma once

#include "hls/ftl/state.hpp"

namespace omniflash {
namespace ftl {

void on_memory_response(Ftl& ftl, const MemoryResponse& response);

}  // namespace ftl
}  // namespace omniflash
