#include "host/nvme/target/handles.hpp"

#include <nvme/types.h>

#include <chrono>

#include "host/nvme/target/page.hpp"
#include "host/nvme/target/queue.hpp"
#include "host/nvme/target/window.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::uint8_t kDataPlacement = 2;   // the directive's type
constexpr std::uint8_t kNoAction = 0;        // of I/O Management
constexpr std::uint32_t kSaves = 1U << 31U;  // in dw10 of Set Features
constexpr std::array<std::uint8_t, 2> kEventTypes{NVME_FDP_EVENT_RUNFW, NVME_FDP_EVENT_PID};

// Each has a bit for each type of directive.
struct DirectiveParameters {
  std::array<std::uint8_t, 32> supported, enabled, persistent;
};

}  // namespace

Handles::Handles(const Served& served, const block::Namespace& space)
    : served_(served),
      namespace_id_(space.id),
      first_page_(space.extents.front().first_page),
      shares_units_(!served.namespaces.empty() && space.isolation == Isolation::kNone) {
  if (!has_handles(served)) return;
  const PlacementStatus status = served.device->placement(first_page_);
  count_ = std::min(status.handles, kMaxPlacementHandles);
  unit_pages_ = std::max(status.unit_pages, 1U);
}

std::vector<HandleEvent> Handles::events() const {
  const std::lock_guard lock(mutex_);
  return {events_.begin(), events_.end()};
}

// While no directive is enabled, NVMe has both fields ignored. A write that names no valid handle
// still succeeds.
PlacementHandle Handles::of_write(const Sqe& command, std::uint64_t pages) {
  const std::uint32_t type = count_ != 0 && enabled_ ? command.dw12 >> 20U & 0xFU : 0;
  require(type == 0 || type == kDataPlacement);
  const auto named = static_cast<PlacementHandle>(type == 0 ? 0 : command.dw13 >> 16U);
  const PlacementHandle used = named < count_ ? named : 0;
  if (used != named) note(NVME_FDP_EVENT_PID, named, used);
  written_pages_[used] += pages;
  return used;
}

void Handles::report(Request& request) const {
  const Sqe& command = request.command;
  const std::uint8_t operation = command.dw10 & 0xFFU;
  require(count_ != 0, Status::kInvalidOpcode);
  require(operation == kNoAction || operation == NVME_IO_MGMT_RECV_RUH_STATUS);
  if (operation == kNoAction) return void(fill(request.data, {}));
  require(request.data.size() == 4 * (std::uint64_t{command.dw11} + 1), kBadSglLength);
  const auto available = available_pages();
  Page page(offsetof(nvme_fdp_ruh_status, nruhsd));
  append(page, static_cast<std::uint16_t>(count_));
  for (std::uint32_t number = 0; number < count_; ++number) {
    const auto handle = static_cast<PlacementHandle>(number);
    append(page,
           nvme_fdp_ruh_status_desc{.pid = handle, .ruhid = handle, .ruamw = available[handle]});
  }
  fill(request.data, page);
}

void Handles::update(const Request& request) {
  const std::uint8_t operation = request.command.dw10 & 0xFFU;
  require(count_ != 0, Status::kInvalidOpcode);
  if (operation == kNoAction) return;
  const std::uint32_t named = (request.command.dw10 >> 16U) + 1;
  require(operation == NVME_IO_MGMT_SEND_RUH_UPDATE && named <= count_);
  require(!served_.holds_files, Status::kWriteProtected);
  std::vector<PlacementHandle> handles(named);
  require(request.data.size() >= named * sizeof(PlacementHandle), kBadSglLength);
  std::memcpy(handles.data(), request.data.data(), named * sizeof(PlacementHandle));
  require(std::ranges::max(handles) < count_);
  for (const PlacementHandle handle : handles) {
    if (available_pages()[handle] != unit_pages_) note(NVME_FDP_EVENT_RUNFW, handle, handle);
    written_pages_[handle] = 0;
    if (!shares_units_) served_.device->update_handle(handle, first_page_);
  }
}

Status Handles::directive(Request& request, bool sending) {
  constexpr unsigned kOnlyOperation =
      NVME_DIRECTIVE_DTYPE_IDENTIFY << 8U | NVME_DIRECTIVE_SEND_IDENTIFY_DOPER_ENDIR;
  const Sqe& command = request.command;
  if ((command.dw11 & 0xFFFFU) != kOnlyOperation) return Status::kInvalidField;
  if (sending) {
    if ((command.dw12 >> 8U & 0xFFU) != kDataPlacement) return Status::kInvalidField;
    enabled_ = (command.dw12 & 1U) != 0;
    return Status::kSuccess;
  }
  if (request.data.size() != 4 * (std::uint64_t{command.dw10} + 1)) return kBadSglLength;
  constexpr std::uint8_t kIdentify = 1U << NVME_DIRECTIVE_DTYPE_IDENTIFY;
  constexpr std::uint8_t kBoth = kIdentify | 1U << kDataPlacement;
  return fill(request.data, page_of(DirectiveParameters{
                                {kBoth}, {enabled_ ? kBoth : kIdentify}, {kBoth - kIdentify}}));
}

Status Handles::event_feature(Request& request, bool setting) {
  const Sqe& command = request.command;
  const std::uint32_t handle = command.dw11 & 0xFFFFU;
  if (handle >= count_) return Status::kInvalidField;
  std::atomic<unsigned>& wanted = wanted_events_[handle];
  if (!setting) {
    Page page;
    for (const std::uint8_t type : kEventTypes) {
      append(page, nvme_fdp_supported_event_desc{type, static_cast<__u8>(wanted >> type & 1U)});
    }
    request.result = kEventTypes.size();
    return fill(request.data, page);
  }
  if ((command.dw10 & kSaves) != 0) return kFeatureNotSaveable;
  const std::size_t listed = command.dw11 >> 16U & 0xFFU;
  if (request.data.size() < listed) return kBadSglLength;
  // Types that never occur here are passed over, so that a host may ask for all that NVMe has.
  for (const std::uint8_t type : kEventTypes) {
    if (std::ranges::count(request.data.first(listed), std::byte{type}) == 0) continue;
    wanted = (command.dw12 & 1U) != 0 ? wanted | 1U << type : wanted & ~(1U << type);
  }
  return Status::kSuccess;
}

std::array<std::uint32_t, kMaxPlacementHandles> Handles::available_pages() const {
  if (!shares_units_) return std::to_array(served_.device->placement(first_page_).available_pages);
  std::array<std::uint32_t, kMaxPlacementHandles> available{};
  for (std::uint32_t handle = 0; handle < count_; ++handle) {
    available[handle] = unit_pages_ - written_pages_[handle] % unit_pages_;
  }
  return available;
}

void Handles::note(std::uint8_t type, PlacementHandle named, PlacementHandle used) {
  if ((wanted_events_[used] >> type & 1U) == 0) return;
  const std::lock_guard lock(mutex_);
  if (events_.size() == kMaxEvents) events_.pop_front();
  const std::chrono::nanoseconds date = std::chrono::system_clock::now().time_since_epoch();
  events_.push_back({date.count(), namespace_id_, type, named, used});
}

}  // namespace omniflash::nvme
