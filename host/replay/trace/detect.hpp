// Finds a trace's separator, header and format from its first lines. The file's name plays no part.
#pragma once

#include <string>
#include <vector>

#include "host/replay/trace/options.hpp"
#include "host/replay/trace/sample.hpp"

namespace omniflash::sim {

struct Detection {
  Layout layout;
  std::size_t first_row = 0;    // the lines before it are titles, comments and the header
  std::string header;           // the header's line, if there is one
  Columns named;                // what the header or --columns says
  std::vector<Record> records;  // the sample's requests that move data
};

// Throws InputError if the options are wrong in themselves.
void check_options(const TraceOptions& options);

// Throws InputError if no format fits. A few malformed rows do not stop it.
Detection detect(Lines sample, const TraceOptions& options);

}  // namespace omniflash::sim
