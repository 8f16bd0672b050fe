#include "sim/model/sim_transport.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <stdexcept>

namespace omniflash::sim {

SimTransport::SimTransport(SimDevice& device, const Card& card, Clock& clock, bool realtime)
    : device_(device),
      card_(card),
      clock_(clock),
      card_copy_(device.shared_memory()),
      host_copy_(card_copy_.size()),
      stand_ins_from_(card.options().stand_ins_from.value_or(card_copy_.size())),
      follows_clock_(realtime || clock.simulated()),
      lead_(device.now() - clock.now()),
      to_device_(card.profile(), clock),
      from_device_(to_device_),
      mutex_(clock.make_mutex()),
      rung_(clock.make_condition()) {}

void SimTransport::catch_up() {
  if (follows_clock_) device_.run_until(clock_.now() + lead_, 0);
  save_before_answering();
}

// The host sees no completion until what it stands for would survive a kill.
void SimTransport::save_before_answering() {
  if (card_.image() != nullptr && device_.pending() != 0) card_.image()->acknowledge();
}

void SimTransport::sync_image(const ftl::Ftl& running) {
  if (card_.image() == nullptr) return;
  {
    const std::lock_guard lock(*mutex_);
    card_.keeper()->give_back_trimmed_space(running);
  }
  card_.image()->sync();
}

std::uint32_t SimTransport::read_register(std::uint32_t offset) {
  const std::lock_guard lock(*mutex_);
  catch_up();
  return device_.read_register(offset);
}

void SimTransport::write_register(std::uint32_t offset, std::uint32_t value) {
  const std::lock_guard lock(*mutex_);
  catch_up();
  device_.write_register(offset, value);
  if (waiters_ != 0) rung_->notify_all();
}

void SimTransport::cross_link(CardAddress address, std::size_t bytes, Link& link,
                              std::uint64_t& total) {
  if (address > card_copy_.size() || bytes > card_copy_.size() - address) {
    throw std::out_of_range("a sync reaches past the shared card memory");
  }
  total += bytes;
  ++traffic_.transfers;
  if (link.is_free()) return;
  const Nanos arrival = link.book(clock_.now(), bytes);
  mutex_->unlock();
  clock_.sleep_until(arrival);
  mutex_->lock();
}

void SimTransport::copy(std::byte* target, const std::byte* source, CardAddress address,
                        std::size_t bytes) const {
  if (address < stand_ins_from_) {
    std::memcpy(target + address, source + address, bytes);
    return;
  }
  for (CardAddress page = address; page < address + bytes; page += kPageBytes) {
    std::memcpy(target + page, source + page, sizeof(StandIn));
  }
}

void SimTransport::to_device(CardAddress address, std::size_t bytes) {
  const std::lock_guard lock(*mutex_);
  cross_link(address, bytes, to_device_, traffic_.to_device_bytes);
  catch_up();
  copy(card_copy_.data(), memory().data(), address, bytes);
}

void SimTransport::from_device(CardAddress address, std::size_t bytes) {
  const std::lock_guard lock(*mutex_);
  cross_link(address, bytes, from_device_, traffic_.from_device_bytes);
  catch_up();
  copy(memory().data(), card_copy_.data(), address, bytes);
}

bool SimTransport::wait(std::uint32_t queues, Nanos deadline) {
  std::unique_lock lock(*mutex_);
  for (;;) {
    Nanos wake = deadline;
    if (follows_clock_) {
      // Nobody can ring a doorbell before the horizon, so the device may run ahead of the clock.
      const Nanos horizon = std::max(std::min(deadline, clock_.quiet_until()), clock_.now());
      device_.run_until(horizon == kNever ? kNever : horizon + lead_, queues);
    } else {
      device_.run_until(kNever, queues);
    }
    save_before_answering();
    if ((device_.pending() & queues) != 0) break;
    if (clock_.now() >= deadline) return false;
    if (follows_clock_ && device_.next_event() != kNever) {
      wake = std::min(wake, to_clock_time(device_.next_event()));
    }
    ++waiters_;
    rung_->wait_until(*mutex_, wake);
    --waiters_;
  }
  const Nanos posted = to_clock_time(device_.now());
  lock.unlock();
  if (follows_clock_) clock_.sleep_until(posted);
  return true;
}

LinkTraffic SimTransport::traffic() {
  const std::lock_guard lock(*mutex_);
  return traffic_;
}

}  // namespace omniflash::sim
