#include "host/serve/mount/mount.hpp"

#include <fmt/core.h>
#include <fuse_lowlevel.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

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

using Session = std::unique_ptr<fuse, void (*)(fuse*)>;

Session attach(FileSystem& files, const std::string& directory, const MountOptions& options) {
  std::error_code error;
  if (!std::filesystem::is_directory(directory, error)) {
    throw FileError(error ? error.value() : ENOTDIR, directory);
  }
  std::string program = "omniflash";
  std::string list = option_list(options);
  std::array words{program.data(), list.data()};
  fuse_args arguments = FUSE_ARGS_INIT(static_cast<int>(words.size()), words.data());
  last_complaint = "fusermount3 refused";
  fuse_set_log_func(remember_complaint);
  Session session(fuse_new(&arguments, &mount::operations(), sizeof(fuse_operations), &files),
                  [](fuse* ended) {
                    fuse_unmount(ended);
                    fuse_destroy(ended);
                  });
  fuse_opt_free_args(&arguments);
  const std::string absolute = std::filesystem::canonical(directory);
  const bool mounted = session && fuse_mount(session.get(), absolute.c_str()) == 0;
  fuse_set_log_func(nullptr);
  if (!mounted) {
    throw Error(fmt::format("{}: cannot mount: {}; it needs the fuse3 package and /dev/fuse",
                            directory, last_complaint));
  }
  return session;
}

}  // namespace

void serve_mount(FileSystem& files, const std::string& directory, const MountOptions& options) {
  const Session session = attach(files, directory, options);
  const std::unique_ptr<fuse_session, void (*)(fuse_session*)> handlers(
      fuse_get_session(session.get()), fuse_remove_signal_handlers);
  if (fuse_set_signal_handlers(handlers.get()) != 0) throw Error("cannot catch signals");
  const PeriodicSync sync(files, options.sync_interval_ns);
  if (options.ready) options.ready();
  // A positive result is the number of the signal that ended it.
  if (const int result = fuse_loop_mt(session.get(), 0); result < 0) {
    throw FileError(-result, directory);
  }
}

}  // namespace omniflash
