// A replay's drive as a member of an array: whole pages only, in simulated time.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "host/block/array/layout.hpp"
#include "host/block/block_device.hpp"
#include "host/replay/drive_under_test.hpp"

namespace omniflash {

class ReplayMember final : public block::BlockDevice {
 public:
  struct Read {
    std::uint64_t first_page;
    Nanos began;
    std::uint32_t result;
    ByCause<Nanos> causes;
  };
  using OnRead = std::function<void(const Read&)>;

  // `on_read` is called as each read that the drive has served ends.
  ReplayMember(const ReplayOptions& options, const array::Layout& layout, unsigned position,
               Clock& clock, const Preparation& age, OnRead on_read);
  ~ReplayMember() override;

  DriveUnderTest& drive() { return drive_; }

  std::uint64_t size_bytes() const override;
  void read(std::uint64_t offset, std::span<std::byte> target) override;
  std::optional<Nanos> try_read(std::uint64_t offset, std::span<std::byte> target,
                                Deadline deadline) override;
  void write(std::uint64_t offset, std::span<const std::byte> source) override;
  void trim(std::uint64_t offset, std::uint64_t bytes) override;
  void flush() override {}
  std::uint32_t set_gc_window(const GcWindow& turns) override;

 private:
  class Slot;
  struct Answer {
    std::unique_ptr<Condition> arrived;
    std::optional<Completion> completion;
  };

  void take_completions();
  // Waits while the bytes cross, and returns for how long.
  Nanos cross(sim::Link& link, std::size_t bytes);
  void note_changed(std::uint64_t offset, std::uint64_t bytes);
  void relabel(std::uint64_t page, std::byte* data) const;

  DriveUnderTest drive_;
  Clock& clock_;
  array::Layout layout_;
  unsigned position_;
  std::size_t carried_bytes_;
  OnRead on_read_;
  std::vector<bool> aged_;  // for each page: it is as the ageing left it

  std::unique_ptr<Mutex> mutex_;
  std::unique_ptr<Condition> slot_freed_;
  std::unique_ptr<Condition> submitted_;
  std::vector<std::uint16_t> free_slots_;
  std::vector<Answer> answers_;
  bool stopping_ = false;
  std::unique_ptr<Thread> poller_;
};

}  // namespace omniflash
