#include "driver/base/process.hpp"

#include <pthread.h>

#include <mutex>
#include <set>

#include "driver/base/error.hpp"

namespace omniflash {
namespace {

struct Forks {
  Forks();

  std::mutex mutex;
  std::set<FileDescriptor*> unshared;
  unsigned depth = 0;  // changes only in a new child, which has one thread
};

// Never destroyed, since a drive may be closed by another static object's destructor.
Forks& forks() {
  static auto* const all = new Forks;
  return *all;
}

void enter_child() {
  ++forks().depth;
  for (FileDescriptor* descriptor : forks().unshared) *descriptor = FileDescriptor();
  forks().mutex.unlock();
}

Forks::Forks() {
  pthread_atfork([] { forks().mutex.lock(); }, [] { forks().mutex.unlock(); }, enter_child);
}

}  // namespace

unsigned HomeProcess::fork_depth() { return forks().depth; }

void HomeProcess::require() const {
  if (!inherited()) return;
  throw Error(
      "this drive was opened by the parent process, and a forked child cannot use it; open it in "
      "the child, read-only if other processes have it too");
}

UnsharedDescriptor::UnsharedDescriptor(const std::function<int()>& open) {
  const std::lock_guard lock(forks().mutex);
  descriptor_ = FileDescriptor(open());
  forks().unshared.insert(&descriptor_);
}

UnsharedDescriptor::~UnsharedDescriptor() {
  const std::lock_guard lock(forks().mutex);
  forks().unshared.erase(&descriptor_);
  descriptor_ = FileDescriptor();
}

}  // namespace omniflash
