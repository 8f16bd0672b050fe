#include "host/runtime/compute/sides.hpp"

#include <algorithm>
#include <cstring>

#include "host/runtime/compute/device_run.hpp"

namespace omniflash::compute {
namespace {

using placement::Booking;

// Enough of each to keep its station busy: one transfer on the link while the next is set up, and
// elsewhere the bandwidth times the latency.
constexpr std::uint64_t kLinkTransfers = 2;
constexpr std::uint64_t kPartsBeingRead = 16;
constexpr std::uint64_t kPartsOnCard = 16;
// A part counts for at least this share of a full one, which bounds the commands in flight.
constexpr std::uint64_t kSmallestShare = 4;
// And on the card for at most this many such shares, so that the largest blocks fill every engine.
constexpr std::uint64_t kLargestShare = 8;
// Data crosses the link in bursts of at most this, so that commands and completions get between.
constexpr std::uint64_t kBurstBytes = 32 << 10U;

template <typename Function>
void in_bursts(ByteRange range, Function function) {
  const std::uint64_t end = range.offset + range.bytes;
  for (std::uint64_t at = range.offset; at < end;) {
    const std::uint64_t next = std::min(end, (at / kBurstBytes + 1) * kBurstBytes);
    function(at, next - at);
    at = next;
  }
}

void join_last_two(std::vector<Segment>& inputs) {
  if (inputs.size() < 2) return;
  Segment& before = inputs[inputs.size() - 2];
  if (before.address + before.bytes != inputs.back().address) return;
  before.bytes += inputs.back().bytes;
  inputs.pop_back();
}

// Room for the part's runs in card memory, one after another. Each keeps its place within a page.
CardBuffer scratch_for(Device& device, const Part& part) {
  std::uint64_t bytes = 0;
  for (const ByteRange& run : part.runs()) bytes += Pin::scratch_bytes(run.bytes);
  return device.memory().allocate(bytes);
}

std::vector<Segment> stage(const Pin& pin, const Part& part, CardAddress scratch) {
  std::vector<Segment> segments;
  for (const ByteRange& run : part.runs()) {
    pin.to_device(run.offset, run.bytes, scratch, segments);
    scratch += Pin::scratch_bytes(run.bytes);
  }
  return segments;
}

}  // namespace

// A part's bytes on the host: in the cache, in the host's copy of card memory, or in a buffer.
class Sides::HostInput {
 public:
  HostInput(Sides& sides, const Pin& pin, const Part& part)
      : sides_(sides), pin_(pin), part_(part), range_{part.range().offset, part.bytes()} {}
  HostInput(const HostInput&) = delete;

  ~HostInput() {
    if (buffer_.empty()) return;
    const std::lock_guard lock(*sides_.buffers_mutex_);
    sides_.spare_buffers_.push_back(std::move(buffer_));
  }

  // Brings them by whatever way, unless they have come already.
  Bytes bytes() {
    if (!bytes_.empty()) return bytes_;
    if (!scattered()) return bytes_ = pin_.to_host(range_.offset, borrow());
    return join(
        [&](ByteRange run, std::span<std::byte> room) { return pin_.to_host(run.offset, room); });
  }

  bool brought() const { return !bytes_.empty(); }

  // For a part that is all in the device cache.
  void fetch_cached() {
    if (scattered()) return static_cast<void>(bytes());
    const std::span<std::byte> target = borrow();
    in_bursts(range_, [&](std::uint64_t at, std::uint64_t bytes) {
      pin_.to_host(at, target.subspan(at - range_.offset, bytes));
    });
    bytes_ = target;
  }

  // These two are for a part that is all on flash. They use plain reads, which a device that
  // fails compound operations may still serve.
  void load() {
    Device& device = *sides_.device_;
    card_ = scratch_for(device, part_);
    std::vector<Pending> reads;
    for (const Segment& segment : stage(pin_, part_, card_.address())) {
      if (segment.kind != SegmentKind::kLoad) continue;
      reads.push_back(
          device.start_read({segment.first_page, segment.bytes / kPageBytes}, segment.address));
    }
    for (Pending& read : reads) read.wait();
  }

