// What the host hands to the kernel omniflash_ftl. It needs no header of AMD's.
#pragma once

#include "hls/ftl/tables.hpp"

namespace omniflash {
namespace tops {

// The first argument points to this record, which the host puts in card memory outside the tables.
struct FtlBoot {
  ftl::Config config;
  ftl::Layout layout;
};

constexpr unsigned kFtlTables = sizeof(ftl::Tables) / sizeof(void*);

struct TableAddresses {
  CardAddress at[kFtlTables];
};

// Where the following arguments point: one for each member of ftl::Tables, in its order.
constexpr TableAddresses table_addresses(const ftl::Layout& at) {
  return {{0, at.spares, at.tasks, at.page_ops, at.buckets, at.stripes, at.stripe_slots, at.map,
           at.owners, at.contents, at.header, at.blocks, at.checkpoints, at.live_stripes, at.stamps,
           at.slots}};
}

}  // namespace tops
}  // namespace omniflash
