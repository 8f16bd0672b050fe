// The FTL's kinds of number, kept apart so that they cannot be swapped.
#pragma once

#include <cstdint>

#include "hls/common/count.hpp"

namespace omniflash {
namespace ftl {

enum class LogicalPage : std::uint32_t {};
enum class StripeId : std::uint32_t {};
enum class PlaneId : std::uint32_t {};
// Both count from the start of their plane.
enum class PhysicalPage : std::uint32_t {};
enum class BlockId : std::uint32_t {};
// One page of one stripe, data or parity: the stripe times its width, plus the member's position.
enum class MemberId : std::uint32_t {};

template <typename Id>
constexpr std::uint32_t raw(Id id) {
  return static_cast<std::uint32_t>(id);
}

// The absent value of every kind above, and of every plain index.
constexpr std::uint32_t kNone = ~std::uint32_t{0};
constexpr auto kUnmapped = PhysicalPage(kNone);
constexpr auto kNoBlock = BlockId(kNone);
constexpr auto kNoMember = MemberId(kNone);

using omniflash::each;

// A set of positions in a stripe. Data comes first, and parity last.
using Members = std::uint32_t;

constexpr Members bit(std::uint32_t position) { return Members{1} << position; }
constexpr Members first_members(std::uint32_t count) {
  return count >= 32 ? ~Members{0} : bit(count) - 1;
}
constexpr std::uint32_t lowest(Members members) {
  return static_cast<std::uint32_t>(__builtin_ctz(members));
}
constexpr std::uint32_t count_of(Members members) {
  return static_cast<std::uint32_t>(__builtin_popcount(members));
}

}  // namespace ftl
}  // namespace omniflash
