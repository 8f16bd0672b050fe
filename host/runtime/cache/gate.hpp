// Lets a file system close while other threads still hold its files.
#pragma once

#include <atomic>
#include <cerrno>

#include "driver/base/clock.hpp"
#include "host/files/file_types.hpp"

namespace omniflash::cache {

class Gate {
 public:
  // Keeps the gate from closing. It is false if the gate has closed already.
  class Pass {
   public:
    explicit Pass(Gate& gate) : gate_(gate) {
      ++gate_.inside_;
      open_ = !gate_.closed_;
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() { --gate_.inside_; }

    explicit operator bool() const { return open_; }

   private:
    Gate& gate_;
    bool open_;
  };

  // A pass that throws EBADF instead.
  struct Entry : Pass {
    explicit Entry(Gate& gate) : Pass(gate) {
      if (!*this) gate.check();
    }
  };

  void check() const {
    if (closed_) throw FileError(EBADF, "the drive is closed");
  }

  // Waits for all who are inside. False if it was closed before.
  bool close(Clock& clock) {
    constexpr Nanos kPollNs = 100'000;
    if (closed_.exchange(true)) return false;
    while (inside_ > 0) clock.sleep_until(clock.now() + kPollNs);
    return true;
  }

 private:
  std::atomic<unsigned> inside_ = 0;
  std::atomic<bool> closed_ = false;
};

}  // namespace omniflash::cache
