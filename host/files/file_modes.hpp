// A file's kind as the type bits of st_mode.
#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "host/files/file_types.hpp"

namespace omniflash {

// In the order of FileKind, which starts at 1.
constexpr std::array<mode_t, 7> kTypeBits{S_IFREG,  S_IFDIR, S_IFLNK, S_IFIFO,
                                          S_IFSOCK, S_IFCHR, S_IFBLK};

constexpr mode_t type_bits(FileKind kind) { return kTypeBits[static_cast<std::size_t>(kind) - 1]; }

constexpr FileKind kind_of(mode_t mode) {
  const auto* found = std::ranges::find(kTypeBits, mode & S_IFMT);
  return found == kTypeBits.end() ? FileKind::kFile : FileKind(found - kTypeBits.begin() + 1);
}

}  // namespace omniflash
