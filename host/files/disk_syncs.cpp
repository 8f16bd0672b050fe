#include "host/files/disk_syncs.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <mutex>

namespace omniflash {
namespace {

constexpr std::size_t kMaxOwed = 32;  // descriptors

}  // namespace

void DiskSyncs::owe(const std::string& path) {
  FileDescriptor opened(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  const bool held = opened && fstat(opened.get(), &status) == 0;
  std::unique_lock lock(*mutex_);
  // What cannot be opened, such as a directory that may be written and not read, has no fsync.
  if (!held) owes_everything_ = true;
  if (held) owed_.try_emplace({status.st_dev, status.st_ino}, std::move(opened), path);
  if (owed_.size() < kMaxOwed) return;
  lock.unlock();
  sync_owed();
}

void DiskSyncs::owe_parent(const std::string& path) {
  const std::filesystem::path named = path.substr(0, path.find_last_not_of('/') + 1);
  owe(named.has_parent_path() ? named.parent_path() : ".");
}

void DiskSyncs::settle() {
  sync_owed();
  const std::lock_guard guard(*mutex_);
  if (failure_) throw FileError(*failure_);
}

void DiskSyncs::sync_now(int descriptor, const std::string& name) {
  // Some file systems sync no directory.
  if (fsync(descriptor) == 0 || errno == EINVAL) return;
  const FileError error(errno, name);
  const std::lock_guard guard(*mutex_);
  if (!failure_) failure_ = error;
  throw FileError(error);
}

void DiskSyncs::sync_owed() {
  const std::lock_guard syncing(*syncing_);
  std::unique_lock lock(*mutex_);
  const auto owed = std::exchange(owed_, {});
  const bool everything = std::exchange(owes_everything_, false);
  lock.unlock();
  if (everything) ::sync();
  for (const auto& [key, one] : owed) {
    try {
      sync_now(one.descriptor.get(), one.path);
    } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): settle throws it
    }
  }
}

}  // namespace omniflash
