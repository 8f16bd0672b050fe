// Tiny drives of the log layout, for the Rig.
#pragma once

#include "hls/ftl/log/log_state.hpp"
#include "sim/model/log/tables.hpp"
#include "tests/hls/durability/rig.hpp"

namespace omniflash::test {

// 4 dies in stripes of 3+1, with program units of 6 pages and 20 superblocks of 2 stripes.
inline sim::Profile tiny_log_profile(const std::vector<std::string>& changes = {}) {
  std::vector<std::string> all{"channels=4",        "planes_per_channel=2", "page_bytes=4KiB",
                               "pages_per_block=6", "blocks_per_plane=20",  "stripe_width=4",
                               "export_share=0.3",  "buffer_bytes=432KiB",  "wear_spread=3"};
  all.insert(all.end(), changes.begin(), changes.end());
  return sim::load_profile("tlc-small", all);
}

// Changes that give it the eight groups of `tlc-small`, and so six placement handles.
inline const std::vector<std::string> kRoomForHandles{"blocks_per_plane=32", "export_share=0.3",
                                                      "buffer_bytes=720KiB"};

inline ftl::log::Log& log_of(Rig& rig) { return static_cast<ftl::log::Log&>(rig.ftl()); }

}  // namespace omniflash::test
