#include "host/replay/checker.hpp"

#include <algorithm>
#include <cstring>

namespace omniflash {

ReplayChecker::ReplayChecker(std::uint32_t capacity_pages, bool aged, std::size_t bytes)
    : histories_(capacity_pages * sizeof(History)), aged_(aged), bytes_(bytes) {}

void ReplayChecker::fill(std::byte* data, std::uint32_t page, std::uint32_t version) const {
  if (bytes_ == kPageBytes) return sim::fill_pattern(data, page, version);
  const sim::StandIn stand_in = sim::pattern_stand_in(page, version);
  std::memcpy(data, &stand_in, sizeof stand_in);
}

std::uint32_t ReplayChecker::begin_write(std::uint32_t page, std::byte* data) {
  History& record = history(page);
  ++record.sent;
  if (data == nullptr) record.last_trim = record.sent;
  if (data != nullptr) fill(data, page, record.sent);
  return record.sent;
}

void ReplayChecker::end_write(std::uint32_t page, std::uint32_t version) {
  history(page).acknowledged = std::max(history(page).acknowledged, version);
}

bool ReplayChecker::is_allowed(std::uint32_t page, std::uint32_t oldest,
                               const std::byte* data) const {
  const History& record = history(page);
  std::byte expected[kPageBytes];
  for (std::uint32_t version = aged_ ? oldest : std::max(oldest, 1U); version <= record.sent;
       ++version) {
    fill(expected, page, version);
    if (std::memcmp(expected, data, bytes_) == 0) return true;
  }
  const bool may_be_zeros = (oldest == 0 && !aged_) || record.last_trim >= std::max(oldest, 1U);
  return may_be_zeros &&
         std::all_of(data, data + bytes_, [](std::byte byte) { return byte == std::byte{}; });
}

void ReplayChecker::end_read(std::uint32_t page, std::uint32_t oldest_allowed,
                             const std::byte* data) {
  ++checked_;
  if (!is_allowed(page, oldest_allowed, data)) ++mismatches_;
}

}  // namespace omniflash
