// Messages for whoever watches standard error. They hold names, which can hold any bytes.
#pragma once

#include <string>
#include <string_view>

namespace omniflash {

// `text` with each control character but tab and newline spelled out, as in \x1b, so that it cannot
// steer a terminal.
std::string printable(std::string_view text);

// Each prints one line, and does nothing if standard error cannot take it.
void print_warning(std::string_view text);
void print_error(std::string_view text);

}  // namespace omniflash
