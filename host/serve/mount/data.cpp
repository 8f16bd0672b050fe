// Requests on open files.
#include <fcntl.h>

#include <memory>

#include "host/serve/mount/requests.hpp"

namespace omniflash::mount {
namespace {

// A reply fails if its caller was interrupted, and the kernel then sends no release.
template <typename Reply>
int keep_open(const File& file, fuse_file_info* info, const Reply& reply) {
  info->fh = reinterpret_cast<std::uintptr_t>(new File(file));
  if (reply() != 0) delete handle_of<File>(info);
  return 0;
}

void open(fuse_req_t request, fuse_ino_t id, fuse_file_info* info) {
  answer(request, [&](FileSystem& files) {
    const int access = info->flags & O_ACCMODE;
    const File file =
        files.open(FilePath(id), access == O_RDONLY ? OpenMode::kRead : OpenMode::kUpdate);
    // The kernel is told of every change behind its back, so it may keep its pages. But we do not
    // hear of reads that those serve.
    info->keep_cache = access == O_WRONLY || !access_time_is_due(file.info());
    return keep_open(file, info, [&] { return fuse_reply_open(request, info); });
  });
}

void create(fuse_req_t request, fuse_ino_t in, const char* name, mode_t mode,
            fuse_file_info* info) {
  answer(request, [&](FileSystem& files) {
    const FileInfo made = files.make(FilePath(in, name), new_file(request, mode));
    const fuse_entry_param entry = to_entry(made);
    return keep_open(files.open(FilePath(made.id), OpenMode::kUpdate), info,
                     [&] { return fuse_reply_create(request, &entry, info); });
  });
}

void read(fuse_req_t request, fuse_ino_t id, std::size_t size, off_t offset, fuse_file_info* info) {
  answer(request, [&](FileSystem& files) {
    const File& file = *handle_of<File>(info);
    const auto data = std::make_unique_for_overwrite<char[]>(size);
    const std::size_t got = file.read(offset, std::as_writable_bytes(std::span(data.get(), size)));
    if ((info->flags & O_NOATIME) == 0 && access_time_is_due(file.info())) files.note_access(id);
    return fuse_reply_buf(request, data.get(), got);
  });
}

// The kernel's idea of the end may be behind another writer's, so an append finds its own.
void write(fuse_req_t request, fuse_ino_t, const char* data, std::size_t size, off_t offset,
           fuse_file_info* info) {
  answer(request, [&](FileSystem&) {
    const auto bytes = std::as_bytes(std::span(data, size));
    if ((info->flags & O_APPEND) != 0 && info->writepage == 0) {
      handle_of<File>(info)->append(bytes);
    } else {
      handle_of<File>(info)->write(offset, bytes);
    }
    return fuse_reply_write(request, size);
  });
}

void allocate(fuse_req_t request, fuse_ino_t, int mode, off_t offset, off_t bytes,
              fuse_file_info* info) {
  answer(request, [&](FileSystem&) {
    const File& file = *handle_of<File>(info);
    const int action = mode & ~FALLOC_FL_KEEP_SIZE;
    if (action != 0 && action != FALLOC_FL_PUNCH_HOLE && action != FALLOC_FL_ZERO_RANGE) {
      throw FileError(EOPNOTSUPP, "");
    }
    // Room comes first, so that a full drive refuses to zero a range and leaves it as it was.
    const bool keep_size = (mode & FALLOC_FL_KEEP_SIZE) != 0;
    if (action != FALLOC_FL_PUNCH_HOLE) file.allocate(offset, bytes, keep_size);
    if (action != 0) file.punch_hole(offset, bytes);
    if (action == FALLOC_FL_ZERO_RANGE) file.allocate(offset, bytes, keep_size);
  });
}

}  // namespace

void add_data(fuse_lowlevel_ops& table) {
  table.open = open;
  table.create = create;
  table.read = read;
  table.write = write;
  table.fallocate = allocate;
  table.fsync = [](fuse_req_t request, fuse_ino_t, int, fuse_file_info* info) {
    answer(request, [&](FileSystem&) { handle_of<File>(info)->fsync(); });
  };
  table.release = [](fuse_req_t request, fuse_ino_t, fuse_file_info* info) {
    answer(request, [&](FileSystem&) { delete handle_of<File>(info); });
  };
}

}  // namespace omniflash::mount
