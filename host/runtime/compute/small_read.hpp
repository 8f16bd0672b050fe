// A read that an operation makes for itself, such as of a header, beside those of its parts.
#pragma once

#include <fmt/core.h>

#include <span>
#include <string_view>

#include "driver/base/error.hpp"
#include "host/runtime/cache/file.hpp"

namespace omniflash::compute {

// Returns how many of the bytes crossed the link.
inline std::uint64_t read_counting(const File& file, std::uint64_t offset,
                                   std::span<std::byte> into, std::string_view name) {
  const Residency cached = file.residency(offset, into.size());
  if (file.read(offset, into) != into.size()) {
    throw Error(fmt::format("{}: the file shrank while it was read", name));
  }
  return cached.device_bytes + cached.storage_bytes;
}

}  // namespace omniflash::compute