  void fetch_loaded() {
    std::uint64_t place = 0;
    const auto fetch = [&](ByteRange run, std::span<std::byte> = {}) -> Bytes {
      const ByteRange on_card{place + run.offset % kPageBytes, run.bytes};
      place += Pin::scratch_bytes(run.bytes);
      in_bursts(on_card,
                [&](std::uint64_t at, std::uint64_t bytes) { card_.from_device(at, bytes); });
      return card_.bytes().subspan(on_card.offset, on_card.bytes);
    };
    bytes_ = scattered() ? join(fetch) : fetch(range_);
  }

 private:
  bool scattered() const { return part_.runs().size() > 1; }

  // `bring(run, room)` gives a run's bytes, in the room or elsewhere.
  template <typename Bring>
  Bytes join(Bring bring) {
    const std::span<std::byte> whole = borrow();
    std::span<std::byte> rest = whole;
    for (const ByteRange& run : part_.runs()) {
      const Bytes brought = bring(run, rest.first(run.bytes));
      if (brought.data() != rest.data()) {
        std::memcpy(rest.data(), brought.data(), run.bytes);
        sides_.clock_.charge(work_for(run.bytes, sides_.calibration_.copy));
      }
      rest = rest.subspan(run.bytes);
    }
    return bytes_ = whole;
  }

  std::span<std::byte> borrow() {
    {
      const std::lock_guard lock(*sides_.buffers_mutex_);
      if (!sides_.spare_buffers_.empty()) {
        buffer_ = std::move(sides_.spare_buffers_.back());
        sides_.spare_buffers_.pop_back();
      }
    }
    if (buffer_.size() < range_.bytes + kPageBytes) {
      buffer_ = std::vector<std::byte>(range_.bytes + kPageBytes);
    }
    // The file's pages fall on the buffer's, so that O_DIRECT can fill it.
    const auto address = reinterpret_cast<std::uintptr_t>(buffer_.data());
    return std::span(buffer_).subspan((range_.offset - address) % kPageBytes, range_.bytes);
  }

