// One namespace's placement handles, as NVMe's Flexible Data Placement shows them. There is one
// reclaim group, so a placement identifier is a handle. Thread-safe.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "driver/abi/placement.hpp"
#include "host/nvme/target/settings.hpp"

namespace omniflash::nvme {

struct Request;

// The only one, on a drive that has handles.
constexpr std::uint16_t kEnduranceGroup = 1;
constexpr std::size_t kMaxEvents = 63;

inline bool has_handles(const Served& served) {
  return served.device != nullptr && served.device->identity().placement_handles != 0;
}

struct HandleEvent {
  std::int64_t at_ns;  // since 1970
  std::uint32_t namespace_id;
  std::uint8_t type;
  PlacementHandle named;
  PlacementHandle used;
};

class Handles {
 public:
  // `served` must outlive it.
  Handles(const Served& served, const block::Namespace& space);

  // Zero if the drive has none.
  std::uint32_t count() const { return count_; }
  std::uint32_t unit_pages() const { return unit_pages_; }
  // The last kMaxEvents, oldest first.
  std::vector<HandleEvent> events() const;

  // For I/O commands, which these refuse by throwing DeviceError.
  PlacementHandle of_write(const Sqe& command, std::uint64_t pages);
  void report(Request& request) const;
  void update(const Request& request);

  // For admin commands: Directive Send and Receive, and the feature that enables events.
  Status directive(Request& request, bool sending);
  Status event_feature(Request& request, bool setting);

 private:
  std::array<std::uint32_t, kMaxPlacementHandles> available_pages() const;
  void note(std::uint8_t type, PlacementHandle named, PlacementHandle used);

  const Served& served_;
  std::uint32_t namespace_id_;
  std::uint64_t first_page_;  // on the drive
  // Its reclaim units may hold other namespaces' pages, so it is told only of its own.
  bool shares_units_;
  std::uint32_t count_ = 0;
  std::uint32_t unit_pages_ = 0;
  std::atomic<bool> enabled_ = true;
  std::array<std::atomic<std::uint64_t>, kMaxPlacementHandles> written_pages_{};  // since an update
  std::array<std::atomic<unsigned>, kMaxPlacementHandles> wanted_events_{};  // a bit for each type
  mutable std::mutex mutex_;
  std::deque<HandleEvent> events_;
};

}  // namespace omniflash::nvme
