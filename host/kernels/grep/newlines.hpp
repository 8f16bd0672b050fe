// Counts a text's newlines, with vector instructions.
#pragma once

#include <cstdint>
#include <string_view>

namespace omniflash::grep {

std::uint64_t count_newlines(std::string_view text);

}  // namespace omniflash::grep
