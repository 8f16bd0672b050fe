#include "host/files/disk_file.hpp"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <vector>

#include "host/files/host_pages.hpp"

namespace omniflash {
namespace {

constexpr std::uint64_t kBouncePages = 256;

bool same_file(const FileDescriptor& one, const FileDescriptor& other) {
  struct stat first{};
  struct stat second{};
  return fstat(one.get(), &first) == 0 && fstat(other.get(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool aligned(std::span<const HostRun> runs) {
  return std::ranges::all_of(runs, [](const HostRun& run) {
    return reinterpret_cast<std::uintptr_t>(run.address) % kPageBytes == 0;
  });
}

std::uint64_t bytes_in(std::span<const HostRun> runs) {
  return (runs.back().first_page + runs.back().pages - runs.front().first_page) * kPageBytes;
}

// The memory of `bytes` bytes of the runs, after the first `skip`.
std::vector<iovec> slice(std::span<const HostRun> runs, std::uint64_t skip, std::uint64_t bytes) {
  std::vector<iovec> parts;
  for (const HostRun& run : runs) {
    const std::uint64_t skipped = std::min(skip, run.pages * kPageBytes);
    const std::uint64_t taken = std::min(bytes, run.pages * kPageBytes - skipped);
    if (taken > 0) parts.push_back({run.address + skipped, taken});
    skip -= skipped;
    bytes -= taken;
  }
  return parts;
}

// Calls visit(bounce, parts) for each stretch of unaligned runs that fits one aligned buffer.
template <typename Visit>
void bounce(std::span<const HostRun> runs, const Visit& visit) {
  const std::uint64_t pages = bytes_in(runs) / kPageBytes;
  const HostPages buffer(std::min(pages, kBouncePages));
  for (std::uint64_t done = 0; done < pages; done += kBouncePages) {
    const HostRun run{runs[0].first_page + done, std::min(kBouncePages, pages - done),
                      buffer.data()};
    visit(run, slice(runs, done * kPageBytes, run.pages * kPageBytes));
  }
}

}  // namespace

void DiskFile::adopt(FileDescriptor opened, const std::string& path, bool writable, bool direct) {
  if (first_.buffered && (!writable || writer_ != nullptr)) return;
  Descriptors& set = first_.buffered ? second_ : first_;
  if (direct) {
    const int access = writable ? O_RDWR : O_RDONLY;
    FileDescriptor again(::open(path.c_str(), access | O_DIRECT | O_CLOEXEC | O_NONBLOCK));
    if (again && same_file(again, opened)) set.direct = std::move(again);
  }
  set.buffered = std::move(opened);
  if (writable) writer_ = &set;
}

struct stat DiskFile::status() const {
  struct stat found{};
  checked(fstat(first_.buffered.get(), &found), name_);
  return found;
}

void DiskFile::reserve(std::uint64_t offset, std::uint64_t bytes) const {
  while (fallocate(writer_.load()->buffered.get(), FALLOC_FL_KEEP_SIZE, offset, bytes) != 0) {
    if (errno == EOPNOTSUPP) return;
    if (errno != EINTR) throw FileError(errno, name_);
  }
}

void DiskFile::resize(std::uint64_t size) const {
  checked(ftruncate(writer_.load()->buffered.get(), size), name_);
}

void DiskFile::punch(std::uint64_t offset, std::uint64_t bytes) const {
  const int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
  checked(fallocate(writer_.load()->buffered.get(), mode, offset, bytes), name_);
}

// Files mostly enter the page cache from front to back, so the last byte speaks for the others.
bool DiskFile::in_memory(std::uint64_t offset, std::uint64_t bytes) const {
  std::byte last{};
  const iovec target{&last, 1};
  return !first_.direct &&
         preadv2(first_.buffered.get(), &target, 1, offset + bytes - 1, RWF_NOWAIT) == 1;
}

bool DiskFile::read(std::span<const HostRun> runs, std::uint64_t file_size) const {
  if (first_.direct && !aligned(runs)) {
    bool is_whole = true;
    bounce(runs, [&](HostRun run, const std::vector<iovec>& parts) {
      is_whole = read({&run, 1}, file_size) && is_whole;
      for (const iovec& part : parts) {
        std::memcpy(part.iov_base, run.address, part.iov_len);
        run.address += part.iov_len;
      }
    });
    return is_whole;
  }
  const std::uint64_t bytes = bytes_in(runs);
  const std::uint64_t done = move(runs, bytes, false);
  for (const iovec& rest : slice(runs, done, bytes)) std::memset(rest.iov_base, 0, rest.iov_len);
  return done == bytes || runs[0].first_page * kPageBytes + done >= file_size;
}

void DiskFile::write(std::span<const HostRun> runs, std::uint64_t file_size) const {
  if (writer_.load()->direct && !aligned(runs)) {
    return bounce(runs, [&](const HostRun& run, const std::vector<iovec>& parts) {
      std::byte* next = run.address;
      for (const iovec& part : parts) {
        std::memcpy(next, part.iov_base, part.iov_len);
        next += part.iov_len;
      }
      write({&run, 1}, file_size);
    });
  }
  const std::uint64_t start = runs[0].first_page * kPageBytes;
  const std::uint64_t bytes = std::min(bytes_in(runs), file_size - std::min(file_size, start));
  if (move(runs, bytes, true) < bytes) throw FileError(EIO, name_);
}

// Returns the bytes moved, which are fewer at the end of the file. O_DIRECT moves the whole pages,
// and what it cannot goes through the page cache.
std::uint64_t DiskFile::move(std::span<const HostRun> runs, std::uint64_t bytes,
                             bool writing) const {
  const Descriptors& set = writing ? *writer_.load() : first_;
  const std::uint64_t start = runs[0].first_page * kPageBytes;
  bool may_go_direct = static_cast<bool>(set.direct);
  std::uint64_t done = 0;
  while (done < bytes) {
    const std::uint64_t whole = (bytes - done) / kPageBytes * kPageBytes;
    const bool direct = may_go_direct && done % kPageBytes == 0 && whole > 0;
    const std::vector<iovec> parts = slice(runs, done, direct ? whole : bytes - done);
    const int count = std::min<std::size_t>(parts.size(), IOV_MAX);
    const int file = direct ? set.direct.get() : set.buffered.get();
    const ssize_t moved = (writing ? pwritev : preadv)(file, parts.data(), count, start + done);
    if (moved == 0) break;
    if (moved > 0) {
      done += moved;
    } else if (direct && (errno == EINVAL || errno == EFAULT)) {
      may_go_direct = false;
    } else if (errno != EINTR) {
      throw FileError(errno, name_);
    }
  }
  return done;
}

}  // namespace omniflash
