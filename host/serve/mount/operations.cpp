#include "host/serve/mount/operations.hpp"

#include <fcntl.h>

#include <cstdio>
#include <cstring>
#include <new>

#include "driver/base/messages.hpp"
#include "host/files/path.hpp"
#include "host/files/timestamp.hpp"
#include "host/runtime/cache/file_system.hpp"

namespace omniflash::mount {
namespace {

using Stat = struct stat;
using FsStat = struct statvfs;

FileSystem& files() { return *static_cast<FileSystem*>(fuse_get_context()->private_data); }

// NOLINTNEXTLINE(performance-no-int-to-ptr): libfuse keeps a handle as a number
File* file_of(const fuse_file_info* info) { return reinterpret_cast<File*>(info->fh); }

// Returns what `call` does, or 0, or the negative errno of its failure.
template <typename Call>
int guarded(const Call& call) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
      return 0;
    } else {
      return static_cast<int>(call());
    }
  } catch (const FileError& error) {
    return -error.code();
  } catch (const std::bad_alloc&) {
    return -ENOMEM;
  } catch (const std::exception& error) {
    // The program will see only EIO.
    print_warning(error.what());
    return -EIO;
  }
}

Stat to_stat(const FileInfo& info) {
  constexpr std::uint64_t kSectorBytes = 512;
  Stat status{};
  status.st_ino = info.id;
  status.st_mode = info.mode | (info.kind == FileKind::kDirectory ? S_IFDIR
                                : info.kind == FileKind::kSymlink ? S_IFLNK
                                                                  : S_IFREG);
  status.st_nlink = 1;  // which for a directory tells `find` that subdirectories are not counted
  status.st_uid = info.owner;
  status.st_gid = info.group;
  status.st_size = static_cast<off_t>(info.size);
  status.st_blksize = kPageBytes;
  status.st_blocks = static_cast<blkcnt_t>(info.stored_bytes / kSectorBytes);
  status.st_atim = status.st_mtim = status.st_ctim = to_timespec(info.modified_ns);
  return status;
}

void give_to_caller(const char* path, std::optional<std::uint32_t> mode) {
  files().set_attributes(path, {mode, fuse_get_context()->uid, fuse_get_context()->gid});
}

void keep_open(File file, fuse_file_info* info) {
  if ((info->flags & O_TRUNC) != 0) file.truncate(0);
  info->fh = reinterpret_cast<std::uintptr_t>(new File(std::move(file)));
}

void* start(fuse_conn_info* connection, fuse_config* config) {
  config->use_ino = 1;
  config->kernel_cache = 1;  // nothing changes the drive behind the kernel's back
  // Left to the kernel, a write clears the set-user-ID bit as it should.
  connection->want &= ~static_cast<unsigned>(FUSE_CAP_HANDLE_KILLPRIV);
  return fuse_get_context()->private_data;
}

void add_names(fuse_operations& table) {
  table.getattr = [](const char* path, Stat* status, fuse_file_info*) {
    return guarded([&] { *status = to_stat(files().stat(path)); });
  };
  table.readdir = [](const char* path, void* buffer, fuse_fill_dir_t add, off_t, fuse_file_info*,
                     fuse_readdir_flags) {
    return guarded([&] {
      for (const char* name : {".", ".."}) add(buffer, name, nullptr, 0, {});
      for (const auto& [name, info] : files().list(path)) {
        const Stat status = to_stat(info);
        if (add(buffer, name.c_str(), &status, 0, {}) != 0) throw std::bad_alloc();
      }
    });
  };
  table.mkdir = [](const char* path, mode_t mode) {
    return guarded([&] {
      files().make_directory(path);
      give_to_caller(path, mode);
    });
  };
  table.symlink = [](const char* target, const char* path) {
    return guarded([&] {
      files().make_symlink(target, path);
      give_to_caller(path, std::nullopt);
    });
  };
  table.readlink = [](const char* path, char* buffer, std::size_t size) {
    return guarded([&] { buffer[files().read_symlink(path).copy(buffer, size - 1)] = '\0'; });
  };
  table.unlink = [](const char* path) { return guarded([&] { files().unlink(path); }); };
  table.rmdir = [](const char* path) { return guarded([&] { files().remove_directory(path); }); };
  // The kernel itself sees to RENAME_NOREPLACE.
  table.rename = [](const char* from, const char* to, unsigned flags) {
    if ((flags & ~unsigned{RENAME_NOREPLACE}) != 0) return -EINVAL;
    return guarded([&] { files().rename(from, to); });
  };
  // As on other file systems with no hard links or special files.
  table.link = [](const char*, const char*) { return -EPERM; };
  table.mknod = [](const char*, mode_t, dev_t) { return -EPERM; };
  table.fsyncdir = [](const char*, int, fuse_file_info*) {
    return guarded([] { files().sync_names(); });
  };
}

