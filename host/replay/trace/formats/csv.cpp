// Any table whose columns have names.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

const Format kCsv{
    .name = "csv",
    .title = "a table with named columns",
    .known_by = "a header that [names the columns](#naming-columns), or `--columns`",
    .trust = Trust::kVaried,
};

}  // namespace omniflash::sim
