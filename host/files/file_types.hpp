// What calls on files take, give and throw. All are plain values, which any thread may copy.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "driver/base/error.hpp"

namespace omniflash {

// Names a file for as long as it is open, whatever happens to its path.
using FileId = std::uint64_t;

constexpr std::uint64_t kMaxFileBytes = std::uint64_t{1} << 60U;

enum class FileKind : std::uint8_t {
  kFile = 1,
  kDirectory = 2,
  kSymlink = 3,
  kFifo = 4,
  kSocket = 5,
  kCharacterDevice = 6,
  kBlockDevice = 7,
};

// Any string serves as a path from the drive's root. It owns no text, so it is only an argument.
struct FilePath {
  FilePath() = default;
  template <std::convertible_to<std::string_view> Text>
  FilePath(const Text& path) : text(path) {}  // NOLINT(google-explicit-constructor)
  // From the file with this id, as openat(2) starts from a descriptor. With no text it is that file
  // itself, even if it is open and has lost its name. A directory drive throws ENOTSUP.
  explicit FilePath(FileId from, std::string_view path = {}) : base(from), text(path) {}

  FileId base = 0;
  std::string_view text;
};

enum class OpenMode : std::uint8_t {
  kRead,
  kUpdate,     // read and write a file that exists
  kCreate,     // the same, and create it if it does not
  kCreateNew,  // the same, and fail if it does
  kDraft,      // a new file with no name, which replaces the path when published, or else vanishes
};

struct FileInfo {
  FileId id = 0;
  FileKind kind = FileKind::kFile;
  std::uint64_t size = 0;
  std::uint64_t stored_bytes = 0;  // less than the size where there are holes
  std::uint32_t mode = 0;          // permission bits
  std::uint32_t owner = 0;
  std::uint32_t group = 0;
  std::int64_t modified_ns = 0;  // since 1970
  std::int64_t accessed_ns = 0;
  std::int64_t changed_ns = 0;  // of the data, the attributes or the names
  std::uint32_t links = 0;
  std::uint64_t device = 0;  // the number that a device's file stands for
};

// What is not given is the usual mode, and this process's user and group. In a directory with the
// set-group-ID bit, the group is the directory's, and a new directory gets the bit.
struct NewFile {
  FileKind kind = FileKind::kFile;
  std::optional<std::uint32_t> mode;
  std::optional<std::uint32_t> owner;
  std::optional<std::uint32_t> group;
  std::uint64_t device = 0;
  std::string target;  // of a symbolic link
};

// Values by name, such as "user.origin".
using ExtendedAttributes = std::map<std::string, std::string, std::less<>>;

struct AttributeChange {
  std::optional<std::uint32_t> mode;
  std::optional<std::uint32_t> owner;
  std::optional<std::uint32_t> group;
  std::optional<std::int64_t> modified_ns;
  std::optional<std::int64_t> accessed_ns;
};

struct DirectoryEntry {
  std::string name;
  FileInfo info;
};

struct Space {
  std::uint64_t total_bytes = 0;
  std::uint64_t free_bytes = 0;
};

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
