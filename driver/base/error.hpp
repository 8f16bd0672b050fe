// The two kinds of failure that reach a user. A message names the cause and, if there is one, the
// cure. Each owns its message, and may be thrown again on another thread.
#pragma once

#include <stdexcept>

namespace omniflash {

// The work failed: exit status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Bad usage or bad input: exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace omniflash
