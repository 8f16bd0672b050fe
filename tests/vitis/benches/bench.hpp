// These benches also run inside Vitis, so they are plain C++14 with no test library.
#pragma once

#include <cstdio>
#include <cstdlib>

#define REQUIRE(condition)                                              \
  if (!(condition)) {                                                   \
    std::printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
    std::exit(1);                                                       \
  }
