#include "host/runtime/compute/device_run.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "driver/abi/lanes.hpp"

namespace omniflash::compute {
namespace {

constexpr std::size_t kCallsInFlight = 4;
// Output waits on the card for its turn only while this much is free for work.
constexpr std::size_t kSpareCardBytes = 32 << 20U;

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

class Caller {
 public:
  Caller(Device& device, const Calibration& calibration, std::span<const Segment> segments)
      : device_(device), calibration_(calibration) {
    for (const Segment& segment : segments) {
      (segment.kind == SegmentKind::kLoad ? loads_ : inputs_).push_back(segment);
    }
  }

  DeviceRun run(Part& part) {
    for (std::vector<DeviceCall> calls = part.first_calls(); !calls.empty();) {
      run_round(calls);
      for (const DeviceCall& call : calls) part.crossed_link(call.prefix.size());
      for (const DeviceResult& result : run_.results) part.crossed_link(result.output.size());
      calls = part.next_calls(run_.results);
    }
    return std::move(run_);
  }

 private:
  void run_round(std::span<const DeviceCall> calls) {
    run_.results.clear();
    for (const DeviceCall& call : calls) {
      const bool loading = !loads_.empty();
      start(call);
      if (loading || in_flight_.size() == kCallsInFlight) finish_oldest();
    }
    while (!in_flight_.empty()) finish_oldest();
  }

  struct Flight {
    const DeviceCall* call;
    CardBuffer buffer;  // the output, and then the prefix
    Pending pending;
  };

  void start(const DeviceCall& call) {
    CardBuffer buffer = device_.memory().allocate(call.output_capacity + call.prefix.size());
    std::vector<Segment> segments;
    if (!call.prefix.empty()) {
      std::ranges::copy(call.prefix, buffer.bytes().data() + call.output_capacity);
      buffer.to_device(call.output_capacity, call.prefix.size());
      segments.push_back({SegmentKind::kInput, static_cast<std::uint32_t>(call.prefix.size()),
                          buffer.address() + call.output_capacity});
    }
    for (const CardRange& range : call.resident) {
      segments.push_back(
          {SegmentKind::kInput, static_cast<std::uint32_t>(range.bytes), range.address});
    }
    append_slice(inputs_, call.input, segments);
    for (const ByteRange& range : call.gather) append_slice(inputs_, range, segments);
    const std::vector<Segment> loads = std::exchange(loads_, {});
    if (loads.size() + segments.size() > kMaxSegments) {
      run_.load_ns += device_.run({.segments = loads}).record.transfer_ns;
    } else {
      segments.insert(segments.begin(), loads.begin(), loads.end());
    }
    Pending pending = device_.start({.kernel = call.kernel,
                                     .params = call.params,
                                     .segments = segments,
                                     .output = {buffer.address(), call.output_capacity},
                                     .verify_output = call.verify});
    in_flight_.push_back({&call, std::move(buffer), std::move(pending)});
  }

  void finish_oldest() {
    Flight& flight = in_flight_.front();
    const ResultRecord record = flight.pending.wait_for_kernel().record;
    if (record.output_bytes > flight.call->output_capacity) {
      throw DeviceError("the device reported more output than it had room for",
                        Status::kInternalError);
    }
    if (run_.commands++ == 0) run_.queue_ns = record.queue_ns;
    run_.load_ns += record.transfer_ns;
    // The placer sees the device as one station, of which one of several engines is a share.
    run_.execute_ns += record.execute_ns / engines_of(flight.call->kernel);
    DeviceResult& result = run_.results.emplace_back(DeviceResult{record.kernel});
    if (flight.call->wanted != Wanted::kNothing && record.kernel.code == KernelCode::kOk) {
      result.bytes = record.output_bytes;
      take_output(flight, result);
    }
    in_flight_.pop_front();
  }

  void take_output(Flight& flight, DeviceResult& result) {
    const DeviceCall& call = *flight.call;
    if (call.wanted == Wanted::kOnHost || device_.memory().free_bytes() < kSpareCardBytes) {
      flight.buffer.from_device(0, result.bytes);
      const Bytes output = flight.buffer.bytes().first(result.bytes);
      result.output.assign(output.begin(), output.end());
      return device_.clock().charge(work_for(output.size(), calibration_.copy));
    }
    if (call.wanted == Wanted::kShorterOnCard && result.bytes >= call.input.bytes) {
      std::vector<Segment> segments;
      append_slice(inputs_, call.input, segments);
      result.bytes = call.input.bytes;
      device_.run({.segments = segments, .output = {flight.buffer.address(), result.bytes}});
    }
    result.kept = std::move(flight.buffer);
  }

  Device& device_;
  const Calibration& calibration_;
  DeviceRun run_;
  std::vector<Segment> loads_;
  std::vector<Segment> inputs_;
  std::deque<Flight> in_flight_;
};

}  // namespace

DeviceRun run_calls(Device& device, const Calibration& calibration,
                    std::span<const Segment> segments, Part& part) {
  return Caller(device, calibration, segments).run(part);
}

}  // namespace omniflash::compute
