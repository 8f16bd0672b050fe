// One new, aged drive of a replay, with a queue pair and a buffer for each command in flight.
#pragma once

#include <functional>
#include <optional>

#include "driver/queue_pair.hpp"
#include "host/open/backend.hpp"
#include "host/replay/replay.hpp"

namespace omniflash {

class ReplayDrive {
 public:
  // `describe` fills in what the workload will do to this drive.
  using Describe = std::function<void(const ftl::Config&, sim::AgePlan&)>;

  // The drive adds its figures to `result`. It is number `position` of those that do.
  ReplayDrive(const ReplayOptions& options, unsigned position, Clock& clock,
              const Describe& describe, ReplayResult& result);

  Backend& backend() { return backend_; }
  Transport& transport() { return transport_; }
  QueuePair& pair() { return pair_; }
  std::uint16_t depth() const { return depth_; }
  CardAddress buffer_of(std::uint16_t slot) const {
    return counters_ + kPageBytes + slot * std::uint64_t{kMaxTransferPages} * kPageBytes;
  }
  std::byte* data_of(std::uint16_t slot) { return &transport().memory()[buffer_of(slot)]; }
  // To ask a card in mid-run would disturb it, so there this stays as the ageing left it.
  std::uint64_t free_blocks();

  // The next completion, unless `due` comes first. On a card it calls `idle` in the pauses.
  std::optional<Completion> completion_before(Nanos due, const std::function<void()>& idle);

  // Adds the counters and the collections, timed from `start`. No command may be in flight.
  void collect_results(Nanos start);

 private:
  BackendOptions backend_options(const ReplayOptions& options) const;

  ReplayResult& result_;
  Clock& clock_;
  bool on_card_;
  unsigned position_;
  std::uint16_t depth_;
  CardAddress counters_;
  Backend backend_;
  Transport& transport_;
  Counters aged_;  // what a card counted before the trace
  QueuePair pair_;
};

// The profile as the policy runs it. Throws InputError if it has no NAND.
sim::Profile replayed_profile(const ReplayOptions& options);

// How much of each page a replay carries.
inline std::size_t carried_bytes(const ReplayOptions& options) {
  return options.checking == Checking::kWholePages ? kPageBytes : sizeof(sim::StandIn);
}

}  // namespace omniflash
