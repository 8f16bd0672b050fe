// Gives every written page contents of its own, and checks each page that is read.
//
// A read that overlaps writes in flight may return any of them, so it must match a version from the
// last one acknowledged before it began to the last one sent before it ended.
#pragma once

#include <cstddef>
#include <cstdint>

#include "host/replay/replay.hpp"
#include "sim/model/nand/mapping.hpp"
#include "sim/model/nand/pattern.hpp"

namespace omniflash {

// How much of each page a replay carries.
inline std::size_t carried_bytes(Checking checking) {
  return checking == Checking::kWholePages ? kPageBytes : sizeof(sim::StandIn);
}

class ReplayChecker {
 public:
  // Pages start as version 0 of their pattern if `aged`, and otherwise as zeros. Only the first
  // `bytes` of each are looked at: a whole page or a stand-in.
  ReplayChecker(std::uint32_t capacity_pages, bool aged, std::size_t bytes);

  // Each returns what to pass to the matching call when the command ends. `data` is null for a
  // trim.
  std::uint32_t begin_write(std::uint32_t page, std::byte* data);
  std::uint32_t begin_read(std::uint32_t page) const { return history(page).acknowledged; }

  void end_write(std::uint32_t page, std::uint32_t version);
  void end_read(std::uint32_t page, std::uint32_t oldest_allowed, const std::byte* data);

  std::uint64_t checked_pages() const { return checked_; }
  std::uint64_t mismatches() const { return mismatches_; }

 private:
  struct History {
    std::uint32_t sent;
    std::uint32_t acknowledged;
    std::uint32_t last_trim;
  };

  History& history(std::uint32_t page) const { return histories_.at<History>()[page]; }
  void fill(std::byte* data, std::uint32_t page, std::uint32_t version) const;
  bool is_allowed(std::uint32_t page, std::uint32_t oldest, const std::byte* data) const;

  sim::Mapping histories_;
  bool aged_;
  std::size_t bytes_;
  std::uint64_t checked_ = 0;
  std::uint64_t mismatches_ = 0;
};

}  // namespace omniflash
