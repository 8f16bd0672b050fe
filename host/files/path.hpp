#pragma once

#include <cerrno>
#include <string_view>
#include <vector>

#include "host/files/file_types.hpp"

namespace omniflash {

constexpr std::size_t kMaxNameBytes = 255;

// The names on the way from a store's root. "." and ".." are resolved as text, and a path that
// would leave the root is refused.
inline std::vector<std::string_view> split_path(std::string_view path) {
  if (path.find('\0') != std::string_view::npos) throw FileError(EINVAL, "a path with a NUL byte");
  std::vector<std::string_view> names;
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find('/'));
    rest.remove_prefix(name.size() < rest.size() ? name.size() + 1 : name.size());
    if (name.size() > kMaxNameBytes) throw FileError(ENAMETOOLONG, path);
    if (name == "..") {
      if (names.empty()) throw InputError(std::string(path) + ": this path leaves the drive");
      names.pop_back();
    } else if (!name.empty() && name != ".") {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace omniflash
