#include "driver/base/assert.hpp"

#include <cstdio>
#include <cstdlib>

namespace omniflash {

void invariant_failed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "omniflash: a fault of its own, at %s:%d: %s does not hold\n", file, line,
               condition);
  std::abort();
}

}  // namespace omniflash
