#include "tests/host/image/host_disk.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <span>

#include "driver/base/file_descriptor.hpp"

namespace omniflash::test {
namespace {

using Kind = DiskEvent::Kind;

void note(int descriptor, DiskEvent event) {
  const std::vector<std::uint64_t>& inodes = host_disk().inodes;
  struct stat status{};
  if (inodes.empty() || fstat(descriptor, &status) != 0) return;
  event.file = std::ranges::find(inodes, status.st_ino) - inodes.begin();
  if (event.file < inodes.size()) host_disk().events.push_back(std::move(event));
}

void set_sector(Contents& file, std::uint64_t number, const Sector& sector) {
  if (sector == Sector{}) {
    file.sectors.erase(number);
  } else {
    file.sectors[number] = sector;
  }
}

Sector sector_of(const Contents& file, std::uint64_t number) {
  const auto found = file.sectors.find(number);
  return found == file.sectors.end() ? Sector{} : found->second;
}

// Returns the sectors that it touched.
std::vector<std::uint64_t> apply(const DiskEvent& event, Contents& file) {
  std::vector<std::uint64_t> touched;
  const std::uint64_t end = event.offset + event.size;
  if (event.kind == Kind::kResize) file.size = event.offset;
  if (event.kind == Kind::kWrite) {
    for (auto n = event.offset / kSectorBytes; n * kSectorBytes < end; ++n) touched.push_back(n);
  } else if (event.kind != Kind::kSync) {
    for (auto next = file.sectors.lower_bound(event.offset / kSectorBytes);
         next != file.sectors.end() && next->first * kSectorBytes < end; ++next) {
      touched.push_back(next->first);
    }
  }
  for (const std::uint64_t number : touched) {
    Sector sector = sector_of(file, number);
    const std::uint64_t first = std::max(event.offset, number * kSectorBytes);
    const std::uint64_t count = std::min(end, (number + 1) * kSectorBytes) - first;
    if (event.kind == Kind::kWrite) {
      std::copy_n(&event.bytes[first - event.offset], count, &sector[first % kSectorBytes]);
    } else {
      std::fill_n(&sector[first % kSectorBytes], count, 0);
    }
    set_sector(file, number, sector);
  }
  return touched;
}

// Applies one file's events, but for the many writes that later ones replace.
void apply_all(std::span<const DiskEvent> events, std::size_t file, Contents& contents) {
  std::vector<bool> replaced;
  std::vector<const DiskEvent*> needed;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    if (event->file != file) continue;
    bool shows = event->kind != Kind::kWrite;
    const std::uint64_t end = event->offset + event->size;
    for (auto n = event->offset / kSectorBytes;
         event->kind == Kind::kWrite && n * kSectorBytes < end; ++n) {
      replaced.resize(std::max<std::size_t>(replaced.size(), n + 1));
      shows = shows || !replaced[n];
      if (n * kSectorBytes >= event->offset && (n + 1) * kSectorBytes <= end) replaced[n] = true;
    }
    if (shows) needed.push_back(&*event);
  }
  for (auto event = needed.rbegin(); event != needed.rend(); ++event) apply(**event, contents);
}

}  // namespace

Contents Contents::of(const std::filesystem::path& path) {
  Contents file{std::filesystem::file_size(path)};
  const FileDescriptor source(open(path.c_str(), O_RDONLY));
  for (off_t at = 0; (at = lseek(source.get(), at, SEEK_DATA)) >= 0;) {
    for (const off_t end = lseek(source.get(), at, SEEK_HOLE); at < end; at += kSectorBytes) {
      Sector sector{};
      EXPECT_GT(pread(source.get(), sector.data(), sector.size(), at), 0);
      set_sector(file, at / kSectorBytes, sector);
    }
  }
  return file;
}

