#include "driver/base/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <random>

#include "driver/base/deferred_signals.hpp"
#include "driver/base/error.hpp"

namespace omniflash {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kPrivate = S_IRUSR | S_IWUSR;
constexpr int kOpenFlags = O_CLOEXEC | O_NOCTTY;
constexpr uid_t kSameOwner = -1;
constexpr flock kFirstByte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1};

[[noreturn]] void fail(const fs::path& name, int code) {
  throw fs::filesystem_error("cannot write", name, {code, std::generic_category()});
}

int checked(int result, const fs::path& name) {
  if (result < 0) fail(name, errno);
  return result;
}

struct stat status_of(int descriptor, const fs::path& name) {
  struct stat status{};
  checked(fstat(descriptor, &status), name);
  return status;
}

// Also follows a link to a file that is not there yet, as open() does.
fs::path behind_links(const fs::path& target) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  fs::path path = fs::absolute(target, error);
  for (int links = 0; fs::is_symlink(path, error); ++links) {
    if (links == kMostLinks) fail(target, ELOOP);
    path = path.parent_path() / fs::read_symlink(path);
  }
  if (!path.has_filename()) fail(target, target.empty() ? ENOENT : EISDIR);
  return path;
}

// A name beside `destination` that is removed again, unless it has been renamed.
class PassingName {
 public:
  explicit PassingName(const fs::path& destination)
      : path_(destination.parent_path() / fmt::format(".omniflash-{:x}", std::random_device()())) {}
  PassingName(const PassingName&) = delete;
  PassingName& operator=(const PassingName&) = delete;
  ~PassingName() { unlink(path_.c_str()); }

  const fs::path& path() const { return path_; }

 private:
  const DeferredSignals deferred_;
  fs::path path_;
};

FileDescriptor create_nameless(const fs::path& destination, mode_t mode, const fs::path& target) {
  const int made = open(destination.parent_path().c_str(), O_TMPFILE | O_RDWR | kOpenFlags, mode);
  if (made >= 0 || errno != EOPNOTSUPP) return FileDescriptor(checked(made, target));
  const PassingName name(destination);  // as on NFS and FUSE
  return FileDescriptor(
      checked(open(name.path().c_str(), O_CREAT | O_EXCL | O_RDWR | kOpenFlags, mode), target));
}

// The file to be replaced, or nothing. It must let us read or write, to show its locks.
FileDescriptor open_old(const fs::path& destination, const fs::path& target) {
  FileDescriptor found(open(destination.c_str(), O_PATH | O_CLOEXEC));
  if (!found && errno == ENOENT) return found;
  const mode_t kind = status_of(checked(found.get(), target), target).st_mode;
  if (S_ISDIR(kind)) fail(target, EISDIR);
  if (!S_ISREG(kind)) {
    throw InputError(fmt::format("{}: not a regular file; pipes and devices cannot be used here",
                                 target.string()));
  }
  FileDescriptor readable(open(destination.c_str(), O_RDONLY | O_NONBLOCK | kOpenFlags));
  if (readable) return readable;
  return FileDescriptor(checked(open(destination.c_str(), O_WRONLY | kOpenFlags), target));
}

using Attributes = std::map<std::string, std::string>;

std::optional<Attributes> attributes_of(int descriptor) {
  std::string names(XATTR_LIST_MAX, '\0');
  const ssize_t listed = flistxattr(descriptor, names.data(), names.size());
  if (listed < 0) return errno == EOPNOTSUPP ? std::optional(Attributes{}) : std::nullopt;
  Attributes found;
  for (ssize_t at = 0; at < listed;) {
    const std::string name(&names[at]);
    at += std::ssize(name) + 1;
    if (name == "security.capability") continue;  // it vouches for the old contents
    std::string value(XATTR_SIZE_MAX, '\0');
    const ssize_t bytes = fgetxattr(descriptor, name.c_str(), value.data(), value.size());
    if (bytes < 0) return std::nullopt;
    found[name] = value.substr(0, bytes);
  }
  return found;
}

// Access control lists and security labels are among these.
bool copy_attributes(int from, int to) {
  const std::optional<Attributes> wanted = attributes_of(from);
  std::optional<Attributes> held = attributes_of(to);
  if (!wanted || !held) return false;
  for (const auto& [name, value] : *held) {
    if (!wanted->contains(name) && fremovexattr(to, name.c_str()) != 0) return false;
  }
  return std::ranges::all_of(*wanted, [&](const auto& attribute) {
    const auto& [name, value] = attribute;
    return (held->contains(name) && held->at(name) == value) ||
           fsetxattr(to, name.c_str(), value.data(), value.size(), 0) == 0;
  });
}

// FAT has no modes and refuses to set one, but it then shows every file alike.
void set_mode(int descriptor, mode_t mode, const fs::path& name) {
  if (fchmod(descriptor, mode) != 0 && errno != EPERM && errno != EOPNOTSUPP) fail(name, errno);
}

void keep_to(int descriptor, const Readers& readers, const fs::path& name) {
  const mode_t mode = status_of(descriptor, name).st_mode & ALLPERMS;
  const mode_t limited = readers.limit_for(descriptor, mode);
  if (limited != mode && fchmod(descriptor, limited) != 0) {
    throw InputError(fmt::format(
        "{}: others could read private data in it, and its mode is not yours to change; name "
        "another file",
        name.string()));
  }
}

