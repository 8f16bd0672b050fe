// Fits a layout to the first rows of a trace.
#pragma once

#include <optional>

#include "host/replay/trace/sample.hpp"

namespace omniflash::sim {

// The format's layout, with what the format leaves open taken from the rows.
Layout fitted_layout(Lines lines, const Format& format, char separator);
// The known format that reads the most rows and whose values suit it, if there is one.
std::optional<Layout> best_known_layout(Lines lines, char separator);
// A table with these columns, and the coding of operations that its rows show.
Layout named_layout(Lines lines, const Columns& columns, char separator);

}  // namespace omniflash::sim