  Sides& sides_;
  const Pin& pin_;
  const Part& part_;
  ByteRange range_;  // as if the runs lay together
  std::vector<std::byte> buffer_;
  CardBuffer card_;
  Bytes bytes_;
};

Sides::Sides(Clock& clock, Device* device, placement::Placer& placer,
             const Calibration& calibration, std::uint64_t part_bytes)
    : clock_(clock),
      device_(device),
      placer_(placer),
      calibration_(calibration),
      smallest_weight_(part_bytes / kSmallestShare),
      cores_(clock, clock.cores()),
      send_(clock, kLinkTransfers),
      fetch_(clock, kLinkTransfers),
      storage_(clock, kPartsBeingRead * part_bytes),
      card_(clock, kPartsOnCard * part_bytes),
      buffers_mutex_(clock.make_mutex()) {}

void Sides::bring(HostInput& input, Booking& booking) {
  const Residency& cached = booking.cached;
  const std::uint64_t bytes = total_bytes(cached);
  if (cached.storage_bytes == 0) {
    if (cached.device_bytes == 0) return;
    const FairSemaphore::Share link = fetch_.enter();
    const Nanos start = clock_.now();
    cached.host_bytes == 0 ? input.fetch_cached() : static_cast<void>(input.bytes());
    return placer_.moved(booking, placement::kFetch, {start, clock_.now()});
  }

  FairSemaphore::Share reading = storage_.enter(std::max(bytes, smallest_weight_));
  const Nanos start = clock_.now();
  if (has_flash(device_) && cached.storage_bytes == bytes) {
    input.load();
    placer_.moved(booking, placement::kStorage, {start, clock_.now()});
    reading = {};
    const FairSemaphore::Share link = fetch_.enter();
    const Nanos fetch_start = clock_.now();
    input.fetch_loaded();
    placer_.moved(booking, placement::kFetch, {fetch_start, clock_.now()});
  } else {
    // Storage and the link are not timed apart here, so they share the time by their bytes.
    input.bytes();
    const Nanos end = clock_.now();
    const std::uint64_t fetched =
        cached.device_bytes + (has_flash(device_) ? cached.storage_bytes : 0);
    const Nanos read = end - (end - start) * fetched / (fetched + cached.storage_bytes);
    placer_.moved(booking, placement::kStorage, {start, read});
    placer_.moved(booking, placement::kFetch, {read, end});
  }
  placer_.read_to_host(booking, {start, clock_.now()});
}

void Sides::run_on_host(Part& part, const Pin& pin, Booking& booking) {
  HostInput input(*this, pin, part);
  bring(input, booking);
  placer_.arrived(booking);
  const FairSemaphore::Share core = cores_.enter();
  const Nanos start = clock_.now();
  clock_.charge(part.run_on_host(input.bytes()));
  placer_.executed(booking, clock_.now() - start);
}

bool Sides::run_in_place(Part& part, const Pin& pin, Booking& booking) {
  // Below this, mapping costs more than a copy.
  constexpr std::uint64_t kFewestBytes = 256 << 10U;
  if (!part.reads_in_place() || booking.cached.storage_bytes != part.range().bytes ||
      part.bytes() < kFewestBytes) {
    return false;
  }
  const FairSemaphore::Share core = cores_.enter();
  const Nanos start = clock_.now();
  const auto run = [&](Bytes input) { part.run_on_host(input); };
  if (!pin.use_stored(part.range().offset, part.bytes(), run)) return false;
  placer_.moved(booking, placement::kStorage, {start, start});
  placer_.read_to_host(booking, {start, start});
  placer_.executed(booking, clock_.now() - start);
  return true;
}

bool Sides::run_on_device(Part& part, const Pin& pin, Booking& booking) {
  const ByteRange range = part.range();
  const Residency& cached = booking.cached;
  FairSemaphore::Share on_card =
      card_.enter(std::clamp(part.bytes(), smallest_weight_, kLargestShare * smallest_weight_));
  CardBuffer scratch = scratch_for(*device_, part);
  std::vector<Segment> segments;

  FairSemaphore::Share sending = cached.host_bytes != 0 ? send_.enter() : FairSemaphore::Share();
  Nanos start = clock_.now();
  if (cached.host_bytes == range.bytes && part.runs().size() == 1) {
    const std::uint64_t origin = range.offset / kPageBytes;
    in_bursts(range, [&](std::uint64_t at, std::uint64_t bytes) {
      pin.to_device(at, bytes, scratch.address() + (at / kPageBytes - origin) * kPageBytes,
                    segments);
      join_last_two(segments);
    });
  } else {
    segments = stage(pin, part, scratch.address());
  }
  const Nanos staged = clock_.now();
  sending = {};
  if (cached.host_bytes != 0) {
    // A directory store has also read the rest meanwhile, so the two share the time by their bytes.
    const std::uint64_t read = has_flash(device_) ? 0 : cached.storage_bytes;
    const Nanos sent = start + (staged - start) * cached.host_bytes / (cached.host_bytes + read);
    placer_.moved(booking, placement::kSend, {std::exchange(start, sent), sent});
  }

  placer_.arrived(booking);
  DeviceRun run = run_calls(*device_, calibration_, segments, part);
  scratch = {};
  on_card = {};
  part.crossed_link(cached.host_bytes + (relays_storage(*device_) ? 2 * cached.storage_bytes : 0));
  HostInput input(*this, pin, part);
  const bool taken_up = part.take_results(run.results, [&] { return input.bytes(); });
  if (input.brought()) part.crossed_link(cached.device_bytes + cached.storage_bytes);
  if (!taken_up) return false;

  // A directory store has loaded the data while staging it, and our flash during the command.
  placer_.moved(booking, placement::kStorage, {start, staged + run.load_ns});
  const Nanos on_device = run.queue_ns + run.load_ns + run.execute_ns;
  const Nanos taken = clock_.now() - staged;
  placer_.executed(booking, run.execute_ns, taken - std::min(taken, on_device), run.commands);
  return true;
}

}  // namespace omniflash::compute
