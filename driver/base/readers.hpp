// Who may read some data besides its owner, so that a copy of it can be kept to them.
#pragma once

#include <cstdint>
#include <optional>

namespace omniflash {

struct Readers {
  bool everyone = true;
  std::optional<std::uint32_t> group;  // if not everyone

  static Readers only_owner() { return {false, {}}; }
  static Readers of_mode(std::uint32_t mode, std::uint32_t group);
  // Of an open file. A pipe or a terminal says nothing of its data, and so excludes nobody.
  static Readers of_file(int descriptor);

  // Those who are among both.
  Readers operator&(const Readers& other) const;

  // `mode`, of a file in `file_group`, without what it grants to anyone else.
  std::uint32_t limit(std::uint32_t mode, std::optional<std::uint32_t> file_group) const;
  // The same, for the mode that an open file has or is to have. It heeds access control lists.
  std::uint32_t limit_for(int descriptor, std::uint32_t mode) const;
};

}  // namespace omniflash
