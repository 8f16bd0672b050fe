// Settles what a table's columns leave open: its decimal mark, what its operations mean, and
// whether it logs each request more than once. Rows that later break a convention are malformed.
#pragma once

#include <string>

#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

// Sets the layout's mark, coding and column of stages from its rows. Where they allow two readings,
// it sets either, and returns why the file must be refused.
std::string settle_conventions(Rows rows, Layout& layout);

// The stage that stands for a request, among those that a trial saw.
Stage settle_stage(const Trial& trial);

}  // namespace omniflash::sim
