// How a compound operation presents itself to the engine: as parts that either side can compute.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "driver/abi/command.hpp"
#include "driver/card_memory.hpp"
#include "host/runtime/compute/request.hpp"

namespace omniflash::compute {

using Bytes = std::span<const std::byte>;

// What becomes of a kernel's output. It comes to the host in any case if card memory is short.
enum class Wanted : std::uint8_t {
  kNothing,  // the status says it all
  kOnHost,
  kOnCard,
  kShorterOnCard,  // or, if it is no shorter than the input, a copy of that
};

// One message to a kernel: `prefix`, then `resident`, then some of the part's bytes.
struct DeviceCall {
  KernelId kernel;
  KernelParams params{};
  ByteRange input;  // from the start of the part; {0, 0} for none
  Bytes prefix;
  std::uint32_t output_capacity = 0;
  Wanted wanted = Wanted::kOnHost;
  std::vector<CardRange> resident;  // already in card memory, which the caller keeps meanwhile
  std::vector<ByteRange> gather;    // more of the part's bytes, in order; at most kMostGathered
  bool verify = false;              // see Compound::verify_output

  static constexpr std::size_t kMostGathered = 100;
};

struct DeviceResult {
  KernelStatus status{};
  std::uint32_t bytes = 0;  // of output, which is in one of the next two
  std::vector<std::byte> output;
  CardBuffer kept;
};

inline bool all_succeeded(std::span<const DeviceResult> results) {
  for (const DeviceResult& result : results) {
    if (result.status.code != KernelCode::kOk) return false;
  }
  return true;
}

// Parts run on any thread and in any order, so what they share they must guard.
class Part {
 public:
  // A part of several runs has at most so many, and so many bytes, which one command can gather.
  static constexpr std::size_t kMostRuns = 16;
  static constexpr std::uint64_t kMostBytesInRuns = 256 << 10U;

  explicit Part(ByteRange range) : range_(range), bytes_(range.bytes) {}
  // Its input is these runs of the file, which are in order, joined.
  explicit Part(std::vector<ByteRange> runs)
      : range_{runs.front().offset, runs.back().offset + runs.back().bytes - runs.front().offset},
        runs_(std::move(runs)) {
    for (const ByteRange& run : runs_) bytes_ += run.bytes;
  }
  virtual ~Part() = default;

  // From its first byte to its last.
  const ByteRange& range() const { return range_; }
  std::span<const ByteRange> runs() const { return runs_.empty() ? std::span(&range_, 1) : runs_; }
  std::uint64_t bytes() const { return bytes_; }
  // What it counts for against the limits on memory, if that is not its input.
  virtual std::uint64_t footprint() const { return bytes_; }

  // If so, the host cannot finish what the device fails.
  virtual bool needs_device() const { return false; }
  // If so, run_on_host comes to no harm if its input changes under it, and may be called again.
  virtual bool reads_in_place() const { return false; }
  // Returns the calibrated cost of what it did.
  virtual Nanos run_on_host(Bytes input) = 0;

  virtual std::vector<DeviceCall> device_calls() const = 0;
  // For a part that must note what it asks of the card.
  virtual std::vector<DeviceCall> first_calls() { return device_calls(); }
  // Takes a result for each call of a round, and gives the next round while the input is still on
  // the card. If it gives none, those results go on to take_results.
  virtual std::vector<DeviceCall> next_calls(std::span<DeviceResult>) { return {}; }
  // Takes a result for each call. `input` brings the part's bytes to the host, if it needs them.
  // Returning false, with nothing changed, leaves the part to the host.
  virtual bool take_results(std::span<DeviceResult> results,
                            const std::function<Bytes()>& input) = 0;

  // Merges the result into the operation's: on its thread, and in the parts' order.
  virtual void commit() = 0;

  // Whoever moves data for this part between the host and the drive says so.
  void crossed_link(std::uint64_t bytes) { link_bytes_ += bytes; }
  std::uint64_t link_bytes() const { return link_bytes_; }

 private:
  ByteRange range_;
  std::vector<ByteRange> runs_;
  std::uint64_t bytes_ = 0;
  std::uint64_t link_bytes_ = 0;
};

// Gives the parts in the file's order, and then null. None is empty.
using PartSource = std::function<std::unique_ptr<Part>()>;

// Cuts `range` into parts of `part_bytes`, each made by `make(ByteRange)`.
template <typename Make>
PartSource even_parts(ByteRange range, std::uint64_t part_bytes, Make make) {
  return [range, part_bytes, make]() mutable -> std::unique_ptr<Part> {
    if (range.bytes == 0) return nullptr;
    const ByteRange part{range.offset, range.bytes < part_bytes ? range.bytes : part_bytes};
    range = {range.offset + part.bytes, range.bytes - part.bytes};
    return make(part);
  };
}

}  // namespace omniflash::compute
