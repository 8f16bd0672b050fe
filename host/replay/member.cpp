#include "host/replay/member.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "driver/commands.hpp"
#include "host/replay/checker.hpp"

namespace omniflash {
namespace {

using Part = ReplayTarget::Part;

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

  std::byte* page(std::uint64_t index) const {
    return member_.drive_.data_of(id_) + index * kPageBytes;
  }

  // Takes a Part or a Command. Throws unless it succeeds or is busy.
  Completion run(const auto& command) {
    DriveUnderTest& drive = member_.drive_;
    Answer& answer = member_.answers_[id_];
    link_ns_ = member_.cross(drive.outbound(), sizeof(Command));
    std::unique_lock lock(*member_.mutex_);
    drive.submit(id_, command);
    member_.submitted_->notify_all();
    while (!answer.completion) answer.arrived->wait_until(*member_.mutex_, kNever);
    const Completion completion = *std::exchange(answer.completion, std::nullopt);
    lock.unlock();
    link_ns_ += member_.cross(drive.inbound(), sizeof(Completion));
    const Status status = status_of(completion);
    if (status == Status::kSuccess || status == Status::kBusy) return completion;
    throw Error(std::string(describe(status)));
  }

  // Waits for a read's data, and returns where the read's time went.
  ByCause<Nanos> fetch(std::uint32_t pages) const {
    ByCause<Nanos> causes = member_.drive_.causes(id_);
    causes[static_cast<std::size_t>(Cause::kLink)] =
        link_ns_ + member_.cross(member_.drive_.inbound(), std::size_t{pages} * kPageBytes);
    return causes;
  }

 private:
  ReplayMember& member_;
  std::uint16_t id_ = 0;
  Nanos link_ns_ = 0;
};

ReplayMember::ReplayMember(const ReplayOptions& options, const array::Layout& layout,
                           unsigned position, Clock& clock, const Preparation& age, OnRead on_read)
    : drive_(options,
             {static_cast<std::uint16_t>(options.profile.fields().queue_depth), kMaxTransferPages},
             clock, age),
      clock_(clock),
      layout_(layout),
      position_(position),
      carried_bytes_(carried_bytes(options.checking)),
      on_read_(std::move(on_read)),
      mutex_(clock.make_mutex()),
      slot_freed_(clock.make_condition()),
      submitted_(clock.make_condition()) {
  if (options.age != Ageing::kNone) {
    aged_.assign(layout.drive_page(layout.stripes), true);
  }
  for (std::uint16_t slot = drive_.queue().slots; slot-- > 0;) {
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

Nanos ReplayMember::cross(sim::Link& link, std::size_t bytes) {
  if (link.is_free()) return 0;
  const Nanos now = clock_.now();
  const Nanos arrives = link.book(now, bytes);
  clock_.sleep_until(arrives);
  return arrives - now;
}

void ReplayMember::take_completions() {
  std::unique_lock lock(*mutex_);
  while (!stopping_) {
    if (drive_.idle()) {
      submitted_->wait_until(*mutex_, kNever);
      continue;
    }
    lock.unlock();
    const Completion completion = drive_.completion_before(kNever).value();
    lock.lock();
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
  each_command(offset, target.size(), [&](std::uint32_t first, std::uint32_t pages, auto at) {
    if (wait_ns) return;
    const Nanos began = clock_.now();
    Slot slot(*this);
    const Completion completion = slot.run(Part{sim::TraceOp::kRead, first, pages, deadline});
    if (status_of(completion) == Status::kBusy) {
      wait_ns = remaining_ns_of(completion.result);
      return;
    }
    on_read_({first, began, completion.result, slot.fetch(pages)});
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
  each_command(offset, source.size(), [&](std::uint32_t first, std::uint32_t pages, auto at) {
    Slot slot(*this);
    for (std::uint32_t i = 0; i < pages; ++i) {
      std::memcpy(slot.page(i), &source[at + i * kPageBytes], carried_bytes_);
    }
    cross(drive_.outbound(), std::size_t{pages} * kPageBytes);
    slot.run(Part{sim::TraceOp::kWrite, first, pages});
  });
}

void ReplayMember::trim(std::uint64_t offset, std::uint64_t bytes) {
  note_changed(offset, bytes);
  each_command(offset, bytes, [&](std::uint32_t first, std::uint32_t pages, auto) {
    Slot(*this).run(Part{sim::TraceOp::kTrim, first, pages});
  });
}

std::uint32_t ReplayMember::set_gc_window(const GcWindow& turns) {
  const Nanos asked_at = clock_.now();
  Slot slot(*this);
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
