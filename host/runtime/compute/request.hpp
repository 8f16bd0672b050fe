// What every compound operation takes and reports, besides its own arguments and answer.
// All are values, which any thread may copy. A function in one lasts as long as its operation.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "host/runtime/placement/decision.hpp"

namespace omniflash {

constexpr std::uint64_t kToEnd = ~std::uint64_t{0};

// Like a read, it stops at the end of the file.
struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t bytes = kToEnd;
};

// Takes output in order, on the operation's thread. The bytes last until it returns.
using Sink = std::function<void(std::span<const std::byte>)>;

struct RequestOptions {
  Placement placement = Placement::kAuto;
  bool explain = false;
  // Called on the operation's own thread with the share that is done. If it throws, the operation
  // stops and throws that.
  std::function<void(double share)> progress;
  // For compress. Without them damage to the frame can go unnoticed, but the host need not see it.
  bool lz4_checksums = true;
  // For compress. The card decompresses each block that it makes, and compares it with the input.
  bool lz4_verify = true;
};

// One decision, and what came of it.
struct Explanation {
  ByteRange range;
  Residency cached;
  Decision decision;
  Nanos taken_ns = 0;
  bool fell_back = false;  // the device failed, and the host finished the work
};

struct Report {
  // Bytes of input, by the side that computed their result.
  std::uint64_t host_bytes = 0;
  std::uint64_t device_bytes = 0;
  Nanos elapsed_ns = 0;
  Nanos host_cpu_ns = 0;  // on all the threads that worked for the operation
  // The input, queries and output that it sent between the host's memory and the drive.
  std::uint64_t link_bytes = 0;
  // Why the host did work that was not meant for it. Each cause is given once.
  std::vector<std::string> notes;
  // With RequestOptions::explain, in the file's order.
  std::vector<Explanation> explanations;

  void note(const std::string& text);
};

}  // namespace omniflash
