// The header that opens an image and, from version 2 on, also ends it.
#pragma once

#include <vector>

#include "sim/model/image/format.hpp"

namespace omniflash::sim::image {

struct Header {
  Profile profile;
  bool raw = false;
  std::uint32_t version = kVersion;
  // As it is, or is to be, in the current version. An older one differs only in its first sector.
  std::vector<std::byte> bytes;
  std::array<bool, 2> damaged{};  // for each copy
};

Header make_header(const Profile& profile, bool raw);

// Throws InputError if the file is foreign, truncated or newer, or has no sound header.
Header read_header(const File& file);

}  // namespace omniflash::sim::image
