#include "host/runtime/placement/placer.hpp"

#include <fmt/core.h>

#include <mutex>
#include <span>
#include <utility>

#include "driver/base/error.hpp"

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
// An unused route is tried again once this many times its own duration has gone by, and the other
// side has done as much work. So probes take at most 2% of the time, however long the pauses.
constexpr double kProbeSpacing = 50;
constexpr unsigned kMinDecisionsBetweenProbes = 16;
constexpr double kMovingMargin = 0.15;
constexpr double kSparingMargin = 0.1;

constexpr std::size_t index(Side side) { return static_cast<std::size_t>(side); }

constexpr Side other(Side side) { return side == Side::kHost ? Side::kDevice : Side::kHost; }

History::Route& route(History::OnSide& history, const Residency& cached) {
  return history.from[static_cast<std::size_t>(main_tier(cached))];
}

bool is_at_hand(Side side, const Residency& cached) {
  return total_bytes(cached) == (side == Side::kHost ? cached.host_bytes : cached.device_bytes);
}

// Data that is cached nowhere is nearer to the device.
Side where_cached(const Residency& cached) {
  const bool host = cached.host_bytes != 0 && cached.host_bytes >= cached.device_bytes;
  return host ? Side::kHost : Side::kDevice;
}

// Moving data slows other work in ways that the terms leave out, so it must win by a margin.
Side faster(const Decision& decision, const Residency& cached) {
  const Side nearer = main_tier(cached) == Tier::kHost ? Side::kHost : Side::kDevice;
  const auto time = [&](Side side, const Terms& terms) {
    const bool away = side != nearer;
    return terms.total() + (away ? kMovingMargin * (terms.link + terms.execute) : 0);
  };
  const bool host = time(Side::kHost, decision.host) <= time(Side::kDevice, decision.device);
  return host ? Side::kHost : Side::kDevice;
}

template <unsigned Memory>
double term(const Pace<Memory>& pace, std::uint64_t bytes, Terms& terms, double assumed_ns = 0) {
  if (bytes == 0 || pace.known()) return pace.time_for(bytes);
  terms.measured = false;
  return assumed_ns;
}

double time_at(double bytes, double per_ns) { return per_ns == 0 ? 0 : bytes / per_ns; }

}  // namespace

Placer::Placer(Clock& clock, bool storage_on_card, const std::optional<AssumedRates>& rates,
               ModelTerms terms)
    : clock_(clock),
      cores_(clock.cores()),
      storage_on_card_(storage_on_card),
      rates_(rates),
      terms_(terms),
      mutex_(clock.make_mutex()) {}

