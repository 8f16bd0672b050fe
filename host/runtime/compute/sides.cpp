#include "host/runtime/compute/sides.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>

namespace omniflash::compute {
namespace {

using placement::Booking;

// Enough of each to keep its station busy: one transfer on the link while the next is set up, and
// for storage the bandwidth times the latency.
constexpr std::uint64_t kLinkTransfers = 2;
constexpr std::uint64_t kPartsBeingRead = 4;
constexpr std::uint64_t kPartsOnCard = 8;
// A part counts for at least this share of a full one, which bounds the commands in flight.
constexpr std::uint64_t kSmallestShare = 8;
constexpr std::size_t kCallsInFlight = 4;

// The kInput segments that carry `wanted`, out of those that carry a whole part.
void append_slice(std::span<const Segment> inputs, ByteRange wanted, std::vector<Segment>& out) {
  std::uint64_t position = 0;
  for (const Segment& input : inputs) {
    const std::uint64_t first = std::max(position, wanted.offset);
    const std::uint64_t end = std::min(position + input.bytes, wanted.offset + wanted.bytes);
    if (first < end) {
      out.push_back({SegmentKind::kInput, static_cast<std::uint32_t>(end - first),
                     input.address + (first - position)});
    }
    position += input.bytes;
  }
}

}  // namespace

// A part's bytes on the host, in place or in a borrowed buffer.
class Sides::HostInput {
 public:
  HostInput(Sides& sides, const Pin& pin, ByteRange range) : sides_(sides) {
    {
      const std::lock_guard lock(*sides.buffers_mutex_);
      if (!sides.spare_buffers_.empty()) {
        buffer_ = std::move(sides.spare_buffers_.back());
        sides.spare_buffers_.pop_back();
      }
    }
    // The file's pages fall on the buffer's, so that O_DIRECT can fill it.
    if (buffer_.size() < range.bytes + kPageBytes) {
      buffer_ = std::vector<std::byte>(range.bytes + kPageBytes);
    }
    const auto address = reinterpret_cast<std::uintptr_t>(buffer_.data());
    const std::size_t skip = (range.offset - address) % kPageBytes;
    bytes_ = pin.to_host(range.offset, std::span(buffer_).subspan(skip, range.bytes));
  }

  HostInput(const HostInput&) = delete;

  ~HostInput() {
    const std::lock_guard lock(*sides_.buffers_mutex_);
    sides_.spare_buffers_.push_back(std::move(buffer_));
  }

  Bytes bytes() const { return bytes_; }

 private:
  Sides& sides_;
  std::vector<std::byte> buffer_;
  Bytes bytes_;
};

// The commands for one part. The first also loads what is not yet in card memory.
class Sides::DeviceRun {
 public:
  DeviceRun(Sides& sides, std::span<const Segment> segments) : sides_(sides) {
    for (const Segment& segment : segments) {
      (segment.kind == SegmentKind::kLoad ? loads_ : inputs_).push_back(segment);
    }
  }

  void run(std::span<const DeviceCall> calls) {
    for (const DeviceCall& call : calls) {
      const bool loading = !loads_.empty();
      start(call);
      if (loading || in_flight_.size() == kCallsInFlight) finish_oldest();
    }
    while (!in_flight_.empty()) finish_oldest();
  }

  std::vector<DeviceResult> results;
  Nanos queue_ns = 0;  // of the first command: the later ones wait for their own part
  Nanos load_ns = 0;
  Nanos execute_ns = 0;

 private:
  struct Flight {
    const DeviceCall* call;
    CardBuffer buffer;  // the output, and then the prefix
    Pending pending;
  };

  void start(const DeviceCall& call) {
    Device& device = *sides_.device_;
    CardBuffer buffer = device.memory().allocate(call.output_capacity + call.prefix.size());
    std::vector<Segment> segments = std::exchange(loads_, {});
    if (!call.prefix.empty()) {
      std::ranges::copy(call.prefix, buffer.bytes().data() + call.output_capacity);
      buffer.to_device(call.output_capacity, call.prefix.size());
      segments.push_back({SegmentKind::kInput, static_cast<std::uint32_t>(call.prefix.size()),
                          buffer.address() + call.output_capacity});
    }
    append_slice(inputs_, call.input, segments);
    Pending pending = device.start(
        {call.kernel, call.params, segments, {buffer.address(), call.output_capacity}});
    in_flight_.push_back({&call, std::move(buffer), std::move(pending)});
  }

