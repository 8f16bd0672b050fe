// Predicts what work would take on either side, chooses one, and learns from what it then took.
// It knows no constant of the device or of the host but the number of cores. Thread-safe.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "driver/abi/kernel.hpp"
#include "driver/clock.hpp"
#include "host/runtime/placement/decision.hpp"
#include "host/runtime/placement/estimates.hpp"

namespace omniflash::placement {

// What work queues for. The first three move data.
enum Station : std::uint8_t {
  kStorage,  // serves both sides
  kSend,     // the link, to the card
  kFetch,    // the link, to the host
  kKernel,
  kCores,
  kStations,
};

// Work of one kind costs the same by the byte: a kernel, and the parameters that set its speed.
struct WorkKind {
  KernelId kernel;
  std::array<std::uint32_t, 4> shape{};

  auto operator<=>(const WorkKind&) const = default;
};

// What has been learned about one kind of work.
struct History {
  // From one tier to one side.
  struct Route {
    Pace<8> core_time;
    Nanos last_used_at = 0;
    unsigned passed_over = 0;  // decisions since then
    unsigned in_flight = 0;
  };

  struct OnSide {
    Pace<8> execute;
    Average<16> overhead;  // on the device: sending the command, and fetching what it gave
    bool failing = false;
    std::array<Route, 3> from;
  };

  BySize<std::array<OnSide, 2>> sizes;
};

// One part's place in the queues, from the decision until Placer::finish.
struct Booking {
  Side side = Side::kHost;
  bool probe = false;
  Residency cached;
  History::OnSide* history = nullptr;
  std::array<std::uint64_t, kStations> queued_ns{};  // zero once passed
};

struct Interval {
  Nanos start = 0;
  Nanos end = 0;
};

class Placer {
 public:
  // `storage_on_card` says that stored data reaches the host through card memory and the link.
  Placer(Clock& clock, bool storage_on_card);

  std::shared_ptr<History> history(const WorkKind& kind);

  // Every placement but `auto`: one side for a range that will run as `parts` parts. The terms are
  // Equation 1's, and `queue_length` is its Q_len.
  Decision decide_range(Placement placement, History& history, const Residency& cached,
                        unsigned parts, unsigned queue_length);
  void book(Side side, History& history, const Residency& cached, Booking& booking);

  // `auto`: decides for one part, and books it.
  Decision decide_part(History& history, const Residency& cached, Booking& booking);

  // What happened to a booked part, in this order. Each is skipped if it does not apply.
  void moved(Booking& booking, Station station, Interval interval);
  void read_to_host(const Booking& booking, Interval interval);  // all the way from storage
  void executed(Booking& booking, Nanos execute_ns, Nanos overhead_ns = 0, unsigned commands = 0);
  void failed(Booking& booking);
  // Always. `core_ns` is the host core time that the part took, or 0 if that is not known.
  void finish(Booking& booking, Nanos core_ns);

 private:
  // Transfers overlap, so a station's pace is the time that it was in use over the bytes that it
  // moved: the latency when they come singly, and the bandwidth when they queue.
  struct Mover {
    BySize<Pace<32>> pace;
    Nanos in_use_until = 0;

    // Returns the time that it counts for this transfer.
    Nanos add(Interval interval, std::uint64_t bytes);
  };

  using Service = std::array<double, kStations>;

  std::uint64_t bytes_through(Station station, const Residency& cached) const;
  Terms predict(Side side, const History::OnSide& history, const Residency& cached,
                Service& service) const;
  double wait_for_core() const;
  void enqueue(Side side, History::OnSide& history, const Residency& cached, const Service& service,
               Booking& booking);
  void dequeue(Booking& booking, Station station);

  Clock& clock_;
  unsigned cores_;
  bool storage_on_card_;
  std::unique_ptr<Mutex> mutex_;
  std::map<WorkKind, std::shared_ptr<History>> histories_;
  std::array<Mover, kKernel> movers_;
  Mover storage_to_host_;
  BySize<Pace<32>> link_;   // both ways together: Equation 1 has one B_hm_dm
  Average<16> command_ns_;  // its Cmd_avg
  std::array<std::uint64_t, kStations> queued_ns_{};
  unsigned queued_for_cores_ = 0;
};

}  // namespace omniflash::placement
