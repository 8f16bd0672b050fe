// RAID-5 over block devices, as a block device. It serves with one member gone, and rebuilds
// another in the background. A power cut leaves each page of a write in flight old or new and every
// other page as it was, even if a member is lost with it.
#pragma once

#include <functional>
#include <memory>

#include "host/block/array/stripes.hpp"

namespace omniflash::array {

class Array final : public block::BlockDevice {
 public:
  // Makes or recovers the array, and starts or resumes a rebuild. `clock` must outlive it.
  Array(Clock& clock, Assembly assembly, Options options);
  // Without close(), this is as a power cut.
  ~Array() override;

  std::uint64_t size_bytes() const override { return layout_.capacity_pages() * kPageBytes; }
  void read(std::uint64_t offset, std::span<std::byte> target) override;
  void write(std::uint64_t offset, std::span<const std::byte> source) override;
  void trim(std::uint64_t offset, std::uint64_t bytes) override;
  void flush() override { stripes_.flush(); }

  Status status() const;
  // Takes a member out, and lets go of its drive. Throws InputError if it cannot be spared.
  void fail(unsigned position);
  // Starts to rebuild the missing member on what `open` returns. Throws InputError, and changes no
  // drive's data, if none is missing or that drive is not free. One call at a time.
  void replace(const std::function<Disk()>& open);
  // Returns how many rows have the wrong parity. Throws InputError unless every member is whole.
  std::uint64_t check(bool repair, const Progress& progress);
  // Waits for the requests in flight and flushes. Later ones fail.
  void close();

 private:
  void require_inside(std::uint64_t offset, std::uint64_t bytes, int code) const;
  template <typename Part, typename Whole>
  void each_piece(std::uint64_t offset, std::uint64_t bytes, Part part, Whole whole);
  void clear(std::uint64_t offset, std::uint64_t bytes);
  std::uint64_t stripes_per_step() const;
  void admit(const Disk& drive, unsigned position);

  void in_background(Nanos (Array::*step)());
  void stop_background();
  Nanos tend_turns() { return turns_.tend(); }
  Nanos rebuild_some();

  Clock& clock_;
  Options options_;
  WorkerPool workers_;
  Roster roster_;
  GcTurns turns_;
  Stripes stripes_;
  Layout layout_;

  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> changed_;
  std::uint64_t admissions_ = 0;
  bool stopping_ = false;
  std::string rebuild_failure_;
  // Only the rebuilding thread uses these.
  std::uint64_t rebuild_step_;
  Nanos save_at_ = 0;
  std::vector<std::unique_ptr<Thread>> threads_;
};

}  // namespace omniflash::array
