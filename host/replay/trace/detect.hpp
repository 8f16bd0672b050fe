// Finds a trace's separator, header and format from its first lines. The file's name plays no part.
#pragma once

#include "host/replay/trace/options.hpp"
#include "host/replay/trace/sample.hpp"

namespace omniflash::sim {

struct Detection {
  Layout layout;
  std::size_t first_row = 0;  // the lines before it are titles, comments and the header
  Trial trial;                // of the whole sample
  std::string warning;
};

// Throws InputError if the options are wrong in themselves.
void check_options(const TraceOptions& options);

// Throws InputError if no format fits, or if the rows could mean two things. A few malformed rows
// do not stop it.
Detection detect(Lines sample, const TraceOptions& options);

}  // namespace omniflash::sim
