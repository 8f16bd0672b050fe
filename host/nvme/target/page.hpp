// Builds the structures that a host reads. The caller owns each page, and nothing here throws.
#pragma once

#include <algorithm>
#include <vector>

#include "host/nvme/protocol.hpp"

namespace omniflash::nvme {

using Page = std::vector<std::byte>;

template <typename Record>
void append(Page& page, const Record& record) {
  const Bytes bytes = bytes_of(record);
  page.insert(page.end(), bytes.begin(), bytes.end());
}

template <typename Record>
Page page_of(const Record& record) {
  Page page;
  append(page, record);
  return page;
}

inline void set_count(std::span<std::uint8_t, 16> field, std::uint64_t count) {
  std::memcpy(field.data(), &count, sizeof count);
}

// Gives as much of the page as `data` holds, and zeros after its end.
inline Status fill(Buffer data, const Page& page, std::uint64_t offset = 0) {
  if (offset > page.size() || offset % 4 != 0) return Status::kInvalidField;
  const Bytes part = Bytes(page).subspan(offset);
  std::ranges::fill(data, std::byte{0});
  std::ranges::copy(part.first(std::min(part.size(), data.size())), data.begin());
  return Status::kSuccess;
}

}  // namespace omniflash::nvme