void Contents::save(const std::filesystem::path& path) const {
  const FileDescriptor target(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600));
  std::vector<Sector> run;
  for (auto next = sectors.begin(); next != sectors.end(); run.clear()) {
    const std::uint64_t first = next->first;
    for (; next != sectors.end() && next->first == first + run.size(); ++next) {
      run.push_back(next->second);
    }
    const auto at = static_cast<off_t>(first * kSectorBytes);
    ASSERT_GT(pwrite(target.get(), run.data(), run.size() * kSectorBytes, at), 0);
  }
  std::filesystem::resize_file(path, size);
}

void HostDisk::watch(const std::vector<std::filesystem::path>& paths) {
  *this = {};
  for (const std::filesystem::path& path : paths) {
    struct stat status{};
    ASSERT_EQ(stat(path.c_str(), &status), 0);
    inodes.push_back(status.st_ino);
    at_start.push_back(Contents::of(path));
  }
}

std::vector<Contents> HostDisk::after_crash(std::size_t count, double chance, std::uint64_t grain,
                                            std::mt19937_64& random) const {
  std::bernoulli_distribution arrives(chance);
  std::vector<Contents> files;
  for (std::size_t file = 0; file < at_start.size(); ++file) {
    std::size_t synced = count;
    while (synced != 0 &&
           (events[synced - 1].file != file || events[synced - 1].kind != Kind::kSync)) {
      --synced;
    }
    Contents cached = at_start[file];
    apply_all(std::span(events).first(synced), file, cached);
    Contents& disk = files.emplace_back(cached);
    for (std::size_t index = synced; index < count; ++index) {
      if (events[index].file != file) continue;
      std::set<std::uint64_t> pieces;
      for (const std::uint64_t number : apply(events[index], cached)) pieces.insert(number / grain);
      if (events[index].kind == Kind::kResize && arrives(random)) disk.size = cached.size;
      for (const std::uint64_t piece : pieces) {
        if (!arrives(random)) continue;
        for (auto number = piece * grain; number < (piece + 1) * grain; ++number) {
          set_sector(disk, number, sector_of(cached, number));
        }
      }
    }
  }
  return files;
}

HostDisk& host_disk() {
  static HostDisk disk;
  return disk;
}

}  // namespace omniflash::test

using omniflash::test::host_disk;
using omniflash::test::Kind;
using omniflash::test::note;

extern "C" ssize_t pwritev(int descriptor, const iovec* pieces, int count, off_t offset) {
  if (host_disk().writes_left == 0) return errno = ENOSPC, -1;
  --host_disk().writes_left;
  std::vector<char> bytes;
  for (int i = 0; i < count; ++i) {
    const auto* first = static_cast<const char*>(pieces[i].iov_base);
    bytes.insert(bytes.end(), first, first + pieces[i].iov_len);
  }
  note(descriptor, {Kind::kWrite, 0, static_cast<std::uint64_t>(offset), bytes.size(), bytes});
  return pwrite(descriptor, bytes.data(), bytes.size(), offset);
}

extern "C" int fallocate(int descriptor, int mode, off_t offset, off_t bytes) {
  if ((mode & FALLOC_FL_PUNCH_HOLE) != 0) {
    note(descriptor,
         {Kind::kPunch, 0, static_cast<std::uint64_t>(offset), static_cast<std::uint64_t>(bytes)});
  }
  return static_cast<int>(syscall(SYS_fallocate, descriptor, mode, offset, bytes));
}

extern "C" int ftruncate(int descriptor, off_t bytes) noexcept {
  note(descriptor, {Kind::kResize, 0, static_cast<std::uint64_t>(bytes), std::uint64_t{1} << 60U});
  return static_cast<int>(syscall(SYS_ftruncate, descriptor, bytes));
}

extern "C" int fdatasync(int descriptor) {
  if (host_disk().failing_syncs != 0) return --host_disk().failing_syncs, errno = EIO, -1;
  note(descriptor, {Kind::kSync});
  return 0;
}

extern "C" int sync_file_range(int, off64_t, off64_t, unsigned) { return 0; }
