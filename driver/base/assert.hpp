// Invariants of the host's own code. They are checked in every build, since going on with a broken
// one could write wrong bytes. Bad input is never an assertion: it throws InputError.
#pragma once

namespace omniflash {

// Prints the broken invariant and aborts.
[[noreturn]] void invariant_failed(const char* condition, const char* file, int line);

}  // namespace omniflash

#define OMNIFLASH_ASSERT(condition) \
  ((condition) ? void() : ::omniflash::invariant_failed(#condition, __FILE__, __LINE__))
