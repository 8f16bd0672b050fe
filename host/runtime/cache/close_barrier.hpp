// Lets a file system close while other threads still hold its files, and keeps a forked child
// away from them.
#pragma once

#include <atomic>
#include <cerrno>

#include "driver/base/clock.hpp"
#include "driver/base/process.hpp"
#include "host/files/file_types.hpp"

namespace omniflash::cache {

class CloseBarrier {
 public:
  // Keeps the barrier from closing. It is false if the barrier has closed already.
  class Pass {
   public:
    explicit Pass(CloseBarrier& barrier) : barrier_(barrier) {
      ++barrier_.inside_;
      open_ = !barrier_.closed_ && !barrier_.home_.inherited();
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() { --barrier_.inside_; }

    explicit operator bool() const { return open_; }

   private:
    CloseBarrier& barrier_;
    bool open_;
  };

  // A pass that throws EBADF instead.
  struct Entry : Pass {
    explicit Entry(CloseBarrier& barrier) : Pass(barrier) {
      if (!*this) barrier.check();
    }
  };

  void check() const {
    home_.require();
    if (closed_) throw FileError(EBADF, "the drive is closed");
  }

  // Waits for all who are inside. False if it was closed before.
  bool close(Clock& clock) {
    constexpr Nanos kPollNs = 100'000;
    if (home_.inherited() || closed_.exchange(true)) return false;
    while (inside_ > 0) clock.sleep_until(clock.now() + kPollNs);
    return true;
  }

 private:
  HomeProcess home_;
  std::atomic<unsigned> inside_ = 0;
  std::atomic<bool> closed_ = false;
};

}  // namespace omniflash::cache
