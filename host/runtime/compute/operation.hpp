// How a compound operation presents itself to the engine: as parts that either side can compute.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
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

// One message to a kernel: `prefix`, then some of the part's bytes.
struct DeviceCall {
  KernelId kernel;
  KernelParams params{};
  ByteRange input;  // from the start of the part; never empty
  Bytes prefix;
  std::uint32_t output_capacity = 0;
  Wanted wanted = Wanted::kOnHost;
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
  explicit Part(ByteRange range) : range_(range) {}
  virtual ~Part() = default;

  const ByteRange& range() const { return range_; }

  // If so, the host cannot finish what the device fails.
  virtual bool needs_device() const { return false; }
  // Returns the calibrated cost of what it did.
  virtual Nanos run_on_host(Bytes input) = 0;

  virtual std::vector<DeviceCall> device_calls() const = 0;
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
