#include "sim/model/cxl_transport.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

namespace omniflash::sim {
namespace {

constexpr std::uint64_t kLineBytes = 64;

}  // namespace

CxlTransport::CxlTransport(SimTransport& card, Clock& clock, const Profile& profile)
    : card_(card),
      clock_(clock),
      bytes_per_ns_(profile.link_gb_per_s),
      mutex_(clock.make_mutex()) {}

void CxlTransport::to_device(CardAddress address, std::size_t bytes) {
  access(address, bytes, stores_busy_until_, traffic_.to_device_bytes);
}

void CxlTransport::from_device(CardAddress address, std::size_t bytes) {
  access(address, bytes, loads_busy_until_, traffic_.from_device_bytes);
}

// Unlike a DMA transfer, which its thread sleeps through, loads and stores hold a core.
void CxlTransport::access(CardAddress address, std::size_t bytes, Nanos& busy_until,
                          std::uint64_t& total) {
  const std::uint64_t moved =
      (address % kLineBytes + bytes + kLineBytes - 1) / kLineBytes * kLineBytes;
  const Nanos on_link =
      bytes_per_ns_ > 0 ? std::llround(static_cast<double>(moved) / bytes_per_ns_) : 0;
  std::unique_lock lock(*mutex_);
  total += moved;
  ++traffic_.transfers;
  if (!clock_.simulated()) return;
  busy_until = std::max(busy_until, clock_.now()) + on_link;
  const Nanos done_at = busy_until + kAccessNs;
  lock.unlock();
  clock_.charge(on_link + kAccessNs);
  if (clock_.now() < done_at) clock_.sleep_until(done_at);
}

LinkTraffic CxlTransport::traffic() {
  const std::lock_guard lock(*mutex_);
  return traffic_;
}

}  // namespace omniflash::sim
