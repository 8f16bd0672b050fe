#include "host/serve/mount/operations.hpp"

#include <algorithm>

#include "host/files/file_modes.hpp"
#include "host/files/timestamp.hpp"
#include "host/serve/mount/requests.hpp"

namespace omniflash::mount {

Stat to_stat(const FileInfo& info) {
  constexpr std::uint64_t kSectorBytes = 512;
  Stat status{};
  status.st_ino = info.id;
  status.st_mode = info.mode | type_bits(info.kind);
  status.st_nlink = info.links;
  status.st_uid = info.owner;
  status.st_gid = info.group;
  status.st_rdev = info.device;
  status.st_size = static_cast<off_t>(info.size);
  status.st_blksize = kPageBytes;
  status.st_blocks = static_cast<blkcnt_t>(info.stored_bytes / kSectorBytes);
  status.st_atim = to_timespec(info.accessed_ns);
  status.st_mtim = to_timespec(info.modified_ns);
  status.st_ctim = to_timespec(info.changed_ns);
  return status;
}

// No id is used twice while a store is open, so none needs a generation.
fuse_entry_param to_entry(const FileInfo& info) {
  return {info.id, 0, to_stat(info), kTrustSeconds, kTrustSeconds};
}

NewFile new_file(fuse_req_t request, mode_t mode) {
  const fuse_ctx* caller = fuse_req_ctx(request);
  return {kind_of(mode), mode & ALLPERMS, caller->uid, caller->gid};
}

bool access_time_is_due(const FileInfo& info) {
  constexpr std::int64_t kDayNs = 86'400 * kNanosPerSecond;
  return info.accessed_ns <= std::max({info.modified_ns, info.changed_ns, timestamp_ns() - kDayNs});
}

const fuse_lowlevel_ops& operations() {
  static const fuse_lowlevel_ops table = [] {
    fuse_lowlevel_ops built{};
    // Left to the kernel, a write or a truncation clears the set-user-ID bit as it should.
    built.init = [](void*, fuse_conn_info* connection) {
      connection->want &= ~unsigned{FUSE_CAP_HANDLE_KILLPRIV | FUSE_CAP_ATOMIC_O_TRUNC};
    };
    add_names(built);
    add_attributes(built);
    add_data(built);
    return built;
  }();
  return table;
}

}  // namespace omniflash::mount
