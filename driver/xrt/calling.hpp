// XRT throws standard exceptions with little context. This gives each the step that failed.
#pragma once

#include <string>
#include <string_view>

#include "driver/base/error.hpp"

namespace omniflash {

template <typename Call>
auto calling_xrt(std::string_view step, const Call& call, std::string_view cure = {}) {
  try {
    return call();
  } catch (const std::exception& error) {
    std::string message = "XRT could not " + std::string(step) + " (" + error.what() + ")";
    if (!cure.empty()) message.append("; ").append(cure);
    throw Error(message);
  }
}

}  // namespace omniflash
