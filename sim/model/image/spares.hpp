// What a page's spare says, for those who read an image's flash without the controller.
#pragma once

#include <optional>

#include "hls/ftl/tables.hpp"

namespace omniflash::sim::image {

// Nothing for an erased page, a checkpoint, or a spare that makes no sense.
inline std::optional<std::uint32_t> member_named(const ftl::Striping& striping,
                                                 const Spare& spare) {
  const bool is_data = spare.kind == PageKind::kData;
  if (!is_data && (spare.kind != PageKind::kParity || !striping.has_parity)) return std::nullopt;
  const std::uint32_t stripe = is_data ? spare.logical / striping.data : spare.logical;
  if (stripe >= striping.stripes) return std::nullopt;
  return stripe * striping.width + (is_data ? spare.logical % striping.data : striping.data);
}

}  // namespace omniflash::sim::image
