// What a replay measured. These are plain values, which the caller owns.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "driver/abi/command.hpp"

namespace omniflash {

// Where a read's time went. docs/guides/replay.md defines each.
enum class Cause : std::uint8_t {
  kQueue,
  kLink,
  kController,
  kFlash,
  kBehindRead,
  kBehindProgram,
  kBehindGc,
  kRegeneration,
};
constexpr std::size_t kCauseCount = 8;
// Indexed by Cause.
template <typename Time>
using ByCause = std::array<Time, kCauseCount>;

// The mean and the maximum are exact, and the percentiles are within 0.4%.
struct LatencySummary {
  std::uint64_t count = 0;
  double mean_ns = 0;
  std::array<double, 4> percentiles_ns{};  // 50, 99, 99.9 and 99.99
  Nanos max_ns = 0;
};

struct RequestTotals {
  std::string name;
  LatencySummary reads;
  LatencySummary writes;
  std::uint64_t trims = 0;
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
  Nanos duration_ns = 0;  // of the measured stretch
};

// For each measured request, in order of arrival.
struct RequestColumns {
  std::vector<Nanos> arrival_ns;
  std::vector<Nanos> latency_ns;  // from its arrival, so with any wait for a queue slot
  std::vector<std::uint8_t> op;   // a sim::TraceOp
  std::vector<std::uint8_t> met_gc;
  // With a deadline: the drive's verdict, and the latency that it expected.
  std::vector<std::uint8_t> predicted_late;
  std::vector<Nanos> predicted_ns;
  // With Keep::kEverything.
  std::vector<std::uint64_t> offset;  // in bytes, as the workload gave it
  std::vector<std::uint32_t> bytes;
  std::vector<std::uint32_t> job;         // an index into `jobs`
  std::vector<ByCause<float>> causes_ns;  // zeros but for a read
};

struct CollectionSpan {
  Nanos start_ns;
  Nanos end_ns;
  std::uint32_t plane;
  std::uint32_t block;
};

// One operation of a plane's array or of its channel.
struct FlashSpan {
  enum class Kind : std::uint8_t { kSense, kProgram, kCopyback, kErase, kUnload, kLoad };

  Nanos start_ns;
  Nanos end_ns;
  std::uint32_t plane;
  Kind kind;
};

// Everything covers the measured stretch, and times count from the start of the workload. An
// array's drives are added up, and their planes are numbered one drive after another.
struct ReplayResult {
  RequestTotals all;
  std::vector<RequestTotals> jobs;  // one for each name; none for a trace
  std::uint64_t gc_blocked_reads = 0;
  // Zeros on a card. The tail is the slowest 0.1% of the reads.
  ByCause<double> why_mean_ns{};
  ByCause<double> why_tail_ns{};
  Nanos slowest_read_arrival_ns = 0;

  RequestColumns requests;                  // unless Keep::kTotals
  std::vector<CollectionSpan> collections;  // the same, and none on a card
  std::vector<FlashSpan> flash;             // in ReplayOptions::window

  Counters counters{};
  // What the host wrote while those were counted, with the writes of a job still in its ramp.
  std::uint64_t host_written_bytes = 0;
  std::uint64_t free_blocks_at_start = 0;
  std::uint64_t buffered_pages_at_start = 0;

  std::uint64_t capacity_pages = 0;
  std::uint32_t stripe_width = 0;  // 0 under a policy that runs without RAIN
  double filled_share = 0;         // of the flash, by a full drive's data and parity
  double touched_share = 0;        // of the stripes, which ageing fills whatever `fill` says
  struct Settling {
    std::uint32_t passes = 0;  // each writes as much as the drive holds
    bool converged = false;
    bool cached = false;
    std::uint64_t written_pages = 0;
  } settling;

  struct Array {
    std::uint64_t bands_read = 0;
    std::uint64_t busy_reads = 0;
    std::uint64_t twice_busy_reads = 0;
    std::uint32_t window_us = 0;  // at the end
  } array;
  std::uint64_t asked_read_pages = 0;
  std::uint64_t asked_written_pages = 0;

  std::uint64_t verified_pages = 0;
  std::uint64_t mismatches = 0;
  // This thread's CPU time.
  Nanos ageing_cpu_ns = 0;
  Nanos replay_cpu_ns = 0;
};

}  // namespace omniflash
