#include "host/files/directory_names.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <mutex>

#include "host/files/disk_file.hpp"
#include "host/files/path.hpp"
#include "host/files/timestamp.hpp"

namespace omniflash {

namespace fs = std::filesystem;

DirectoryNames::DirectoryNames(Clock& clock, std::string root)
    : root_(std::move(root)), syncing_(clock.make_mutex()), mutex_(clock.make_mutex()) {
  if (root_.empty()) return;
  const FileDescriptor opened(
      checked(::open(root_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), root_));
  root_ = fs::absolute(root_);
}

std::string DirectoryNames::locate(std::string_view path) const {
  if (root_.empty() && path.find('\0') == std::string_view::npos) return std::string(path);
  std::string located = root_;
  for (const std::string_view name : split_path(path)) located.append("/").append(name);
  return located;
}

FileInfo DirectoryNames::describe(const struct stat& status, FileId id) {
  constexpr std::uint64_t kSectorBytes = 512;
  return {.id = id,
          .kind = S_ISDIR(status.st_mode)   ? FileKind::kDirectory
                  : S_ISLNK(status.st_mode) ? FileKind::kSymlink
                                            : FileKind::kFile,
          .size = S_ISDIR(status.st_mode) ? 0 : static_cast<std::uint64_t>(status.st_size),
          .stored_bytes = status.st_blocks * kSectorBytes,
          .mode = status.st_mode & ALLPERMS,
          .owner = status.st_uid,
          .group = status.st_gid,
          .modified_ns = to_nanos(status.st_mtim)};
}

// Like open, this follows a symbolic link, unless that leads nowhere.
FileInfo DirectoryNames::stat(std::string_view path) {
  const std::string located = locate(path);
  struct stat status{};
  if (::stat(located.c_str(), &status) != 0) checked(lstat(located.c_str(), &status), path);
  return describe(status, id_of(status));
}

std::vector<DirectoryEntry> DirectoryNames::list(std::string_view path) {
  const std::string located = locate(path);
  std::vector<DirectoryEntry> entries;
  std::error_code error;
  for (fs::directory_iterator next(located.empty() ? "." : located, error), end;
       !error && next != end; next.increment(error)) {
    struct stat status{};
    if (lstat(next->path().c_str(), &status) != 0) continue;  // it has gone meanwhile
    entries.push_back({next->path().filename(), describe(status, id_of(status))});
  }
  if (error) throw FileError(error.value(), path);
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  return entries;
}

void DirectoryNames::make_directory(std::string_view path) {
  checked(mkdir(locate(path).c_str(), ACCESSPERMS), path);
  note_parent_changed(locate(path));
}

void DirectoryNames::make_symlink(std::string_view target, std::string_view path) {
  checked(symlink(std::string(target).c_str(), locate(path).c_str()), path);
  note_parent_changed(locate(path));
}

std::string DirectoryNames::read_symlink(std::string_view path) {
  std::error_code error;
  std::string target = fs::read_symlink(locate(path), error);
  if (error) throw FileError(error.value(), path);
  return target;
}

void DirectoryNames::set_attributes(std::string_view path, const AttributeChange& change) {
  constexpr std::uint32_t kUnchanged = ~0U;
  const std::string located = locate(path);
  if (change.owner || change.group) {
    checked(chown(located.c_str(), change.owner.value_or(kUnchanged),
                  change.group.value_or(kUnchanged)),
            path);
  }
  if (change.mode) checked(chmod(located.c_str(), *change.mode), path);
  if (change.modified_ns) {
    const std::array times{timespec{0, UTIME_OMIT}, to_timespec(*change.modified_ns)};
    checked(utimensat(AT_FDCWD, located.c_str(), times.data(), 0), path);
  }
  note_changed(located);
}

void DirectoryNames::rename(std::string_view from, std::string_view to) {
  sync_changed();  // paths that wait for it may be about to change
  checked(std::rename(locate(from).c_str(), locate(to).c_str()), to);
  note_parent_changed(locate(from));
  note_parent_changed(locate(to));
}

void DirectoryNames::unlink(std::string_view path) {
  checked(::unlink(locate(path).c_str()), path);
  note_parent_changed(locate(path));
}

void DirectoryNames::remove_directory(std::string_view path) {
  if (locate(path) == root_) throw FileError(EBUSY, path);
  checked(rmdir(locate(path).c_str()), path);
  note_parent_changed(locate(path));
}

Space DirectoryNames::space() {
  struct statvfs status{};
  checked(statvfs(root_.empty() ? "." : root_.c_str(), &status), root_);
  return {status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
}

void DirectoryNames::note_changed(const std::string& located) {
  const std::lock_guard guard(*mutex_);
  changed_.insert(located);
}

void DirectoryNames::note_parent_changed(const std::string& located) {
  const fs::path parent = fs::path(located).parent_path();
  note_changed(parent.empty() ? "." : parent);
}

void DirectoryNames::sync_changed() {
  const std::lock_guard syncing(*syncing_);
  std::set<std::string> paths;
  {
    const std::lock_guard guard(*mutex_);
    paths.swap(changed_);
  }
  for (const std::string& path : paths) {
    // What has gone or cannot be read needs no sync, and some file systems sync no directory.
    const FileDescriptor opened(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (opened && fsync(opened.get()) != 0 && errno != EINVAL) throw FileError(errno, path);
  }
}

}  // namespace omniflash
