// The seeds and sizes of random tests, which the environment can change.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace omniflash::test {

inline std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

}  // namespace omniflash::test