  void finish_oldest() {
    Flight& flight = in_flight_.front();
    const ResultRecord record = flight.pending.wait_for_kernel().record;
    if (record.output_bytes > flight.call->output_capacity) {
      throw DeviceError("the device reported more output than it had room for",
                        Status::kInternalError);
    }
    if (results.empty()) queue_ns = record.queue_ns;
    load_ns += record.transfer_ns;
    execute_ns += record.execute_ns;
    DeviceResult& result = results.emplace_back(DeviceResult{record.kernel});
    if (flight.call->wants_output && record.kernel.code == KernelCode::kOk) {
      flight.buffer.from_device(0, record.output_bytes);
      const Bytes output = flight.buffer.bytes().first(record.output_bytes);
      result.output.assign(output.begin(), output.end());
      sides_.clock_.charge(work_for(output.size(), sides_.calibration_.copy));
    }
    in_flight_.pop_front();
  }

  Sides& sides_;
  std::vector<Segment> loads_;
  std::vector<Segment> inputs_;
  std::deque<Flight> in_flight_;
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
      read_(clock, kPartsBeingRead * part_bytes),
      card_(clock, kPartsOnCard * part_bytes),
      buffers_mutex_(clock.make_mutex()) {}

void Sides::run_on_host(Part& part, const Pin& pin, Booking& booking, Nanos handoff_ns) {
  std::optional<HostInput> input;
  if (booking.cached.host_bytes != part.range().bytes) {
    const placement::Station station = placement::Placer::way_to_host(booking.cached);
    const Gate::Pass pass = station == placement::kRead
                                ? read_.enter(std::max(part.range().bytes, smallest_weight_ / 2))
                                : fetch_.enter();
    const Nanos start = clock_.now();
    input.emplace(*this, pin, part.range());
    placer_.moved(booking, station, {start, clock_.now()});
  }
  const Gate::Pass core = cores_.enter();
  const Nanos start = clock_.now();
  if (!input) input.emplace(*this, pin, part.range());
  clock_.charge(handoff_ns + part.run_on_host(input->bytes()));
  placer_.executed(booking, clock_.now() - start);
}

bool Sides::run_on_device(Part& part, const Pin& pin, Booking& booking) {
  const ByteRange range = part.range();
  const Residency& cached = booking.cached;
  Gate::Pass on_card = card_.enter(std::max(range.bytes, smallest_weight_));
  CardBuffer scratch = device_->memory().allocate(Pin::scratch_bytes(range.bytes));
  std::vector<Segment> segments;

  Gate::Pass sending = cached.host_bytes != 0 ? send_.enter() : Gate::Pass();
  Nanos start = clock_.now();
  pin.to_device(range.offset, range.bytes, scratch.address(), segments);
  const Nanos staged = clock_.now();
  sending = {};
  if (cached.host_bytes != 0) {
    placer_.moved(booking, placement::kSend, {std::exchange(start, staged), staged});
  }

  const std::vector<DeviceCall> calls = part.device_calls();
  DeviceRun run(*this, segments);
  run.run(calls);
  scratch = {};
  on_card = {};
  std::optional<HostInput> input;
  const auto bring_input = [&] {
    return (input ? *input : input.emplace(*this, pin, range)).bytes();
  };
  if (!part.take_results(run.results, bring_input)) return false;

  // A directory store has loaded the data while staging it, and our flash during the command.
  if (cached.storage_bytes != 0) {
    placer_.moved(booking, placement::kLoad, {start, staged + run.load_ns});
  }
  const Nanos on_device = run.queue_ns + run.load_ns + run.execute_ns;
  const Nanos taken = clock_.now() - staged;
  placer_.executed(booking, run.execute_ns, taken - std::min(taken, on_device), calls.size());
  return true;
}

}  // namespace omniflash::compute