void add_attributes(fuse_operations& table) {
  table.chmod = [](const char* path, mode_t mode, fuse_file_info*) {
    return guarded([&] { files().set_attributes(path, {.mode = mode}); });
  };
  table.chown = [](const char* path, uid_t owner, gid_t group, fuse_file_info*) {
    AttributeChange change;
    if (owner != static_cast<uid_t>(-1)) change.owner = owner;
    if (group != static_cast<gid_t>(-1)) change.group = group;
    return guarded([&] { files().set_attributes(path, change); });
  };
  table.utimens = [](const char* path, const timespec* times, fuse_file_info*) {
    const timespec& modified = times[1];
    if (modified.tv_nsec == UTIME_OMIT) return 0;
    const std::int64_t nanos = modified.tv_nsec == UTIME_NOW ? timestamp_ns() : to_nanos(modified);
    return guarded([&] { files().set_attributes(path, {.modified_ns = nanos}); });
  };
  table.statfs = [](const char*, FsStat* status) {
    return guarded([&] {
      const Space space = files().space();
      *status = {};
      status->f_bsize = status->f_frsize = kPageBytes;
      status->f_blocks = space.total_bytes / kPageBytes;
      status->f_bfree = status->f_bavail = space.free_bytes / kPageBytes;
      status->f_namemax = kMaxNameBytes;
    });
  };
}

void add_data(fuse_operations& table) {
  table.create = [](const char* path, mode_t mode, fuse_file_info* info) {
    return guarded([&] {
      File file = files().open(path, OpenMode::kCreateNew);
      give_to_caller(path, mode);
      info->flags &= ~O_TRUNC;
      keep_open(std::move(file), info);
    });
  };
  table.open = [](const char* path, fuse_file_info* info) {
    const bool reads_only = (info->flags & (O_ACCMODE | O_TRUNC)) == O_RDONLY;
    return guarded([&] {
      keep_open(files().open(path, reads_only ? OpenMode::kRead : OpenMode::kUpdate), info);
    });
  };
  table.read = [](const char*, char* data, std::size_t size, off_t offset, fuse_file_info* info) {
    return guarded(
        [&] { return file_of(info)->read(offset, std::as_writable_bytes(std::span(data, size))); });
  };
  table.write = [](const char*, const char* data, std::size_t size, off_t offset,
                   fuse_file_info* info) {
    return guarded([&] {
      file_of(info)->write(offset, std::as_bytes(std::span(data, size)));
      return size;
    });
  };
  table.truncate = [](const char* path, off_t size, fuse_file_info*) {
    return guarded([&] { files().open(path, OpenMode::kUpdate).truncate(size); });
  };
  table.fsync = [](const char*, int, fuse_file_info* info) {
    return guarded([&] { file_of(info)->fsync(); });
  };
  table.release = [](const char*, fuse_file_info* info) {
    delete file_of(info);
    return 0;
  };
}

}  // namespace

const fuse_operations& operations() {
  static const fuse_operations table = [] {
    fuse_operations built{};
    built.init = start;
    add_names(built);
    add_attributes(built);
    add_data(built);
    return built;
  }();
  return table;
}

}  // namespace omniflash::mount
