// What a process has opened is not its children's. A forked child has copies of the objects, but
// none of their threads, and its writes would land on top of its parent's.
#pragma once

#include <functional>

#include "driver/base/file_descriptor.hpp"

namespace omniflash {

// Remembers the process that made it.
class HomeProcess {
 public:
  // Whether this is a copy in a forked child. It makes no system call.
  bool inherited() const { return depth_ != fork_depth(); }
  // Throws Error if so.
  void require() const;

 private:
  static unsigned fork_depth();

  unsigned depth_ = fork_depth();
};

// Lets go of inherited objects, whose destructors would wait for threads that the child lacks.
template <typename... Owner>
void abandon(Owner&... owners) {
  (static_cast<void>(owners.release()), ...);
}

// A descriptor that is closed in a forked child, so that no child keeps its file locked.
class UnsharedDescriptor {
 public:
  // No fork can fall between `open` and the end of this. A negative number makes an empty one.
  explicit UnsharedDescriptor(const std::function<int()>& open);
  UnsharedDescriptor(const UnsharedDescriptor&) = delete;
  UnsharedDescriptor& operator=(const UnsharedDescriptor&) = delete;
  ~UnsharedDescriptor();

  int get() const { return descriptor_.get(); }

 private:
  FileDescriptor descriptor_;
};

}  // namespace omniflash
