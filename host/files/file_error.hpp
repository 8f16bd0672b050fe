#pragma once

#include <string>
#include <string_view>
#include <system_error>

#include "driver/base/error.hpp"

namespace omniflash {

// A file operation failed for a reason that POSIX has a number for. Python sees an OSError.
class FileError : public Error {
 public:
  FileError(int code, std::string_view path)
      : Error((path.empty() ? std::string() : std::string(path) + ": ") +
              std::generic_category().message(code)),
        code_(code),
        path_bytes_(path.size()) {}

  int code() const { return code_; }
  std::string_view path() const { return {what(), path_bytes_}; }

 private:
  int code_;
  std::size_t path_bytes_;
};

}  // namespace omniflash
