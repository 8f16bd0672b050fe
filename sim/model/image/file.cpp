#include "sim/model/image/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

#include "driver/abi/units.hpp"
#include "driver/base/error.hpp"

namespace omniflash::sim::image {
namespace {

std::string describe(const std::filesystem::path& path, std::string_view action, int code) {
  return fmt::format("{}: cannot {}: {}", path.string(), action, std::strerror(code));
}

bool means_full(int code) { return code == ENOSPC || code == EDQUOT; }

}  // namespace

void fail(const std::filesystem::path& path, std::string_view action, int code) {
  const bool bad_path = code == ENOENT || code == EISDIR || code == ENOTDIR || code == EACCES;
  if (bad_path) throw InputError(describe(path, action, code));
  throw Error(describe(path, action, code));
}

File::File(const std::filesystem::path& path, bool read_only, const std::filesystem::path& name)
    : path_(name.empty() ? path : name),
      read_only_(read_only),
      descriptor_([&] { return open_for_best_use(path); }) {
  if (descriptor_.get() < 0) fail(path_, "open the image", open_error_);
  if (std::filesystem::is_directory(path)) fail(path_, "open the image", EISDIR);
  lock();
}

// A child that is being forked has the file for a moment more, so closing it might not be enough.
File::~File() {
  const flock all{.l_type = F_UNLCK, .l_whence = SEEK_SET};
  fcntl(descriptor_.get(), F_OFD_SETLK, &all);
}

int File::open_for_best_use(const std::filesystem::path& path) {
  constexpr int kFlags = O_CLOEXEC | O_NONBLOCK;  // a named pipe must not hold the process up
  int number = read_only_ ? -1 : open(path.c_str(), O_RDWR | kFlags);
  if (number < 0 && (read_only_ || errno == EROFS || errno == EACCES || errno == EPERM)) {
    read_only_ = true;
    number = open(path.c_str(), O_RDONLY | kFlags);
  }
  open_error_ = errno;
  return number;
}

// The lock belongs to the open file, so that it holds against this process too, and goes when the
// owner dies. Such a lock reports no process, so its length carries the number.
void File::lock() const {
  flock wanted{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = getpid()};
  if (read_only_) wanted.l_type = F_RDLCK;
  if (fcntl(descriptor_.get(), F_OFD_SETLK, &wanted) == 0) return;
  if (errno != EAGAIN && errno != EACCES) fail(path_, "lock it", errno);
  fcntl(descriptor_.get(), F_OFD_GETLK, &wanted);
  throw Error(
      fmt::format("{}: in use by process {}; stop it, or share the drive with `omniflash mount`",
                  path_.string(), wanted.l_len));
}

std::uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_.get(), &status) != 0) fail(path_, "examine it", errno);
  return status.st_size;
}

std::uint64_t File::free_bytes() const {
  struct statvfs disk{};
  if (fstatvfs(descriptor_.get(), &disk) != 0 || disk.f_blocks == 0) return ~std::uint64_t{0};
  return (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize;
}

void File::read(std::uint64_t offset, std::span<std::byte> target) const {
  home_.require();
  while (!target.empty()) {
    ssize_t got =
        pread(descriptor_.get(), target.data(), target.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0 && errno != EIO && errno != EBADMSG) fail(path_, "read the image", errno);
    if (got <= 0) {
      got = static_cast<ssize_t>(std::min(target.size(), kPageBytes - offset % kPageBytes));
      std::memset(target.data(), 0, got);
    }
    offset += got;
    target = target.subspan(got);
  }
}

void File::expect_random_reads() const {
  posix_fadvise(descriptor_.get(), 0, 0, POSIX_FADV_RANDOM);
}

void File::write(std::uint64_t offset, Bytes source) {
  iovec piece{const_cast<std::byte*>(source.data()), source.size()};
  write_pieces(offset, {&piece, 1});
}

void File::write_pieces(std::uint64_t offset, std::span<iovec> pieces) {
  require_running();
  while (!pieces.empty()) {
    const auto count = static_cast<int>(std::min<std::size_t>(pieces.size(), IOV_MAX));
    const ssize_t wrote =
        pwritev(descriptor_.get(), pieces.data(), count, static_cast<off_t>(offset));
    if (wrote < 0 && errno == EINTR) continue;
    if (wrote < 0) {
      stop_after(means_full(errno) ? "grow the image (what was acknowledged is safe in it)"
                                   : "write the image",
                 errno);
    }
    offset += wrote;
    auto rest = static_cast<std::size_t>(wrote);
    for (; !pieces.empty() && pieces[0].iov_len <= rest; pieces = pieces.subspan(1)) {
      rest -= pieces[0].iov_len;
    }
    if (rest == 0) continue;
    pieces[0] = {static_cast<std::byte*>(pieces[0].iov_base) + rest, pieces[0].iov_len - rest};
  }
}

void File::stage(std::uint64_t offset, Bytes source) {
  staged_.push_back({offset, static_cast<std::uint32_t>(staging_.size()),
                     static_cast<std::uint32_t>(source.size())});
  staging_.insert(staging_.end(), source.begin(), source.end());
}

bool File::is_staged(std::uint64_t offset) const {
  return std::ranges::find(staged_, offset, &Staged::offset) != staged_.end();
}

void File::flush() {
  std::ranges::sort(staged_, {}, [](const Staged& one) { return std::pair(one.offset, one.from); });
  std::vector<iovec> pieces;
  for (auto next = staged_.begin(); next != staged_.end(); pieces.clear()) {
    const std::uint64_t start = next->offset;
    for (std::uint64_t end = start; next != staged_.end() && next->offset == end; ++next) {
      pieces.push_back({&staging_[next->from], next->bytes});
      end += next->bytes;
    }
    write_pieces(start, pieces);
  }
  staged_.clear();
  staging_.clear();
}

void File::resize(std::uint64_t bytes) {
  require_running();
  if (ftruncate(descriptor_.get(), static_cast<off_t>(bytes)) != 0) stop_after("size it", errno);
}

// Not every file system can, and nothing but space depends on it.
void File::discard(std::uint64_t offset, std::uint64_t bytes) {
  require_running();
  fallocate(descriptor_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(offset), static_cast<off_t>(bytes));
}

void File::write_back(std::uint64_t offset, std::uint64_t bytes) const {
  sync_file_range(descriptor_.get(), static_cast<off_t>(offset), static_cast<off_t>(bytes),
                  SYNC_FILE_RANGE_WRITE);
}

void File::sync() {
  home_.require();
  const std::lock_guard lock(syncing_);
  require_running();
  if (read_only_ || fdatasync(descriptor_.get()) == 0) return;
  const int code = errno;
  // Linux keeps the pages that it failed to write, as clean ones. The next open must not see them.
  posix_fadvise(descriptor_.get(), 0, 0, POSIX_FADV_DONTNEED);
  stop_after("sync the image", code);
}

void File::stop(const std::string& reason) {
  std::call_once(stopping_, [&] {
    failure_ = reason;
    stopped_ = true;
  });
}

void File::require_running() const {
  home_.require();
  if (stopped_) throw Error(failure_);
}

void File::stop_after(std::string_view action, int code) {
  stop(describe(path_, action, code));
  throw Error(failure_);
}

}  // namespace omniflash::sim::image
