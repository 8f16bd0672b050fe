#include "host/block/array/barriers.hpp"

#include <algorithm>
#include <bit>
#include <exception>
#include <mutex>

namespace omniflash::array {

Barriers::Writes Barriers::so_far(DriveSet drives) {
  const std::lock_guard lock(*mutex_);
  return {drives, ++moment_};
}

void Barriers::make_durable(Writes writes) {
  {
    const std::lock_guard lock(*mutex_);
    for (DriveSet rest = writes.drives; rest != 0; rest &= rest - 1) {
      const unsigned position = std::countr_zero(rest);
      if (durable_until_[position] >= writes.moment) writes.drives &= ~only(position);
    }
  }
  if (writes.drives == 0) return;
  roster_.change(*roster_.view(), writes.drives, [&](unsigned position, block::BlockDevice& drive) {
    flush(position, drive, writes.moment);
  });
}

void Barriers::note_durable(Writes writes) {
  const std::lock_guard lock(*mutex_);
  for (DriveSet rest = writes.drives; rest != 0; rest &= rest - 1) {
    std::uint64_t& until = durable_until_[std::countr_zero(rest)];
    until = std::max(until, writes.moment);
  }
}

// A flush that is under way may have begun too early, and then one of those who wait makes the
// next.
void Barriers::flush(unsigned position, block::BlockDevice& drive, std::uint64_t moment) {
  std::unique_lock lock(*mutex_);
  while (durable_until_[position] < moment && has(flushing_, position)) {
    flush_ended_->wait_until(*mutex_, kNever);
  }
  if (durable_until_[position] >= moment) return;
  flushing_ |= only(position);
  const Writes covered{only(position), moment_};
  lock.unlock();
  std::exception_ptr failure;
  try {
    drive.flush();
    note_durable(covered);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  flushing_ &= ~only(position);
  flush_ended_->notify_all();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace omniflash::array
