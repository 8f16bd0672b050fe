// Replays a trace, or runs jobs, on a new drive under one policy: in simulated time or, on a card,
// in wall time.
//
// A call makes its own drive, and destroys it before it returns. It only reads its arguments, and
// keeps none, so any number of threads may replay at once and share them. A card takes one replay
// at a time. On a simulator, the same arguments give the same result.
//
// Each function throws InputError for a workload or an option that cannot run, and Error if a
// command fails. What `progress` throws passes through.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "host/open/options.hpp"
#include "host/replay/result.hpp"
#include "host/replay/trace/trace.hpp"

namespace omniflash {

class Backend;

// A generated workload, as one process of fio would issue it.
struct ReplayJob {
  enum class Mix : std::uint8_t { kReadsAndWrites, kTrims, kTrimThenWrite };

  enum class Spread : std::uint8_t {
    kEachOnce,  // in a random order, and then again in another; needs one size of request
    kUniform,
    kZipf,    // the block of rank k is chosen in proportion to k^-skew
    kPareto,  // a share `skew` of the blocks takes all but that share of the requests
    kZoned,
  };

  // Every multiple of `least` up to `most` is equally likely.
  struct Sizes {
    std::uint32_t least = kPageBytes;
    std::uint32_t most = kPageBytes;
    double weight = 1;
  };

  struct Direction {
    std::vector<Sizes> sizes = {Sizes{}};
    std::uint32_t alignment = kPageBytes;  // of a random offset
    double random_share = 0;               // the rest follow the request before
    double bytes_per_s = 0;                // 0 for no limit
  };

  // Jobs of one name are reported together.
  std::string name;
  Mix mix = Mix::kReadsAndWrites;
  double read_share = 1;
  std::array<Direction, 3> directions;  // reads, writes and trims

  // Where.
  std::uint64_t first_byte = 0;
  std::uint64_t span_bytes = 0;
  Spread spread = Spread::kEachOnce;
  double skew = 0;
  // From the start of the span, each zone's share of the requests and of the span.
  std::vector<std::pair<double, double>> zones;
  std::uint64_t skip_bytes = 0;  // after each sequential request
  std::uint32_t run_length = 1;  // requests from one random offset
  bool run_stays = false;        // they all have that offset
  std::uint64_t seed = 0;        // joins the replay's own
  // Its writes name these placement handles in turn, or at random. With none they name none.
  std::vector<PlacementHandle> handles;
  bool handles_at_random = false;

  // How fast.
  std::uint32_t depth = 1;
  bool poisson = false;
  // After this many requests it waits for them to end, and then for `think_ns`.
  std::uint32_t think_requests = 1;
  Nanos think_ns = 0;

  // When. A job ends at the first of its three limits, and needs one; 0 is none.
  std::uint32_t group = 0;  // a group starts when the one before it has ended
  bool ends_group = false;
  Nanos delay_ns = 0;
  Nanos ramp_ns = 0;  // not measured, and not a part of `runtime_ns`
  Nanos runtime_ns = 0;
  std::uint64_t most_bytes = 0;
  std::uint64_t most_requests = 0;
};

enum class Ageing : std::uint8_t {
  kNone,
  kPaper,    // each plane at its GC threshold, with victims 25-30% valid
  kSteady,   // as uniform random writes would leave it
  kSettled,  // as the workload's own writes do leave it
};

enum class Checking : std::uint8_t {
  kNone,
  kStandIns,    // nearly as quick, and as good at catching a page from the wrong place
  kWholePages,  // also exercises CRCs and spare records
};

// How much of ReplayResult::requests is filled. Only with kTotals does memory stay constant.
enum class Keep : std::uint8_t { kTotals, kLatencies, kEverything };

struct ReplayOptions {
  DriveProfile profile{"ttflash"};
  std::string policy = "omni";
  std::string backend = "model";
  std::string waves;
  // A policy with no parity exports the room that parity would take, so its flash is as full.
  bool equal_fill = false;

  Ageing age = Ageing::kPaper;
  double fill = 1;  // with kSteady, the share of the capacity that holds data
  // Where settled drives are kept for later calls of the same build. With none, they are not.
  std::filesystem::path cache;
  std::uint64_t seed = 0;

  // For jobs. The drive is divided into so many equal namespaces.
  unsigned tenants = 1;
  // "channel", "die", "shared" or "none". By default several tenants are "shared" if the drive can
  // keep them apart.
  std::string isolation;

  // For a trace.
  double speed = 1;
  std::uint32_t repeat = 1;

  Checking checking = Checking::kNone;
  Keep keep = Keep::kLatencies;
  // Flash operations between these two times are recorded.
  std::pair<Nanos, Nanos> window;
  // On one drive: every read carries what is left of this since its arrival. The drive only says
  // whether it would have refused the read.
  Nanos deadline_ns = 0;

  // More than one are a RAID-5 array.
  unsigned drives = 1;
  std::string gc_windows = "static";  // "dynamic" or "off"
  bool fast_fail = true;              // a drive may refuse a read, which is then rebuilt
  bool shortest_wait = true;          // of those that refuse, the slowest is left out

  // Called now and then, on the caller's thread, with the share done.
  std::function<void(double)> progress;
  // For the library's own use: called with a lone drive before the first request, and after the
  // last has ended.
  std::function<void(Backend&)> prepare;
  std::function<void(Backend&)> inspect;
};

// One tenant's part of the drive.
struct ReplayNamespace {
  std::uint64_t first_byte = 0;
  std::uint64_t bytes = 0;
  std::uint32_t handles = 0;  // that its writes may name, from 0
  std::string isolation;
};

// Each request is sent at its time or, if the queue is full, as soon as it has room.
ReplayResult replay(const sim::Trace& trace, const ReplayOptions& options);
// Each job keeps its own depth, whatever the profile's queue_depth, and must lie in one namespace.
ReplayResult replay(std::span<const ReplayJob> jobs, const ReplayOptions& options);

// What the drive or the array would export. It makes no drive.
std::uint64_t replay_capacity_bytes(const ReplayOptions& options);
// One for each tenant. It makes no drive either.
std::vector<ReplayNamespace> replay_namespaces(const ReplayOptions& options);
// Whether a replay gives this policy's drive its parity.
bool policy_uses_parity(const std::string& policy);

}  // namespace omniflash