std::shared_ptr<History> Placer::history(const WorkKind& kind, const AssumedCost& cost) {
  const std::lock_guard lock(*mutex_);
  if (histories_.size() >= kMaxHistories && !histories_.contains(kind)) {
    std::erase_if(histories_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  std::shared_ptr<History>& history = histories_[kind];
  if (!history) history = std::make_shared<History>();
  if (rates_) history->assumed = cost;
  history->last_asked = ++asked_;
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
  if (terms_ < ModelTerms::kQueue) device.queue = 0;
  if (terms_ < ModelTerms::kExecution) host.execute = device.execute = 0;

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
  predict(side, history, cached, service);
  enqueue(side, on_side, cached, service, booking);
}

Decision Placer::decide_part(History& history, const Residency& cached, unsigned handoffs,
                             Booking& booking) {
  const std::uint64_t bytes = total_bytes(cached);
  auto& sides = history.sizes[size_class(bytes)];
  History::Route& to_host = route(sides[index(Side::kHost)], cached);
  History::Route& to_device = route(sides[index(Side::kDevice)], cached);
  std::array<Service, 2> services{};
  const Nanos now = clock_.now();
  const std::lock_guard lock(*mutex_);
  has_decided_ = true;
  Decision decision{Side::kHost, Reason::kFaster,
                    predict(Side::kHost, history, cached, services[0]),
                    predict(Side::kDevice, history, cached, services[1])};
  const auto core_time = [&](const History::Route& way) {
    return way.core_time.time_for(bytes) + history.merging.time_for(bytes) +
           (handoffs != 0 ? handoff_core_.time_for(1) : 0);
  };
  for (Terms* terms : {&decision.host, &decision.device}) {
    terms->queue =
        std::max(terms->queue + handoff_.time_for(handoffs != 0), handoff_.time_for(handoffs));
  }
  // Feeding the device takes core time too, and the host's own parts get only what is left.
  const double cores_done = (static_cast<double>(core_ns_) + core_time(to_host)) / cores_;
  decision.host.queue += std::max(0.0, cores_done - decision.host.total());
  const Terms& host = decision.host;
  const Terms& device = decision.device;

  if (sides[index(Side::kDevice)].failing) {
    decision.reason = Reason::kNoDevice;
  } else if ((!host.measured || !device.measured) && history.assumed.known()) {
    decision.side = faster(decision, cached);
    decision.reason = Reason::kAssumed;
  } else if (!host.measured || !device.measured) {
    // One part is enough to learn from. The rest go where the cost is known, or else to the host.
    const bool try_host = !host.measured && to_host.in_flight == 0;
    const bool try_device = device.measured || to_device.in_flight == 0;
    if (!try_host && try_device) decision.side = Side::kDevice;
    decision.reason = Reason::kUntried;
  } else if (faster(decision, cached) == Side::kDevice) {
    const bool cores_are_short = wait_to_execute(Side::kHost, false) > 0;
    if (cores_are_short && to_host.core_time.known() &&
        to_device.core_time.time_for(bytes) >= to_host.core_time.time_for(bytes)) {
      decision.reason = Reason::kSavesCore;
    } else {
      decision.side = Side::kDevice;
    }
  }

  // While both sides wait for storage, neither speeds the request up, and the device costs less.
  const AssumedCost& cost = history.assumed;
  if (decision.side == Side::kHost && decision.reason != Reason::kNoDevice && cost.known() &&
      cost.host_share_ns < cost.host_ns / 2 && cached.storage_bytes == bytes &&
      device.execute <= device.storage &&
      wait_to_execute(Side::kDevice, false) <= static_cast<double>(queued_ns_[kStorage]) &&
      device.total() <= (1 + kSparingMargin) * host.total()) {
    decision.side = Side::kDevice;
    decision.reason = Reason::kSavesCore;
  }

  const bool chose_host = decision.side == Side::kHost;
  History::Route& unused = chose_host ? to_device : to_host;
  const double chosen_ns = decision.chosen().total() - decision.chosen().queue;
  const Terms& passed_over = chose_host ? device : host;
  const double probe_ns = std::max(passed_over.total(), chosen_ns);
  unused.passed_over_ns += chosen_ns;
  unused.last_used_at = std::min(unused.last_used_at, now);
  const bool probe =
      ++unused.passed_over > kMinDecisionsBetweenProbes && unused.in_flight == 0 &&
      unused.passed_over_ns > kProbeSpacing * (passed_over.total() - passed_over.queue) &&
      now > unused.last_used_at + static_cast<Nanos>(kProbeSpacing * probe_ns);
  if (probe) {
    decision.side = other(decision.side);
    decision.reason = Reason::kProbe;
  }
  const std::size_t side = index(decision.side);
  enqueue(decision.side, sides[side], cached, services[side], booking);
  booking.probe = probe;
  History::Route& taken = route(sides[side], cached);
  core_ns_ += booking.core_ns = static_cast<std::int64_t>(core_time(taken));
  taken.last_used_at = now;
  if (const Terms& chosen = decision.chosen(); chosen.measured) {
    booking.due = now + static_cast<Nanos>(chosen.total());
    booking.waits = {chosen.queue, handoff_.time_for(handoffs)};
    booking.fitted = std::max(taken.lateness.at(booking.waits), -chosen.queue);
    if (taken.fit_gain.value() > 0) decision.lateness = booking.fitted;
  }
  return decision;
}

void Placer::handed_off(unsigned parts, Nanos taken_ns, Nanos core_ns) {
  const std::lock_guard lock(*mutex_);
  handoff_.add(taken_ns, parts);
  handoff_core_.add(core_ns, parts);
}

double Placer::handoffs_ns(unsigned parts) const {
  const std::lock_guard lock(*mutex_);
  return handoff_.time_for(parts);
}

void Placer::merged(History& history, std::uint64_t bytes, Nanos core_ns) {
  const std::lock_guard lock(*mutex_);
  history.merging.add(core_ns, bytes);
}

Side Placer::sooner_in_place(const History& history, const Residency& on_host,
                             const Residency& on_device) const {
  const auto time = [&](Side side, const Residency& cached) {
    Service unused{};
    return predict(side, history, cached, unused).total();
  };
  const std::lock_guard lock(*mutex_);
  return time(Side::kHost, on_host) <= time(Side::kDevice, on_device) ? Side::kHost : Side::kDevice;
}

std::uint64_t Placer::bytes_through(Station station, const Residency& cached) const {
  if (station == kStorage) return cached.storage_bytes;
  if (station == kSend) return cached.host_bytes;
  return cached.device_bytes + (storage_on_card_ ? cached.storage_bytes : 0);
}

// The stations of a route work at once on different parts, so a part waits for the longest of
// their queues, not for the sum.
Terms Placer::predict(Side side, const History& history, const Residency& cached,
                      Service& service) const {
  const std::uint64_t bytes = total_bytes(cached);
  const History::OnSide& known = history.sizes[size_class(bytes)][index(side)];
  const AssumedCost& cost = history.assumed;
  const AssumedRates rates = cost.known() ? rates_.value_or(AssumedRates{}) : AssumedRates{};
  const auto input = static_cast<double>(bytes);
  Terms terms;
  const auto pass = [&](Station station) {
    const std::uint64_t moved = bytes_through(station, cached);
    if (moved == 0) return 0.0;
    terms.queue = std::max(terms.queue, static_cast<double>(queued_ns_[station]));
    const double rate = station == kStorage ? rates.storage_gb_per_s : rates.link_gb_per_s;
    return service[station] = term(movers_[station].pace[size_class(moved)], moved, terms,
                                   time_at(static_cast<double>(moved), rate));
  };
  const double execute_ns = side == Side::kHost
                                ? input * cost.host_ns
                                : time_at(input * cost.kernel_clocks, rates.clock_ghz);
  // A command crosses the link with its descriptors, a doorbell, a completion and a result.
  const double overhead_ns = known.overhead.known()
                                 ? known.overhead.value()
                                 : 4 * rates.link_latency_ns * (1 + input * cost.more_commands) +
                                       time_at(input * cost.output_bytes, rates.link_gb_per_s) +
                                       input * cost.host_share_ns;
  service[kExecute] = terms.execute = term(known.execute, bytes, terms, execute_ns);
  terms.queue = wait_to_execute(side, is_at_hand(side, cached));
  terms.link = side == Side::kHost ? pass(kFetch) : pass(kSend) + overhead_ns;
  terms.storage = pass(kStorage);
  return terms;
}

// A part whose data is at hand passes those that still wait for theirs. Cores are taken in rounds.
double Placer::wait_to_execute(Side side, bool at_hand) const {
  const Line& line = lines_[index(side)][at_hand ? 1 : 0];
  const unsigned rounds = side == Side::kHost ? line.parts / cores_ : line.parts;
  return rounds == 0 ? 0 : static_cast<double>(line.work_ns) / line.parts * rounds;
}

void Placer::enqueue(Side side, History::OnSide& history, const Residency& cached,
                     const Service& service, Booking& booking) {
  booking = {.side = side, .cached = cached, .history = &history};
  for (unsigned station = 0; station < kStations; ++station) {
    booking.queued_ns[station] = static_cast<std::int64_t>(service[station]);
  }
  for (unsigned mover = 0; mover < kExecute; ++mover) queued_ns_[mover] += booking.queued_ns[mover];
  Line& line = lines_[index(side)][0];
  line.work_ns += ++booking.queued_ns[kExecute];  // never zero, which means that it has passed
  ++line.parts;
  if (is_at_hand(side, cached)) arrive(booking);
  History::Route& used = route(history, cached);
  ++used.in_flight;
  used.passed_over = 0;
  used.passed_over_ns = 0;
}

void Placer::arrive(Booking& booking) {
  if (booking.queued_ns[kExecute] == 0 || std::exchange(booking.at_hand, true)) return;
  Line& line = lines_[index(booking.side)][1];
  line.work_ns += booking.queued_ns[kExecute];
  ++line.parts;
}

void Placer::dequeue(Booking& booking, Station station) {
  const std::uint64_t work_ns = std::exchange(booking.queued_ns[station], 0);
  if (station != kExecute) {
    queued_ns_[station] -= work_ns;
  } else if (work_ns != 0) {
    for (Line& line : std::span(lines_[index(booking.side)]).first(booking.at_hand ? 2 : 1)) {
      line.work_ns -= work_ns;
      --line.parts;
    }
  }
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

void Placer::arrived(Booking& booking) {
  const std::lock_guard lock(*mutex_);
  arrive(booking);
}

void Placer::read_to_host(const Booking& booking, Interval interval) {
  const std::lock_guard lock(*mutex_);
  storage_to_host_.add(interval, booking.cached.storage_bytes);
}

void Placer::executed(Booking& booking, Nanos execute_ns, Nanos overhead_ns, unsigned commands) {
  const std::lock_guard lock(*mutex_);
  dequeue(booking, kExecute);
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
  core_ns_ -= booking.core_ns;
  if (core_ns == 0) return;
  used.core_time.add(core_ns, total_bytes(booking.cached));
  if (booking.due == kNever) return;
  const auto late = static_cast<double>(static_cast<std::int64_t>(clock_.now() - booking.due));
  used.lateness.add(booking.waits, late);
  used.fit_gain.add(std::abs(late) - std::abs(late - booking.fitted));
}

}  // namespace placement
}  // namespace omniflash
