#include "host/replay/causes.hpp"

#include <algorithm>
#include <utility>

#include "driver/base/assert.hpp"
#include "driver/base/error.hpp"

namespace omniflash {
namespace {

using Kind = FlashSpan::Kind;

constexpr Cause kIdle = Cause::kController;
// The FTL's scratch pages lie together, and are fewer than this.
constexpr std::size_t kScratchPlaces = 32768;
// Few, so that all the histories stay in the host's cache.
constexpr std::size_t kChangesBetweenPrunings = 48;
constexpr std::size_t kMostRecorded = 2'000'000;

Nanos& part(ByCause<Nanos>& causes, Cause cause) { return causes[static_cast<std::size_t>(cause)]; }

}  // namespace

CauseFinder::CauseFinder(std::uint32_t channels, std::uint32_t planes, bool gc_holds_channel,
                         Nanos firmware_ns, const Buffers& buffers)
    : gc_holds_channel_(gc_holds_channel),
      firmware_ns_(firmware_ns),
      buffers_(buffers),
      planes_(planes),
      channels_(channels),
      reads_(buffers.slots),
      scratch_(kScratchPlaces) {
  for (std::size_t id = 0; id < planes_.size(); ++id) planes_[id].channel = id % channels;
}

void CauseFinder::record(Nanos from, Nanos until) { window_ = {from, until}; }

CauseFinder::Read* CauseFinder::read_into(CardAddress address) {
  const std::uint64_t place = address - buffers_.first;
  return place < buffers_.slots * buffers_.bytes_each ? &reads_[place / buffers_.bytes_each]
                                                      : nullptr;
}

CauseFinder::Journey& CauseFinder::scratch_page(CardAddress address) {
  return scratch_[address / kPageBytes % kScratchPlaces];
}

// Nothing is needed from before the oldest read in the drive began.
void CauseFinder::note(History& history, Cause doing, Nanos now) {
  std::vector<History::Change>& changes = history.changes;
  if (changes.back().doing == doing) return;
  changes.push_back({now, doing});
  if (changes.size() < history.prune_at) return;
  const Nanos oldest = std::ranges::min_element(reads_, {}, &Read::began)->began;
  const auto later =
      std::ranges::upper_bound(changes, std::min(oldest, now - 1), {}, &History::Change::at);
  if (later != changes.begin()) changes.erase(changes.begin(), later - 1);
  history.prune_at = 2 * changes.size() + std::max(kChangesBetweenPrunings, reads_.size());
}

// A page that waits in a register holds the plane too.
void CauseFinder::note(Plane& plane, Nanos now) {
  Cause doing = plane.array.doing;
  if (doing == kIdle) doing = std::max(plane.registers[0], plane.registers[1]);
  note(plane.history, channels_[plane.channel].held_by_gc ? Cause::kBehindGc : doing, now);
}

void CauseFinder::note(Channel& channel, Nanos now) {
  note(channel.history, channel.held_by_gc ? Cause::kBehindGc : channel.transfer.doing, now);
}

void CauseFinder::hold(std::uint32_t channel, bool held, Nanos now) {
  if (std::exchange(channels_[channel].held_by_gc, held) == held) return;
  note(channels_[channel], now);
  for (std::size_t id = channel; id < planes_.size(); id += channels_.size())
    note(planes_[id], now);
}

void CauseFinder::end_activity(Activity& activity, std::uint32_t plane, Nanos now) {
  if (activity.doing != kIdle && activity.since < window_.second && now > window_.first) {
    if (recorded_.size() == kMostRecorded) {
      throw InputError("the window holds over two million flash operations; shorten it");
    }
    recorded_.push_back({activity.since, now, plane, activity.kind});
  }
  activity.doing = kIdle;
}

void CauseFinder::started(const FlashOp& op, Nanos now) {
  Plane& plane = planes_[op.plane];
  Channel& channel = channels_[plane.channel];
  switch (op.kind) {
    case FlashOpKind::kSense:
      plane.array = {Cause::kBehindRead, Kind::kSense, now};
      plane.registers[op.reg] = Cause::kBehindRead;
      plane.pages[op.reg] = {.sense_began = now, .plane = op.plane};
      break;
    case FlashOpKind::kUnload:
    case FlashOpKind::kUnloadSpare:
      channel.transfer = {Cause::kBehindRead, Kind::kUnload, now};
      channel.target = op.data;
      plane.pages[op.reg].unload_began = now;
      note(channel, now);
      break;
    case FlashOpKind::kLoad:
      channel.transfer = {Cause::kBehindProgram, Kind::kLoad, now};
      plane.registers[op.reg] = Cause::kBehindProgram;
      note(channel, now);
      break;
    case FlashOpKind::kProgram:
      plane.array = {Cause::kBehindProgram, Kind::kProgram, now};
      plane.registers[op.reg] = kIdle;
      break;
    case FlashOpKind::kCopyback:
      plane.array = {Cause::kBehindGc, Kind::kCopyback, now};
      break;
    case FlashOpKind::kErase:
      plane.array = {Cause::kBehindGc, Kind::kErase, now};
      break;
    case FlashOpKind::kResume:
      plane.array = {plane.paused.doing, plane.paused.kind, now};
      break;
    default:
      return;
  }
  if (gc_holds_channel_) {
    hold(plane.channel, op.kind == FlashOpKind::kCopyback || op.kind == FlashOpKind::kErase, now);
  }
  note(plane, now);
}

void CauseFinder::ended(const FlashDone& done, Nanos now) {
  Plane& plane = planes_[done.plane];
  Channel& channel = channels_[plane.channel];
  switch (done.kind) {
    case FlashOpKind::kUnload:
    case FlashOpKind::kUnloadSpare:
      plane.pages[done.reg].unload_ended = now;
      plane.registers[done.reg] = kIdle;
      page_arrived(channel.target, plane.pages[done.reg]);
      [[fallthrough]];
    case FlashOpKind::kLoad:
      end_activity(channel.transfer, done.plane, now);
      note(channel, now);
      break;
    case FlashOpKind::kSuspend:
      if (done.status == FlashStatus::kTooLate) return;
      plane.paused = plane.array;
      end_activity(plane.array, done.plane, now);
      break;
    default:
      if (done.kind == FlashOpKind::kSense) plane.pages[done.reg].sense_ended = now;
      if (done.kind == FlashOpKind::kErase) hold(plane.channel, false, now);
      end_activity(plane.array, done.plane, now);
  }
  note(plane, now);
}

void CauseFinder::page_arrived(CardAddress address, const Journey& journey) {
  if (Read* read = read_into(address)) {
    *read = {read->began, journey};
  } else {
    scratch_page(address) = journey;
  }
}

void CauseFinder::queued(const Job& job) {
  Read* read = job.kernel == KernelId::kRain ? read_into(job.target) : nullptr;
  if (read == nullptr) return;
  read->ends_rebuilt = true;
  if (read_into(job.source) != nullptr) return;
  const Journey& helper = scratch_page(job.source);
  if (helper.unload_ended <= read->last.unload_ended) return;
  read->last = helper;
  read->last_is_helper = true;
}

void CauseFinder::begin_read(std::uint32_t slot, Nanos now) { reads_[slot] = {now}; }

void CauseFinder::charge(const History& history, Nanos from, Nanos until, ByCause<Nanos>& causes) {
  auto change = history.changes.end();
  while (until > from) {
    --change;
    if (change->at >= until && change != history.changes.begin()) continue;
    const Nanos since = change == history.changes.begin() ? from : std::max(change->at, from);
    part(causes, change->doing) += until - since;
    until = since;
  }
}

ByCause<Nanos> CauseFinder::end_read(std::uint32_t slot, Nanos now) {
  const Read read = std::exchange(reads_[slot], {});
  OMNIFLASH_ASSERT(read.began <= now);
  const Journey& page = read.last;
  ByCause<Nanos> causes{};
  if (page.unload_ended == 0 || page.sense_began < read.began || page.unload_ended > now) {
    part(causes, Cause::kController) = now - read.began;  // it needed no flash
    return causes;
  }
  const Plane& plane = planes_[page.plane];
  const Nanos queued = std::min(read.began + firmware_ns_, page.sense_began);
  part(causes, Cause::kController) = queued - read.began;
  charge(plane.history, queued, page.sense_began, causes);
  charge(channels_[plane.channel].history, page.sense_ended, page.unload_began, causes);
  part(causes, Cause::kFlash) =
      page.sense_ended - page.sense_began + page.unload_ended - page.unload_began;
  if (read.last_is_helper) {
    part(causes, Cause::kRegeneration) = std::exchange(part(causes, Cause::kBehindRead), 0);
  }
  part(causes, read.ends_rebuilt ? Cause::kRegeneration : Cause::kController) +=
      now - page.unload_ended;
  return causes;
}

}  // namespace omniflash
