// What makes a command valid. Nothing that fails here reaches the FTL or a lane.
#pragma once

#include "hls/dispatch/dispatch.hpp"

namespace omniflash {
namespace dispatch {

constexpr std::uint8_t kind_bit(SegmentKind kind) {
  return static_cast<std::uint8_t>(1U << static_cast<unsigned>(kind));
}

constexpr std::uint32_t range_count(const IoFields& io) {
  return static_cast<std::uint32_t>(io.first_page & 0xFFU) + 1;
}

Status check_pages(const Identity& identity, std::uint64_t first_page, std::uint64_t pages);
Status check_segment(const Identity& identity, const Segment& segment);
// All but the items of its list.
Status check_command(const Identity& identity, const Command& command);

}  // namespace dispatch
}  // namespace omniflash
