#include "host/runtime/placement/placer.hpp"

#include <fmt/core.h>

#include <mutex>
#include <utility>

#include "driver/error.hpp"

namespace omniflash {

Placement parse_placement(std::string_view name) {
  const auto* found = std::ranges::find(kPlacementNames, name);
  if (found != kPlacementNames.end()) return Placement(found - kPlacementNames.begin());
  throw InputError(
      fmt::format("there is no placement '{}': use host, device, ratio, dynamic or auto", name));
}

namespace placement {
namespace {

constexpr std::size_t kMaxHistories = 256;
// An unused route is tried again once this many times its own duration has gone by, so probes
// take at most 2% of the time. The count keeps a request after a pause from being the probe.
constexpr double kProbeSpacing = 50;
constexpr unsigned kMinDecisionsBetweenProbes = 16;

constexpr std::size_t index(Side side) { return static_cast<std::size_t>(side); }

constexpr Side other(Side side) { return side == Side::kHost ? Side::kDevice : Side::kHost; }

History::Route& route(History::OnSide& history, const Residency& cached) {
  return history.from[static_cast<std::size_t>(main_tier(cached))];
}

// Data that is cached nowhere is nearer to the device.
Side where_cached(const Residency& cached) {
  const bool host = cached.host_bytes != 0 && cached.host_bytes >= cached.device_bytes;
  return host ? Side::kHost : Side::kDevice;
}

template <unsigned Memory>
double term(const Pace<Memory>& pace, std::uint64_t bytes, Terms& terms) {
  if (bytes != 0 && !pace.known()) terms.measured = false;
  return pace.time_for(bytes);
}

}  // namespace

Placer::Placer(Clock& clock, bool storage_on_card)
    : clock_(clock),
      cores_(clock.cores()),
      storage_on_card_(storage_on_card),
      mutex_(clock.make_mutex()) {}

std::shared_ptr<History> Placer::history(const WorkKind& kind) {
  const std::lock_guard lock(*mutex_);
  if (histories_.size() >= kMaxHistories && !histories_.contains(kind)) {
    std::erase_if(histories_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  std::shared_ptr<History>& history = histories_[kind];
  if (!history) history = std::make_shared<History>();
  return history;
}

//   T_h = R_d D / B_hm_dm + R_s D / B_ds_hm + Eh_avg
//   T_d = R_h D / B_hm_dm + R_s D / B_ds_dm + Cmd_avg Q_len + Ed_avg
Decision Placer::decide_range(Placement placement, History& history, const Residency& cached,
                              unsigned parts, unsigned queue_length) {
  const std::uint64_t bytes = total_bytes(cached);
  const unsigned size = size_class(bytes / parts);
  const auto& [on_host, on_device] = history.sizes[size];
  Decision decision;
  Terms& host = decision.host;
  Terms& device = decision.device;
  const std::lock_guard lock(*mutex_);
  host.link = term(link_[size], cached.device_bytes, host);
  host.storage = term(storage_to_host_.pace[size], cached.storage_bytes, host);
  host.execute = term(on_host.execute, bytes, host) / std::min(parts, cores_);
  device.link = term(link_[size], cached.host_bytes, device);
  device.storage = term(movers_[kStorage].pace[size], cached.storage_bytes, device);
  device.queue = command_ns_.value() * queue_length;
  device.execute = term(on_device.execute, bytes, device) + on_device.overhead.value();

  if (placement == Placement::kHost || placement == Placement::kDevice) {
    decision.side = placement == Placement::kHost ? Side::kHost : Side::kDevice;
  } else if (placement == Placement::kRatio ||
             (!on_host.execute.known() && !on_device.execute.known())) {
    decision.side = where_cached(cached);
    decision.reason = Reason::kCached;
  } else {
    decision.side = host.total() <= device.total() ? Side::kHost : Side::kDevice;
    decision.reason = decision.chosen().measured ? Reason::kFaster : Reason::kUntried;
  }
  return decision;
}

void Placer::book(Side side, History& history, const Residency& cached, Booking& booking) {
  History::OnSide& on_side = history.sizes[size_class(total_bytes(cached))][index(side)];
  Service service{};
  const std::lock_guard lock(*mutex_);
  predict(side, on_side, cached, service);
  enqueue(side, on_side, cached, service, booking);
}

Decision Placer::decide_part(History& history, const Residency& cached, Booking& booking) {
  const std::uint64_t bytes = total_bytes(cached);
  auto& sides = history.sizes[size_class(bytes)];
  History::Route& to_host = route(sides[index(Side::kHost)], cached);
  History::Route& to_device = route(sides[index(Side::kDevice)], cached);
  std::array<Service, 2> services{};
  const Nanos now = clock_.now();
  const std::lock_guard lock(*mutex_);
  Decision decision{Side::kHost, Reason::kFaster,
                    predict(Side::kHost, sides[0], cached, services[0]),
                    predict(Side::kDevice, sides[1], cached, services[1])};
  const Terms& host = decision.host;
  const Terms& device = decision.device;

  if (sides[index(Side::kDevice)].failing) {
    decision.reason = Reason::kNoDevice;
  } else if (!host.measured || !device.measured) {
    // One part is enough to learn from. The rest go where the cost is known, or else to the host.
    const bool try_host = !host.measured && to_host.in_flight == 0;
    const bool try_device = device.measured || to_device.in_flight == 0;
    if (!try_host && try_device) decision.side = Side::kDevice;
    decision.reason = Reason::kUntried;
  } else if (device.total() < host.total()) {
    const bool cores_are_short = wait_for_core() > 0 && wait_for_core() >= host.queue;
    if (cores_are_short && to_host.core_time.known() &&
        to_device.core_time.time_for(bytes) >= to_host.core_time.time_for(bytes)) {
      decision.reason = Reason::kSavesCore;
    } else {
      decision.side = Side::kDevice;
    }
  }

  const bool chose_host = decision.side == Side::kHost;
  History::Route& unused = chose_host ? to_device : to_host;
  const double probe_ns = std::max((chose_host ? device : host).total(),
                                   decision.chosen().total() - decision.chosen().queue);
  const bool probe = ++unused.passed_over > kMinDecisionsBetweenProbes && unused.in_flight == 0 &&
                     now > unused.last_used_at + static_cast<Nanos>(kProbeSpacing * probe_ns);
  if (probe) {
    decision.side = other(decision.side);
    decision.reason = Reason::kProbe;
  }
  const std::size_t side = index(decision.side);
  enqueue(decision.side, sides[side], cached, services[side], booking);
  booking.probe = probe;
  route(sides[side], cached).last_used_at = now;
  return decision;
}

std::uint64_t Placer::bytes_through(Station station, const Residency& cached) const {
  if (station == kStorage) return cached.storage_bytes;
  if (station == kSend) return cached.host_bytes;
  return cached.device_bytes + (storage_on_card_ ? cached.storage_bytes : 0);
}

// The stations of a route work at once on different parts, so a part waits for the longest of
// their queues, not for the sum.
Terms Placer::predict(Side side, const History::OnSide& history, const Residency& cached,
                      Service& service) const {
  const std::uint64_t bytes = total_bytes(cached);
  Terms terms;
  const auto pass = [&](Station station) {
    const std::uint64_t moved = bytes_through(station, cached);
    if (moved == 0) return 0.0;
    terms.queue = std::max(terms.queue, static_cast<double>(queued_ns_[station]));
    return service[station] = term(movers_[station].pace[size_class(moved)], moved, terms);
  };
  terms.execute = term(history.execute, bytes, terms);
  if (side == Side::kHost) {
    service[kCores] = terms.execute;
    terms.queue = wait_for_core();
    terms.link = pass(kFetch);
  } else {
    service[kKernel] = terms.execute;
    terms.queue = static_cast<double>(queued_ns_[kKernel]);
    terms.link = pass(kSend) + history.overhead.value();
  }
  terms.storage = pass(kStorage);
  return terms;
}

// Parts take the cores in rounds.
double Placer::wait_for_core() const {
  const unsigned rounds = queued_for_cores_ / cores_;
  return rounds == 0 ? 0 : static_cast<double>(queued_ns_[kCores]) / queued_for_cores_ * rounds;
}

void Placer::enqueue(Side side, History::OnSide& history, const Residency& cached,
                     const Service& service, Booking& booking) {
  booking = {side, false, cached, &history};
  for (unsigned station = 0; station < kStations; ++station) {
    booking.queued_ns[station] = static_cast<std::int64_t>(service[station]);
  }
  if (side == Side::kHost) {
    ++booking.queued_ns[kCores];  // never zero, so that dequeue() counts it out again
    ++queued_for_cores_;
  }
  for (unsigned station = 0; station < kStations; ++station) {
    queued_ns_[station] += booking.queued_ns[station];
  }
  History::Route& used = route(history, cached);
  ++used.in_flight;
  used.passed_over = 0;
}

void Placer::dequeue(Booking& booking, Station station) {
  if (station == kCores && booking.queued_ns[kCores] != 0) --queued_for_cores_;
  queued_ns_[station] -= std::exchange(booking.queued_ns[station], 0);
}

Nanos Placer::Mover::add(Interval interval, std::uint64_t bytes) {
  const Nanos start = std::max(interval.start, in_use_until);
  in_use_until = std::max(interval.end, start);
  pace[size_class(bytes)].add(in_use_until - start, bytes);
  return in_use_until - start;
}

void Placer::moved(Booking& booking, Station station, Interval interval) {
  const std::uint64_t bytes = bytes_through(station, booking.cached);
  if (bytes == 0) return;
  const std::lock_guard lock(*mutex_);
  dequeue(booking, station);
  Mover& mover = movers_[station];
  if (booking.probe && station != kStorage) mover.pace[size_class(bytes)].age();
  const Nanos counted = mover.add(interval, bytes);
  if (station != kStorage) link_[size_class(bytes)].add(counted, bytes);
}

void Placer::read_to_host(const Booking& booking, Interval interval) {
  const std::lock_guard lock(*mutex_);
  storage_to_host_.add(interval, booking.cached.storage_bytes);
}

void Placer::executed(Booking& booking, Nanos execute_ns, Nanos overhead_ns, unsigned commands) {
  const std::lock_guard lock(*mutex_);
  dequeue(booking, booking.side == Side::kHost ? kCores : kKernel);
  History::OnSide& history = *booking.history;
  if (booking.probe) {
    history.execute.age();
    history.overhead.age();
  }
  history.execute.add(execute_ns, total_bytes(booking.cached));
  history.overhead.add(static_cast<double>(overhead_ns));
  history.failing = false;
  if (commands != 0) command_ns_.add(static_cast<double>(execute_ns) / commands);
}

void Placer::failed(Booking& booking) {
  const std::lock_guard lock(*mutex_);
  booking.history->failing = true;
}

void Placer::finish(Booking& booking, Nanos core_ns) {
  if (booking.history == nullptr) return;
  const std::lock_guard lock(*mutex_);
  for (unsigned station = 0; station < kStations; ++station) dequeue(booking, Station(station));
  History::Route& used = route(*std::exchange(booking.history, nullptr), booking.cached);
  --used.in_flight;
  if (core_ns != 0) used.core_time.add(core_ns, total_bytes(booking.cached));
}

}  // namespace placement
}  // namespace omniflash