// Calls visit(begin, end, holds_data) for each stretch of a file, which may be sparse.
template <typename Visit>
void for_each_stretch(int file, off_t bytes, const Visit& visit) {
  for (off_t at = 0; at < bytes;) {
    off_t data = lseek(file, at, SEEK_DATA);
    if (data < 0) data = errno == ENXIO ? bytes : at;
    const off_t hole = data < bytes ? lseek(file, data, SEEK_HOLE) : bytes;
    if (data > at) visit(at, data, false);
    at = hole < 0 ? bytes : hole;
    if (at > data) visit(data, at, true);
  }
}

// Nothing of `to` changes until there is room for all.
void copy_contents(int from, int to, const fs::path& name) {
  const off_t bytes = status_of(from, name).st_size;
  const off_t old_bytes = status_of(to, name).st_size;
  for_each_stretch(from, bytes, [&](off_t begin, off_t end, bool holds_data) {
    if (!holds_data || fallocate(to, FALLOC_FL_KEEP_SIZE, begin, end - begin) == 0) return;
    if (errno != EOPNOTSUPP) fail(name, errno);
  });
  for_each_stretch(from, bytes, [&](off_t begin, off_t end, bool holds_data) {
    constexpr int kPunch = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
    if (!holds_data && (begin >= old_bytes || fallocate(to, kPunch, begin, end - begin) == 0))
      return;
    if (lseek(to, begin, SEEK_SET) < 0) fail(name, errno);
    while (begin < end) {
      const ssize_t sent = sendfile(to, from, &begin, end - begin);
      if (sent == 0 || (sent < 0 && errno != EINTR)) fail(name, sent == 0 ? EIO : errno);
    }
  });
  checked(ftruncate(to, bytes), name);
  checked(fsync(to), name);
}

[[noreturn]] void refuse_in_use(const fs::path& name) {
  throw InputError(fmt::format(
      "{}: is in use, as an open image is, and so cannot be overwritten; name another file",
      name.string()));
}

}  // namespace

void refuse_if_in_use(int descriptor, const fs::path& name) {
  flock holder = kFirstByte;
  if (fcntl(descriptor, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK) refuse_in_use(name);
}

OutputFile::OutputFile(fs::path target)
    : target_(std::move(target)), destination_(behind_links(target_)) {
  if (const FileDescriptor old = open_old(destination_, target_)) {
    refuse_if_in_use(old.get(), target_);
  }
  draft_ = create_nameless(destination_, kPrivate, target_);
}

fs::path OutputFile::path() const { return fmt::format("/proc/self/fd/{}", draft_.get()); }

void OutputFile::publish(const Readers& readers) {
  checked(fsync(draft_.get()), target_);
  const FileDescriptor old = open_old(destination_, target_);
  if (!old) return publish_new(readers);
  refuse_if_in_use(old.get(), target_);
  replace(old.get(), readers);
}

// The draft itself, where the file system can give it a name.
FileDescriptor OutputFile::named_copy(const fs::path& name) const {
  if (linkat(AT_FDCWD, path().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) {
    return FileDescriptor(checked(fcntl(draft_.get(), F_DUPFD_CLOEXEC, 0), target_));
  }
  FileDescriptor copy(
      checked(open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | kOpenFlags, kPrivate), target_));
  copy_contents(draft_.get(), copy.get(), target_);
  return copy;
}

void OutputFile::publish_new(const Readers& readers) {
  // An empty file shows what the umask, or the directory's default list, gives a new one.
  const FileDescriptor usual = create_nameless(destination_, DEFFILEMODE, target_);
  const mode_t mode = status_of(usual.get(), target_).st_mode & ALLPERMS;
  const PassingName name(destination_);
  const FileDescriptor fresh = named_copy(name.path());
  // Where this fails, the file's own group is shut out below.
  if (readers.group) std::ignore = fchown(fresh.get(), kSameOwner, *readers.group);
  set_mode(fresh.get(), readers.limit_for(fresh.get(), mode), target_);
  checked(std::rename(name.path().c_str(), destination_.c_str()), target_);
}

void OutputFile::replace(int old, const Readers& readers) {
  const struct stat was = status_of(old, target_);
  if (was.st_nlink == 1) {
    const mode_t mode = readers.limit_for(old, was.st_mode & ALLPERMS);
    const auto dress = [&](int file) {
      if (fchown(file, was.st_uid, was.st_gid) != 0 || !copy_attributes(old, file)) return false;
      set_mode(file, mode, target_);
      return true;
    };
    // First while it has no name, since an access list opens the file up as it is set.
    if (dress(draft_.get())) {
      const PassingName name(destination_);
      if (dress(named_copy(name.path()).get())) {
        if (std::rename(name.path().c_str(), destination_.c_str()) == 0) return;
        if (errno != EBUSY) fail(target_, errno);  // EBUSY: the file is a mount point
      }
    }
  }
  const FileDescriptor same(checked(open(destination_.c_str(), O_WRONLY | kOpenFlags), target_));
  const DeferredSignals deferred;
  keep_to(same.get(), readers, target_);
  copy_contents(draft_.get(), same.get(), target_);
}

FileDescriptor open_live_output(const fs::path& target, const Readers& readers) {
  FileDescriptor file(
      checked(open(target.c_str(), O_WRONLY | O_CREAT | kOpenFlags, kPrivate), target));
  if (!S_ISREG(status_of(file.get(), target).st_mode)) return file;
  if (fcntl(file.get(), F_OFD_SETLK, &kFirstByte) != 0 && (errno == EAGAIN || errno == EACCES)) {
    refuse_in_use(target);
  }
  keep_to(file.get(), readers, target);
  checked(ftruncate(file.get(), 0), target);
  return file;
}

}  // namespace omniflash
