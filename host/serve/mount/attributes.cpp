// Requests for a file's attributes, its extended attributes and the drive's space.
#include <sys/xattr.h>

#include <string>

#include "host/files/path.hpp"
#include "host/files/timestamp.hpp"
#include "host/serve/mount/requests.hpp"

namespace omniflash::mount {
namespace {

FileInfo describe(State& state, FileId id) try {
  return state.files.stat(FilePath(id));
} catch (const FileError&) {
  const std::lock_guard guard(state.mutex);
  if (!state.removed.contains(id)) throw;
  return state.removed.at(id);
}

int reply_attributes(fuse_req_t request, FileId id) {
  const Stat status = to_stat(describe(state_of(request), id));
  return fuse_reply_attr(request, &status, kTrustSeconds);
}

void set_attributes(fuse_req_t request, fuse_ino_t id, Stat* wanted, int fields, fuse_file_info*) {
  const auto has = [fields](int field) { return (fields & field) != 0; };
  answer(request, [&](FileSystem& files) {
    if (has(FUSE_SET_ATTR_SIZE))
      files.open(FilePath(id), OpenMode::kUpdate).truncate(wanted->st_size);
    AttributeChange change;
    if (has(FUSE_SET_ATTR_MODE)) change.mode = wanted->st_mode;
    if (has(FUSE_SET_ATTR_UID)) change.owner = wanted->st_uid;
    if (has(FUSE_SET_ATTR_GID)) change.group = wanted->st_gid;
    if (has(FUSE_SET_ATTR_ATIME)) change.accessed_ns = to_nanos(wanted->st_atim);
    if (has(FUSE_SET_ATTR_MTIME)) change.modified_ns = to_nanos(wanted->st_mtim);
    if (has(FUSE_SET_ATTR_ATIME_NOW)) change.accessed_ns = timestamp_ns();
    if (has(FUSE_SET_ATTR_MTIME_NOW)) change.modified_ns = timestamp_ns();
    files.set_attributes(FilePath(id), change);
    return reply_attributes(request, id);
  });
}

// With a size of zero the caller asks only how much room it needs.
int reply_text(fuse_req_t request, const std::string& text, std::size_t size) {
  if (size == 0) return fuse_reply_xattr(request, text.size());
  if (size < text.size()) return fuse_reply_err(request, ERANGE);
  return fuse_reply_buf(request, text.data(), text.size());
}

void add_extended_attributes(fuse_lowlevel_ops& table) {
  // The kernel asks for a file's capabilities before each write, so their absence throws nothing.
  table.getxattr = [](fuse_req_t request, fuse_ino_t id, const char* name, std::size_t size) {
    answer(request, [&](FileSystem& files) {
      const ExtendedAttributes all = files.extended_attributes(FilePath(id));
      const auto found = all.find(name);
      return found == all.end() ? fuse_reply_err(request, ENODATA)
                                : reply_text(request, found->second, size);
    });
  };
  table.listxattr = [](fuse_req_t request, fuse_ino_t id, std::size_t size) {
    answer(request, [&](FileSystem& files) {
      const bool is_root = fuse_req_ctx(request)->uid == 0;
      std::string names;
      for (const auto& [name, value] : files.extended_attributes(FilePath(id))) {
        if (is_root || !name.starts_with("trusted.")) names.append(name).push_back('\0');
      }
      return reply_text(request, names, size);
    });
  };
  // The kernel holds the node's lock, so nothing comes between the look and the change.
  table.setxattr = [](fuse_req_t request, fuse_ino_t id, const char* name, const char* value,
                      std::size_t size, int flags) {
    answer(request, [&](FileSystem& files) {
      const bool exists = files.extended_attributes(FilePath(id)).contains(name);
      if ((flags & XATTR_CREATE) != 0 && exists) throw FileError(EEXIST, name);
      if ((flags & XATTR_REPLACE) != 0 && !exists) throw FileError(ENODATA, name);
      files.set_extended_attribute(FilePath(id), name, std::string_view(value, size));
    });
  };
  table.removexattr = [](fuse_req_t request, fuse_ino_t id, const char* name) {
    answer(request, [&](FileSystem& files) {
      files.set_extended_attribute(FilePath(id), name, std::nullopt);
    });
  };
}

}  // namespace

void add_attributes(fuse_lowlevel_ops& table) {
  add_extended_attributes(table);
  table.getattr = [](fuse_req_t request, fuse_ino_t id, fuse_file_info*) {
    answer(request, [&](FileSystem&) { return reply_attributes(request, id); });
  };
  table.setattr = set_attributes;
  table.statfs = [](fuse_req_t request, fuse_ino_t) {
    answer(request, [&](FileSystem& files) {
      const Space space = files.space();
      struct statvfs status{};
      status.f_bsize = status.f_frsize = kPageBytes;
      status.f_blocks = space.total_bytes / kPageBytes;
      status.f_bfree = status.f_bavail = space.free_bytes / kPageBytes;
      status.f_namemax = kMaxNameBytes;
      return fuse_reply_statfs(request, &status);
    });
  };
}

}  // namespace omniflash::mount
