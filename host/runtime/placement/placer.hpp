// Predicts what work would take on either side, chooses one, and learns from what it then took.
// What it has measured replaces what it was told to assume. Thread-safe.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "driver/abi/kernel.hpp"
#include "driver/base/clock.hpp"
#include "host/runtime/placement/decision.hpp"
#include "host/runtime/placement/estimates.hpp"

namespace omniflash::placement {

// What work queues for. The first three move data.
enum Station : std::uint8_t {
  kStorage,  // serves both sides
  kSend,     // the link, to the card
  kFetch,    // the link, to the host
  kExecute,  // the host's cores, or the device's kernel
  kStations,
};

// Work of one kind costs the same by the byte: a kernel, and the parameters that set its speed.
struct WorkKind {
  KernelId kernel;
  std::array<std::uint32_t, 4> shape{};

  auto operator<=>(const WorkKind&) const = default;
};

// What `auto` assumes of one kind of work, for each byte of input. All zeros if nothing is known.
struct AssumedCost {
  double host_ns = 0;
  double kernel_clocks = 0;
  double output_bytes = 0;   // that cross the link after the kernel has made them
  double host_share_ns = 0;  // what the host must still do with them
  double more_commands = 0;  // beyond a part's one

  bool known() const { return kernel_clocks != 0; }
};

// What has been learned about one kind of work.
struct History {
  // From one tier to one side.
  struct Route {
    Pace<8> core_time;
    Fit<32> lateness;      // against the predicted queue, and the time until the part is handed off
    Average<32> fit_gain;  // by how much that has come nearer than the terms alone
    Nanos last_used_at = kNever;  // or first passed over
    unsigned passed_over = 0;     // decisions since then
    double passed_over_ns = 0;    // the work that they gave to the other side
    unsigned in_flight = 0;
  };

  struct OnSide {
    Pace<32> execute;
    Average<16> overhead;  // on the device: sending the command, and fetching what it gave
    bool failing = false;
    std::array<Route, 3> from;
  };

  BySize<std::array<OnSide, 2>> sizes;
  AssumedCost assumed;
  std::uint64_t last_asked = 0;  // orders the kinds, of which only the latest are kept
  Pace<8> merging;  // core time on the operation's own thread, whichever side a part ran on
};

// One part's place in the queues, from the decision until Placer::finish.
struct Booking {
  Side side = Side::kHost;
  bool probe = false;
  std::uint64_t core_ns = 0;  // that it is expected to take from the host
  bool at_hand = false;       // its data has reached the side
  // From decide_part, if every term was measured: when the terms say that it ends, and the inputs
  // and the answer of Route::lateness.
  Nanos due = kNever;
  std::array<double, 2> waits{};
  double fitted = 0;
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
  // With no rates, or no cost for a kind of work, `auto` must try a side to know it.
  Placer(Clock& clock, bool storage_on_card, const std::optional<AssumedRates>& rates = {},
         ModelTerms terms = ModelTerms::kQueue);

  std::shared_ptr<History> history(const WorkKind& kind, const AssumedCost& cost = {});

  // The measurements as rows of numbers, if `auto` has decided anything; and the way back, in which
  // each counts as one sample.
  std::vector<std::vector<double>> learned() const;
  void recall(const std::vector<std::vector<double>>& rows);

  // Every placement but `auto`: one side for a range that will run as `parts` parts. The terms are
  // Equation 1's, and `queue_length` is its Q_len.
  Decision decide_range(Placement placement, History& history, const Residency& cached,
                        unsigned parts, unsigned queue_length);
  void book(Side side, History& history, const Residency& cached, Booking& booking);

  // `auto`: decides for one part, and books it. It will start after `handoffs` handoffs of parts to
  // other threads, which handed_off() times.
  Decision decide_part(History& history, const Residency& cached, unsigned handoffs,
                       Booking& booking);
  void handed_off(unsigned parts, Nanos taken_ns, Nanos core_ns);
  double handoffs_ns(unsigned parts) const;
  void merged(History& history, std::uint64_t bytes, Nanos core_ns);

  // Which would finish sooner: a part in the host cache on the host, or one in the device cache on
  // the device.
  Side sooner_in_place(const History& history, const Residency& on_host,
                       const Residency& on_device) const;

  // What happened to a booked part, in this order. Each is skipped if it does not apply.
  void moved(Booking& booking, Station station, Interval interval);
  void read_to_host(const Booking& booking, Interval interval);  // all the way from storage
  void arrived(Booking& booking);                                // it now waits only to execute
  void executed(Booking& booking, Nanos execute_ns, Nanos overhead_ns = 0, unsigned commands = 0);
  void failed(Booking& booking);
  // Always. `core_ns` is the host core time that the part took, or 0 if it did not run as booked.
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

  // Parts that have yet to finish executing on one side.
  struct Line {
    std::uint64_t work_ns = 0;
    unsigned parts = 0;
  };

  using Service = std::array<double, kStations>;

  std::uint64_t bytes_through(Station station, const Residency& cached) const;
  Terms predict(Side side, const History& history, const Residency& cached, Service& service) const;
  double wait_to_execute(Side side, bool at_hand) const;
  void arrive(Booking& booking);
  void enqueue(Side side, History::OnSide& history, const Residency& cached, const Service& service,
               Booking& booking);
  void dequeue(Booking& booking, Station station);

  Clock& clock_;
  unsigned cores_;
  bool storage_on_card_;
  std::optional<AssumedRates> rates_;
  ModelTerms terms_;
  std::unique_ptr<Mutex> mutex_;
  std::map<WorkKind, std::shared_ptr<History>> histories_;
  std::uint64_t asked_ = 0;
  bool has_decided_ = false;
  std::array<Mover, kExecute> movers_;
  Mover storage_to_host_;
  BySize<Pace<32>> link_;   // both ways together: Equation 1 has one B_hm_dm
  Average<16> command_ns_;  // its Cmd_avg
  Pace<8> handoff_core_;
  Pace<8> handoff_;  // by the part
  std::array<std::uint64_t, kExecute> queued_ns_{};
  std::uint64_t core_ns_ = 0;
  // For each side: all its parts, and those of them whose data is at hand.
  std::array<std::array<Line, 2>, 2> lines_{};
};

}  // namespace omniflash::placement
