// A replay's drive as a member of an array: whole pages only, in simulated time.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "host/block/array/layout.hpp"
#include "host/block/block_device.hpp"
#include "host/replay/drive.hpp"

namespace omniflash {

class ReplayMember final : public block::BlockDevice {
 public:
  // Called with the first page of each read that waited for a collection.
  using MetGc = std::function<void(std::uint64_t)>;

  ReplayMember(const ReplayOptions& options, const array::Layout& layout, unsigned position,
               Clock& clock, const ReplayDrive::Describe& describe, ReplayResult& result,
               MetGc met_gc);
  ~ReplayMember() override;

  ReplayDrive& drive() { return drive_; }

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
  void note_changed(std::uint64_t offset, std::uint64_t bytes);
  void relabel(std::uint64_t page, std::byte* data) const;

  ReplayDrive drive_;
  Clock& clock_;
  array::Layout layout_;
  unsigned position_;
  std::size_t carried_bytes_;
  MetGc met_gc_;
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
