// Tells an array's drives when each may collect garbage, as Rota decides.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "host/block/array/roster.hpp"
#include "host/block/array/rota.hpp"

namespace omniflash::array {

class GcTurns {
 public:
  GcTurns(Clock& clock, Roster& roster, Windows windows)
      : clock_(clock), roster_(roster), windows_(windows), mutex_(clock.make_mutex()) {}

  void note_refusals(unsigned count) {
    const std::lock_guard lock(*mutex_);
    if (rota_) rota_->note_refusals(count);
  }

  std::uint32_t window_us() const {
    const std::lock_guard lock(*mutex_);
    return rota_ ? rota_->window_us() : 0;
  }

  // From one thread only. Returns when to call it again.
  Nanos tend() {
    if (windows_ == Windows::kOff) return kNever;
    const auto view = roster_.view();
    const unsigned drives = std::popcount(view->present | view->missing);
    if (!rota_) start(*view, drives);
    std::unique_lock lock(*mutex_);
    const bool changed = rota_->review(clock_.now());
    const Rota rota = *rota_;
    lock.unlock();
    if (changed || clock_.now() >= resend_at_) {
      // With no parity to spare, every read waits for GC whoever's turn it is.
      const bool useful = (view->missing | view->rebuilding) == 0;
      roster_.change(*view, view->present, [&](unsigned position, block::BlockDevice& drive) {
        drive.set_gc_window(useful ? rota.window_for(position, clock_.now()) : GcWindow{});
      });
      resend_at_ = clock_.now() + kResendEveryNs;
    }
    return std::min(resend_at_, rota.next_review());
  }

 private:
  // Drives' clocks drift apart, and one that restarts forgets its turn.
  static constexpr Nanos kResendEveryNs = 1'000'000'000;

  void start(const View& view, unsigned drives) {
    std::array<std::uint32_t, kMaxDrives> asked_us{};
    roster_.change(view, view.present, [&](unsigned position, block::BlockDevice& drive) {
      asked_us[position] = drive.set_gc_window(kAskWindow);
    });
    const std::lock_guard lock(*mutex_);
    rota_.emplace(windows_, drives, std::ranges::max(asked_us), clock_.now());
  }

  Clock& clock_;
  Roster& roster_;
  Windows windows_;
  std::unique_ptr<Mutex> mutex_;
  std::optional<Rota> rota_;
  Nanos resend_at_ = 0;
};

}  // namespace omniflash::array
