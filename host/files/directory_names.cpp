#include "host/files/directory_names.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <filesystem>

#include "host/files/disk_file.hpp"
#include "host/files/file_modes.hpp"
#include "host/files/path.hpp"
#include "host/files/timestamp.hpp"

namespace omniflash {

namespace fs = std::filesystem;

constexpr std::uint32_t kUnchanged = ~0U;  // for chown

DirectoryNames::DirectoryNames(Clock& clock, std::string root)
    : root_(std::move(root)), syncs_(clock) {
  if (root_.empty()) return;
  const FileDescriptor opened(
      checked(::open(root_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), root_));
  root_ = fs::absolute(root_);
}

std::string DirectoryNames::locate(FilePath path) const {
  if (path.base != 0) throw FileError(ENOTSUP, "a directory drive finds no file by its id");
  if (root_.empty() && path.text.find('\0') == std::string_view::npos)
    return std::string(path.text);
  std::string located = root_;
  for (const std::string_view name : split_path(path.text)) located.append("/").append(name);
  return located;
}

FileInfo DirectoryNames::describe(const struct stat& status, FileId id) {
  constexpr std::uint64_t kSectorBytes = 512;
  return {.id = id,
          .kind = kind_of(status.st_mode),
          .size = S_ISDIR(status.st_mode) ? 0 : static_cast<std::uint64_t>(status.st_size),
          .stored_bytes = status.st_blocks * kSectorBytes,
          .mode = status.st_mode & ALLPERMS,
          .owner = status.st_uid,
          .group = status.st_gid,
          .modified_ns = to_nanos(status.st_mtim),
          .accessed_ns = to_nanos(status.st_atim),
          .changed_ns = to_nanos(status.st_ctim),
          .links = static_cast<std::uint32_t>(status.st_nlink),
          .device = status.st_rdev};
}

// A new name or new attributes move the change time, which is no reason to drop the cached data.
template <typename Change>
void DirectoryNames::keeping_cache(const std::string& located, const Change& change) {
  struct stat status{};
  const FileId id = ::stat(located.c_str(), &status) == 0 ? id_of(status) : 0;
  change();
  if (id != 0) accept_changes(id);
}

// A device may act on being opened, so its directory stands in.
void DirectoryNames::owe_attributes(const std::string& located) {
  std::error_code unknown;
  fs::is_other(located, unknown) ? syncs_.owe_parent(located) : syncs_.owe(located);
}

// Like open, this follows a symbolic link, unless that leads nowhere.
FileInfo DirectoryNames::stat(FilePath path) {
  const std::string located = locate(path);
  struct stat status{};
  if (::stat(located.c_str(), &status) != 0) checked(lstat(located.c_str(), &status), path.text);
  return describe(status, id_of(status));
}

std::vector<DirectoryEntry> DirectoryNames::list(FilePath path) {
  const std::string located = locate(path);
  std::vector<DirectoryEntry> entries;
  std::error_code error;
  for (fs::directory_iterator next(located.empty() ? "." : located, error), end;
       !error && next != end; next.increment(error)) {
    struct stat status{};
    if (lstat(next->path().c_str(), &status) != 0) continue;  // it has gone meanwhile
    entries.push_back({next->path().filename(), describe(status, id_of(status))});
  }
  if (error) throw FileError(error.value(), path.text);
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  return entries;
}

FileInfo DirectoryNames::make(FilePath path, const NewFile& file) {
  const std::string located = locate(path);
  const char* name = located.c_str();
  if (file.kind == FileKind::kDirectory) {
    checked(mkdir(name, file.mode.value_or(ACCESSPERMS)), path.text);
  } else if (file.kind == FileKind::kSymlink) {
    checked(symlink(file.target.c_str(), name), path.text);
  } else {
    const mode_t mode = type_bits(file.kind) | (file.mode.value_or(DEFFILEMODE) & ALLPERMS);
    checked(mknod(name, mode, file.device), path.text);
  }
  syncs_.owe_parent(located);
  if (file.owner || file.group) {
    checked(lchown(name, file.owner.value_or(kUnchanged), file.group.value_or(kUnchanged)),
            path.text);
  }
  struct stat status{};
  checked(lstat(name, &status), path.text);
  return describe(status, 0);
}

void DirectoryNames::link(FilePath existing, FilePath path) {
  const std::string source = locate(existing);
  const std::string target = locate(path);
  keeping_cache(source, [&] { checked(::link(source.c_str(), target.c_str()), path.text); });
  syncs_.owe_parent(target);
}

std::string DirectoryNames::read_symlink(FilePath path) {
  std::error_code error;
  std::string target = fs::read_symlink(locate(path), error);
  if (error) throw FileError(error.value(), path.text);
  return target;
}

void DirectoryNames::set_attributes(FilePath path, const AttributeChange& change) {
  const std::string located = locate(path);
  const char* name = located.c_str();
  const auto time_of = [](const std::optional<std::int64_t>& nanos) {
    return nanos ? to_timespec(*nanos) : timespec{0, UTIME_OMIT};
  };
  keeping_cache(located, [&] {
    if (change.owner || change.group) {
      checked(chown(name, change.owner.value_or(kUnchanged), change.group.value_or(kUnchanged)),
              path.text);
    }
    if (change.mode) checked(chmod(name, *change.mode), path.text);
    const std::array times{time_of(change.accessed_ns), time_of(change.modified_ns)};
    checked(utimensat(AT_FDCWD, name, times.data(), 0), path.text);
  });
  owe_attributes(located);
}

ExtendedAttributes DirectoryNames::extended_attributes(FilePath path) {
  const std::string located = locate(path);
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  names.resize(checked(listxattr(located.c_str(), names.data(), names.size()), path.text));
  ExtendedAttributes found;
  for (std::size_t at = 0; at < names.size(); at = names.find('\0', at) + 1) {
    const ssize_t bytes = getxattr(located.c_str(), &names[at], value.data(), value.size());
    found.emplace(&names[at], value.substr(0, checked(bytes, path.text)));
  }
  return found;
}

void DirectoryNames::set_extended_attribute(FilePath path, std::string_view name,
                                            std::optional<std::string_view> value) {
  const std::string located = locate(path);
  const std::string key(name);
  keeping_cache(located, [&] {
    checked(value ? setxattr(located.c_str(), key.c_str(), value->data(), value->size(), 0)
                  : removexattr(located.c_str(), key.c_str()),
            path.text);
  });
  owe_attributes(located);
}

void DirectoryNames::rename(FilePath from, FilePath to) {
  const std::string source = locate(from);
  const std::string target = locate(to);
  keeping_cache(source, [&] { checked(std::rename(source.c_str(), target.c_str()), to.text); });
  syncs_.owe_parent(source);
  syncs_.owe_parent(target);
}

void DirectoryNames::unlink(FilePath path) {
  checked(::unlink(locate(path).c_str()), path.text);
  syncs_.owe_parent(locate(path));
}

void DirectoryNames::remove_directory(FilePath path) {
  if (locate(path) == root_) throw FileError(EBUSY, path.text);
  checked(rmdir(locate(path).c_str()), path.text);
  syncs_.owe_parent(locate(path));
}

Space DirectoryNames::space() {
  struct statvfs status{};
  checked(statvfs(root_.empty() ? "." : root_.c_str(), &status), root_);
  return {status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
}

}  // namespace omniflash
