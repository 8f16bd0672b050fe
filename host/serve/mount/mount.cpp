#include "host/serve/mount/mount.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "driver/base/messages.hpp"
#include "driver/base/wall_clock.hpp"
#include "host/serve/mount/operations.hpp"

namespace omniflash {
namespace {

// Bounds what a power cut can take from programs that never call fsync.
class PeriodicSync {
 public:
  PeriodicSync(FileSystem& files, Nanos interval_ns)
      : thread_(clock_.spawn([this, &files, interval_ns] { run(files, interval_ns); })) {}

  ~PeriodicSync() {
    const std::lock_guard guard(*mutex_);
    stopping_ = true;
    stop_->notify_all();
  }

 private:
  void run(FileSystem& files, Nanos interval_ns) {
    for (bool failing = false; wait(clock_.now() + interval_ns);) {
      try {
        files.sync();
        failing = false;
      } catch (const Error& error) {
        if (!failing) print_warning(error.what());
        failing = true;
      }
    }
  }

  bool wait(Nanos until) {
    const std::lock_guard guard(*mutex_);
    while (!stopping_ && clock_.now() < until) stop_->wait_until(*mutex_, until);
    return !stopping_;
  }

  WallClock clock_;
  std::unique_ptr<Mutex> mutex_ = clock_.make_mutex();
  std::unique_ptr<Condition> stop_ = clock_.make_condition();
  bool stopping_ = false;
  std::unique_ptr<Thread> thread_;
};

// libfuse tells why it could not mount only through its log.
thread_local std::string last_complaint;

void remember_complaint(fuse_log_level /*level*/, const char* format, va_list arguments) {
  std::array<char, 512> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  last_complaint.assign(text.data(), std::strcspn(text.data(), "\n"));
}

std::string option_list(const MountOptions& options) {
  std::string list = options.allow_other ? "-oallow_other," : "-o";
  list += "default_permissions,subtype=omniflash,fsname=";
  for (const char letter : options.source.empty() ? "omniflash" : options.source) {
    if (letter == ',' || letter == '\\') list += '\\';
    list += letter;
  }
  return list;
}

using Session = std::unique_ptr<fuse_session, void (*)(fuse_session*)>;

Session attach(mount::State& state, const std::string& directory, const MountOptions& options) {
  std::error_code error;
  if (!std::filesystem::is_directory(directory, error)) {
    throw FileError(error ? error.value() : ENOTDIR, directory);
  }
  if (state.files.stat("").id != FUSE_ROOT_ID) {
    throw InputError("a directory needs no mount; name an image");
  }
  std::string program = "omniflash";
  std::string list = option_list(options);
  std::array words{program.data(), list.data()};
  fuse_args arguments = FUSE_ARGS_INIT(static_cast<int>(words.size()), words.data());
  last_complaint = "fusermount3 refused";
  fuse_set_log_func(remember_complaint);
  Session session(
      fuse_session_new(&arguments, &mount::operations(), sizeof(fuse_lowlevel_ops), &state),
      [](fuse_session* ended) {
        fuse_remove_signal_handlers(ended);
        fuse_session_unmount(ended);
        fuse_session_destroy(ended);
      });
  fuse_opt_free_args(&arguments);
  const std::string absolute = std::filesystem::canonical(directory);
  const bool mounted = session && fuse_set_signal_handlers(session.get()) == 0 &&
                       fuse_session_mount(session.get(), absolute.c_str()) == 0;
  fuse_set_log_func(nullptr);
  if (!mounted) {
    throw Error(fmt::format("{}: cannot mount: {}; it needs the fuse3 package and /dev/fuse",
                            directory, last_complaint));
  }
  return session;
}

}  // namespace

struct Mount::Parts {
  mount::State state;
  std::string directory;
  Nanos sync_interval_ns;
  Session session{nullptr, nullptr};
  std::atomic<bool> ending = false;
  std::shared_mutex notifying;  // shared by each notice while the kernel has it

  template <typename Send>
  void notify(const Send& send) {
    const std::shared_lock guard(notifying);
    if (!ending) send(session.get());
  }

  // A notice may wait in the kernel for a program that waits for us, so we serve until it is back.
  void end() {
    ending = true;
    fuse_buf request{};
    fuse_session_reset(session.get());
    while (!notifying.try_lock()) {
      pollfd waiting{fuse_session_fd(session.get()), POLLIN};
      if (poll(&waiting, 1, 1) > 0 && fuse_session_receive_buf(session.get(), &request) > 0) {
        fuse_session_process_buf(session.get(), &request);
      }
    }
    std::free(request.mem);
    session.reset();
    notifying.unlock();
  }
};

Mount::Mount(FileSystem& files, const std::string& directory, const MountOptions& options)
    : parts_(new Parts{{files}, directory, options.sync_interval_ns}) {
  parts_->session = attach(parts_->state, directory, options);
}

Mount::~Mount() = default;

void Mount::run() {
  if (!parts_->session) throw Error(parts_->directory + ": this mount has ended");
  const PeriodicSync sync(parts_->state.files, parts_->sync_interval_ns);
  // A positive result is the number of the signal that ended it.
  const int result = fuse_session_loop_mt(parts_->session.get(), 0);
  parts_->end();
  if (result < 0) throw FileError(-result, parts_->directory);
}

void Mount::forget_data(FileId file, std::uint64_t offset, std::uint64_t bytes) {
  parts_->notify([&](fuse_session* session) {
    fuse_lowlevel_notify_inval_inode(session, file, static_cast<off_t>(offset),
                                     static_cast<off_t>(bytes));
  });
}

void Mount::forget_name(FileId directory, const std::string& name) {
  parts_->notify([&](fuse_session* session) {
    fuse_lowlevel_notify_inval_entry(session, directory, name.data(), name.size());
    fuse_lowlevel_notify_inval_inode(session, directory, -1, 0);
  });
}

}  // namespace omniflash
