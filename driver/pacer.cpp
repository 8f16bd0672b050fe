#include "driver/pacer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "driver/base/error.hpp"

namespace omniflash {
namespace {

constexpr double kLeastShare = 0.1;
constexpr double kMostShare = 0.9;
// Only a foreground that saturates the drive for longer than this is ever held.
constexpr Nanos kForegroundBurstNs = 10'000'000;
// Enough to make up for a real thread that wakes late, and too little to build a queue.
constexpr Nanos kBackgroundBurstNs = 200'000;

std::size_t index_of(Priority priority) { return static_cast<std::size_t>(priority); }

}  // namespace

Pacer::Pacer(Clock& clock, const PacerOptions& options)
    : clock_(clock),
      options_(options),
      mutex_(clock.make_mutex()),
      classes_{{{1 - options.background_share, kForegroundBurstNs},
                {options.background_share, kBackgroundBurstNs}}} {
  const bool share_fits =
      options.background_share >= kLeastShare && options.background_share <= kMostShare;
  if (!share_fits) {
    throw InputError(fmt::format("the background's share is {}; choose {} to {}",
                                 options.background_share, kLeastShare, kMostShare));
  }
  const bool has_rates = options.peak_read_bytes_per_ns > 0 && options.peak_write_bytes_per_ns > 0;
  if (!has_rates) throw InputError("priorities need the drive's peak read and write rates");
}

void Pacer::admit(Priority priority, Work work) {
  const Nanos now = clock_.now();
  const Nanos turn = take_turn(priority, work, now);
  if (turn > now) clock_.sleep_until(turn);
}

bool Pacer::paced(Priority priority) const {
  const std::lock_guard lock(*mutex_);
  return clock_.now() < classes_[1 - index_of(priority)].active_until;
}

Nanos Pacer::take_turn(Priority priority, Work work, Nanos now) {
  const std::lock_guard lock(*mutex_);
  Class& own = classes_[index_of(priority)];
  Nanos turn = now;
  if (now < classes_[1 - index_of(priority)].active_until) {
    const double drive_ns =
        static_cast<double>(work.read_bytes) / options_.peak_read_bytes_per_ns +
        static_cast<double>(work.written_bytes) / options_.peak_write_bytes_per_ns;
    turn = std::max(own.next_turn, now - std::min(now, own.burst_ns));
    own.next_turn = turn + static_cast<Nanos>(drive_ns / own.share);
  }
  const Nanos begins = std::max(turn, now);
  own.active_until =
      std::max(own.active_until, begins + std::min(options_.idle_after_ns, kNever - begins));
  return turn;
}

}  // namespace omniflash
