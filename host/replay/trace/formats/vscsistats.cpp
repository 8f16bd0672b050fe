// The command trace of VMware's vscsiStats, as its option -e writes it.
#include "host/replay/trace/format.hpp"

namespace omniflash::sim {

extern const Format kVscsiStats{
    .name = "vscsistats",
    .title = "VMware vscsiStats CSV",
    .known_by = "its header",
    .columns = "_,bytes,_,op,sector,time_us",
    .header = "Serial Number?,IO Data Length,Num SG Entries?,Command Type,LBN,Time Stamp",
    .trust = Trust::kExact,
};

}  // namespace omniflash::sim
