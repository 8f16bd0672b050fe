#include "host/replay/member.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "driver/commands.hpp"

namespace omniflash {
namespace {

template <typename Visit>
void each_command(std::uint64_t offset, std::uint64_t bytes, Visit visit) {
  const std::uint64_t pages = bytes / kPageBytes;
  for (std::uint64_t done = 0; done < pages; done += kMaxTransferPages) {
    visit(offset / kPageBytes + done, std::min<std::uint64_t>(kMaxTransferPages, pages - done),
          done * kPageBytes);
  }
}

}  // namespace

// A place in the drive's queue, with its buffer.
class ReplayMember::Slot {
 public:
  explicit Slot(ReplayMember& member) : member_(member) {
    const std::lock_guard lock(*member.mutex_);
    while (member.free_slots_.empty()) member.slot_freed_->wait_until(*member.mutex_, kNever);
    id_ = member.free_slots_.back();
    member.free_slots_.pop_back();
  }
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() {
    const std::lock_guard lock(*member_.mutex_);
    member_.free_slots_.push_back(id_);
    member_.slot_freed_->notify_all();
  }

  CardAddress address() const { return member_.drive_.buffer_of(id_); }
  std::byte* page(std::uint64_t index) const {
    return member_.drive_.data_of(id_) + index * kPageBytes;
  }

  // Throws unless it succeeds or is busy.
  Completion run(Command command) const {
    Answer& answer = member_.answers_[id_];
    command.id = id_;
    const std::lock_guard lock(*member_.mutex_);
    member_.drive_.pair().submit(command);
    member_.submitted_->notify_all();
    while (!answer.completion) answer.arrived->wait_until(*member_.mutex_, kNever);
    const Completion completion = *std::exchange(answer.completion, std::nullopt);
    const Status status = status_of(completion);
    if (status == Status::kSuccess || status == Status::kBusy) return completion;
    throw Error(std::string(describe(status)));
  }

 private:
  ReplayMember& member_;
  std::uint16_t id_ = 0;
};

ReplayMember::ReplayMember(const ReplayOptions& options, const array::Layout& layout,
                           unsigned position, Clock& clock, const ReplayDrive::Describe& describe,
                           ReplayResult& result, MetGc met_gc)
    : drive_(options, position, clock, describe, result),
      clock_(clock),
      layout_(layout),
      position_(position),
      carried_bytes_(carried_bytes(options)),
      met_gc_(std::move(met_gc)),
      mutex_(clock.make_mutex()),
      slot_freed_(clock.make_condition()),
      submitted_(clock.make_condition()) {
  if (options.age != sim::Age::kNone) {
    aged_.assign(layout.drive_page(layout.stripes), true);
  }
  for (std::uint16_t slot = drive_.depth(); slot-- > 0;) {
    free_slots_.push_back(slot);
    answers_.push_back({clock.make_condition()});
  }
  poller_ = clock.spawn([this] { take_completions(); });
}

ReplayMember::~ReplayMember() {
  const std::lock_guard lock(*mutex_);
  stopping_ = true;
  submitted_->notify_all();
}

void ReplayMember::take_completions() {
  QueuePair& pair = drive_.pair();
  std::unique_lock lock(*mutex_);
  while (!stopping_) {
    if (pair.outstanding() == 0) {
      submitted_->wait_until(*mutex_, kNever);
      continue;
    }
    lock.unlock();
    drive_.transport().wait(pair.bit(), kNever);
    lock.lock();
    const Completion completion = pair.poll().value();
    answers_[completion.id].completion = completion;
    answers_[completion.id].arrived->notify_all();
  }
}

std::uint64_t ReplayMember::size_bytes() const {
  return layout_.drive_page(layout_.stripes) * kPageBytes;
}

void ReplayMember::read(std::uint64_t offset, std::span<std::byte> target) {
  try_read(offset, target, {});
}

std::optional<Nanos> ReplayMember::try_read(std::uint64_t offset, std::span<std::byte> target,
                                            Deadline deadline) {
  std::optional<Nanos> wait_ns;
  each_command(offset, target.size(), [&](std::uint64_t first, std::uint32_t pages, auto at) {
    if (wait_ns) return;
    const Slot slot(*this);
    Command command = io_command(Opcode::kRead, first, pages, slot.address());
    command.io.deadline = deadline;
    const Completion completion = slot.run(command);
    if (status_of(completion) == Status::kBusy) {
      wait_ns = remaining_ns_of(completion.result);
      return;
    }
    if ((completion.result & kResultMetGc) != 0) met_gc_(first);
    drive_.transport().from_device(slot.address(), pages * kPageBytes);
    for (std::uint32_t i = 0; i < pages; ++i) {
      std::byte* data = &target[at + i * kPageBytes];
      std::memcpy(data, slot.page(i), carried_bytes_);
      std::memset(data + carried_bytes_, 0, kPageBytes - carried_bytes_);
      if (!aged_.empty() && aged_[first + i]) relabel(first + i, data);
    }
  });
  return wait_ns;
}

void ReplayMember::write(std::uint64_t offset, std::span<const std::byte> source) {
  note_changed(offset, source.size());
  each_command(offset, source.size(), [&](std::uint64_t first, std::uint32_t pages, auto at) {
    const Slot slot(*this);
    for (std::uint32_t i = 0; i < pages; ++i) {
      std::memcpy(slot.page(i), &source[at + i * kPageBytes], carried_bytes_);
    }
    drive_.transport().to_device(slot.address(), pages * kPageBytes);
    slot.run(io_command(Opcode::kWrite, first, pages, slot.address()));
  });
}

void ReplayMember::trim(std::uint64_t offset, std::uint64_t bytes) {
  note_changed(offset, bytes);
  each_command(offset, bytes, [&](std::uint64_t first, std::uint32_t pages, auto) {
    Slot(*this).run(io_command(Opcode::kWriteZeroes, first, pages, 0));
  });
}

std::uint32_t ReplayMember::set_gc_window(const GcWindow& turns) {
  const Nanos asked_at = clock_.now();
  const Slot slot(*this);
  GcWindow now = turns;
  now.elapsed_ns += clock_.now() - asked_at;
  return slot.run(window_command(now)).result;
}

void ReplayMember::note_changed(std::uint64_t offset, std::uint64_t bytes) {
  if (!aged_.empty()) std::fill_n(aged_.begin() + offset / kPageBytes, bytes / kPageBytes, false);
}

// Ageing gives a page the pattern of its place on the drive. That is exchanged for the pattern of
// its place in the array, or for parity, in a way that keeps any error in what was read.
void ReplayMember::relabel(std::uint64_t page, std::byte* data) const {
  const auto toggle = [&](std::uint64_t number) {
    std::byte pattern[kPageBytes];
    const sim::StandIn stand_in = sim::pattern_stand_in(number, 0);
    std::memcpy(pattern, &stand_in, sizeof stand_in);
    if (carried_bytes_ == kPageBytes) sim::fill_pattern(pattern, number, 0);
    for (std::size_t i = 0; i < carried_bytes_; ++i) data[i] ^= pattern[i];
  };
  toggle(page);
  const std::uint64_t row = page - layout_.first_page;
  const array::Band band{row / layout_.chunk_pages,
                         static_cast<std::uint32_t>(row % layout_.chunk_pages)};
  for (unsigned column = 0; column < layout_.columns(); ++column) {
    if (position_ == layout_.parity_drive(band.stripe) ||
        position_ == layout_.data_drive(band.stripe, column)) {
      toggle(layout_.array_page(band, column));
    }
  }
}

}  // namespace omniflash
