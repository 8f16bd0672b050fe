// What the three groups of operations share.
#pragma once

#include <cerrno>
#include <new>

#include "driver/base/messages.hpp"
#include "host/serve/mount/operations.hpp"

namespace omniflash::mount {

using Stat = struct stat;

// For how many seconds the kernel may keep a name or attributes.
constexpr double kTrustSeconds = 1;

void add_names(fuse_lowlevel_ops& table);
void add_attributes(fuse_lowlevel_ops& table);
void add_data(fuse_lowlevel_ops& table);

inline State& state_of(fuse_req_t request) {
  return *static_cast<State*>(fuse_req_userdata(request));
}

template <typename Handle>
Handle* handle_of(const fuse_file_info* info) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): libfuse keeps a handle as a number
  return reinterpret_cast<Handle*>(info->fh);
}

Stat to_stat(const FileInfo& info);
fuse_entry_param to_entry(const FileInfo& info);
// A file that belongs to the caller.
NewFile new_file(fuse_req_t request, mode_t mode);
// As Linux's relatime: only after a change, or once a day.
bool access_time_is_due(const FileInfo& info);

// Runs call(files). One that returns a value has replied, and for one that does not this replies
// with success. A failure is answered with its errno.
template <typename Call>
void answer(fuse_req_t request, const Call& call) noexcept {
  int code = 0;
  try {
    FileSystem& files = state_of(request).files;
    call(files);
    if (!std::is_void_v<decltype(call(files))>) return;
  } catch (const FileError& error) {
    code = error.code();
  } catch (const std::bad_alloc&) {
    code = ENOMEM;
  } catch (const std::exception& error) {
    // The program will see only EIO.
    print_warning(error.what());
    code = EIO;
  }
  fuse_reply_err(request, code);
}

}  // namespace omniflash::mount
