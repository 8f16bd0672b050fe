// Replays a trace on a new drive under one policy, through the driver's queue pair, in simulated
// time or, on a card, in wall time. One host thread sends each request at its arrival or, if the
// queue is full, as soon as it can.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "driver/abi/command.hpp"
#include "host/block/array/band_read.hpp"
#include "host/block/array/rota.hpp"
#include "host/block/array/status.hpp"
#include "host/replay/trace/trace.hpp"
#include "sim/model/ageing/ageing.hpp"
#include "sim/model/controller.hpp"
#include "sim/profile/profile.hpp"

namespace omniflash {

class Backend;

enum class Checking : std::uint8_t {
  kNone,
  kStandIns,    // as quick as kNone, and as good at catching a page from the wrong place
  kWholePages,  // also exercises CRCs and spare records
};

struct ReplayOptions {
  sim::Profile profile;
  std::string policy = "omni";
  std::string backend = "model";
  std::string waves;
  sim::Age age = sim::Age::kPaper;
  double fill = 1;
  double speed = 1;
  std::uint32_t repeat = 1;
  Checking checking = Checking::kNone;
  std::uint64_t seed = 0;
  // Called now and then with the share done. It may throw, to stop the run.
  std::function<void(double)> progress;
  // On one drive: every read carries what is left of this since its arrival. The drive only says
  // whether it would have refused the read.
  Nanos deadline_ns = 0;
  // More than one are a RAID-5 array.
  unsigned drives = 1;
  array::Tactics tactics;
  array::Windows windows = array::Windows::kStatic;
  // For tests: called with a lone drive after the last request has ended.
  std::function<void(Backend&)> inspect;
};

constexpr std::uint64_t kRequestsPerProgress = 4096;

// An array's drives are added up, and their planes are numbered one drive after another.
struct ReplayResult {
  void make_room(std::uint64_t requests) {
    arrival_ns.resize(requests);
    latency_ns.resize(requests);
    op.resize(requests);
    met_gc.resize(requests);
  }

  // For each request, in order of arrival.
  std::vector<Nanos> arrival_ns;
  std::vector<Nanos> latency_ns;  // from its arrival, so with any wait for a queue slot
  std::vector<std::uint8_t> op;   // a sim::TraceOp
  std::vector<std::uint8_t> met_gc;
  // With a deadline: the drive's verdict, and the latency that it expected.
  std::vector<std::uint8_t> predicted_late;
  std::vector<Nanos> predicted_ns;

  std::uint64_t capacity_pages = 0;
  // For an array.
  array::Counts array;
  std::uint32_t window_us = 0;  // at the end
  std::uint64_t asked_read_pages = 0;
  std::uint64_t asked_written_pages = 0;

  Counters counters{};
  std::uint64_t free_blocks_at_start = 0;
  std::uint64_t free_blocks_at_three_quarters = 0;
  std::vector<sim::CollectionRecord> collections;  // on the requests' time line; none on a card
  std::uint32_t stripe_width = 0;                  // 0 under a policy that runs without RAIN
  double touched_share = 0;  // of the stripes, which ageing fills whatever `fill` says
  std::uint64_t verified_pages = 0;
  std::uint64_t mismatches = 0;
  // This thread's CPU time.
  Nanos ageing_cpu_ns = 0;
  Nanos replay_cpu_ns = 0;
};

// Throws InputError for options that cannot run, and Error if a command fails.
ReplayResult replay(const sim::Trace& trace, const ReplayOptions& options);

}  // namespace omniflash
