// Requests that find, list, make and remove names.
#include <memory>
#include <optional>
#include <vector>

#include "host/files/timestamp.hpp"
#include "host/serve/mount/requests.hpp"

namespace omniflash::mount {
namespace {

// A directory as it was when it was read from its start, so that no name is missed or repeated.
using Listing = std::vector<DirectoryEntry>;

int reply_entry(fuse_req_t request, const FileInfo& info) {
  const fuse_entry_param entry = to_entry(info);
  return fuse_reply_entry(request, &entry);
}

void make(fuse_req_t request, fuse_ino_t directory, const char* name, const NewFile& file) {
  answer(request, [&](FileSystem& files) {
    return reply_entry(request, files.make(FilePath(directory, name), file));
  });
}

std::optional<FileInfo> find(FileSystem& files, FilePath path) try {
  return files.stat(path);
} catch (const FileError& error) {
  if (error.code() != ENOENT) throw;
  return std::nullopt;
}

// Runs `change`, which takes `path` from any file that has it. The kernel holds that file's node
// meanwhile, so its forgetting is still to come.
template <typename Change>
void displace(fuse_req_t request, FilePath path, const Change& change) {
  answer(request, [&](FileSystem& files) {
    std::optional<FileInfo> old = find(files, path);
    change(files);
    if (!old || (old->kind != FileKind::kDirectory && old->links > 1)) return;
    old->links = 0;
    old->changed_ns = timestamp_ns();
    State& state = state_of(request);
    const std::lock_guard guard(state.mutex);
    state.removed[old->id] = *old;
  });
}

void read_directory(fuse_req_t request, fuse_ino_t id, std::size_t size, off_t offset,
                    fuse_file_info* info) {
  answer(request, [&](FileSystem& files) {
    Listing& listing = *handle_of<Listing>(info);
    if (offset == 0 || listing.empty()) {
      const FileInfo own = files.stat(FilePath(id));
      if (access_time_is_due(own)) files.note_access(id);
      listing = files.list(FilePath(id));
      listing.insert(listing.begin(), {{".", own}, {"..", own}});
    }
    std::vector<char> reply(size);
    std::size_t used = 0;
    for (std::size_t index = offset; index < listing.size(); ++index) {
      const Stat status = to_stat(listing[index].info);
      const std::size_t bytes =
          fuse_add_direntry(request, reply.data() + used, size - used, listing[index].name.c_str(),
                            &status, static_cast<off_t>(index + 1));
      if (bytes > size - used) break;
      used += bytes;
    }
    return fuse_reply_buf(request, reply.data(), used);
  });
}

void add_directories(fuse_lowlevel_ops& table) {
  table.opendir = [](fuse_req_t request, fuse_ino_t, fuse_file_info* info) {
    answer(request, [&](FileSystem&) {
      info->fh = reinterpret_cast<std::uintptr_t>(new Listing);
      if (fuse_reply_open(request, info) != 0) delete handle_of<Listing>(info);
      return 0;
    });
  };
  table.readdir = read_directory;
  table.releasedir = [](fuse_req_t request, fuse_ino_t, fuse_file_info* info) {
    answer(request, [&](FileSystem&) { delete handle_of<Listing>(info); });
  };
  table.fsyncdir = [](fuse_req_t request, fuse_ino_t, int, fuse_file_info*) {
    answer(request, [](FileSystem& files) { files.sync_names(); });
  };
}

void add_new_names(fuse_lowlevel_ops& table) {
  table.mknod = [](fuse_req_t request, fuse_ino_t in, const char* name, mode_t mode, dev_t device) {
    NewFile file = new_file(request, mode);
    file.device = device;
    make(request, in, name, file);
  };
  table.mkdir = [](fuse_req_t request, fuse_ino_t in, const char* name, mode_t mode) {
    make(request, in, name, new_file(request, S_IFDIR | mode));
  };
  table.symlink = [](fuse_req_t request, const char* target, fuse_ino_t in, const char* name) {
    NewFile file = new_file(request, S_IFLNK);
    file.target = target;
    make(request, in, name, file);
  };
  table.link = [](fuse_req_t request, fuse_ino_t id, fuse_ino_t in, const char* name) {
    answer(request, [&](FileSystem& files) {
      files.link(FilePath(id), FilePath(in, name));
      return reply_entry(request, files.stat(FilePath(id)));
    });
  };
}

}  // namespace

void add_names(fuse_lowlevel_ops& table) {
  add_directories(table);
  add_new_names(table);
  table.lookup = [](fuse_req_t request, fuse_ino_t in, const char* name) {
    answer(request,
           [&](FileSystem& files) { return reply_entry(request, files.stat(FilePath(in, name))); });
  };
  table.forget = [](fuse_req_t request, fuse_ino_t id, std::uint64_t) {
    State& state = state_of(request);
    fuse_reply_none(request);
    const std::lock_guard guard(state.mutex);
    state.removed.erase(id);
  };
  table.readlink = [](fuse_req_t request, fuse_ino_t id) {
    answer(request, [&](FileSystem& files) {
      return fuse_reply_readlink(request, files.read_symlink(FilePath(id)).c_str());
    });
  };
  table.unlink = [](fuse_req_t request, fuse_ino_t in, const char* name) {
    const FilePath path(in, name);
    displace(request, path, [&](FileSystem& files) { files.unlink(path); });
  };
  table.rmdir = [](fuse_req_t request, fuse_ino_t in, const char* name) {
    const FilePath path(in, name);
    displace(request, path, [&](FileSystem& files) { files.remove_directory(path); });
  };
  // The kernel itself sees to RENAME_NOREPLACE.
  table.rename = [](fuse_req_t request, fuse_ino_t in, const char* name, fuse_ino_t new_in,
                    const char* new_name, unsigned flags) {
    const FilePath path(new_in, new_name);
    displace(request, path, [&](FileSystem& files) {
      if ((flags & ~unsigned{RENAME_NOREPLACE}) != 0) throw FileError(EINVAL, name);
      files.rename(FilePath(in, name), path);
    });
  };
}

}  // namespace omniflash::mount
