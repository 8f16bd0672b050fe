#include "host/nvme/target/placement.hpp"

#include <nvme/types.h>

#include "host/nvme/target/queue.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::uint32_t kHostEvents = 1U << 8U;  // in dw10 of Get Log Page
constexpr std::uint32_t kEnabledFirstConfiguration = 1;
constexpr std::uint8_t kHostSpecified = 1;
constexpr std::uint8_t kUnixTime = 1U << 1U;  // in a timestamp's attributes

// libnvme's records end in arrays of no length, so each is sent without them.
Page configurations(const Served& served, const Rights& rights) {
  const std::uint16_t handles = served.device->identity().placement_handles;
  const std::uint16_t bytes =
      (sizeof(nvme_fdp_config_desc) + handles * sizeof(nvme_fdp_ruh_desc) + 7) / 8 * 8;
  nvme_fdp_config_log log{};
  log.size = sizeof log + bytes;
  nvme_fdp_config_desc only{};
  only.size = bytes;
  only.fdpa = 1U << NVME_FDP_CONFIG_FDPA_VALID_SHIFT | 1U << NVME_FDP_CONFIG_FDPA_FDPVWC_SHIFT;
  only.nrg = 1;
  only.nruh = handles;
  only.nnss = highest_id(served);
  // Every namespace must take as many identifiers at once.
  std::uint32_t fewest = handles;
  for (const Namespace* space : rights.namespaces) {
    fewest = std::min(fewest, space->handles().count());
    only.runs = std::uint64_t{space->handles().unit_pages()} * kPageBytes;
  }
  only.maxpids = fewest - 1;
  Page page = page_of(log);
  append(page, only);
  for (unsigned handle = 0; handle < handles; ++handle) {
    append(page, nvme_fdp_ruh_desc{.ruht = NVME_FDP_RUHT_INITIALLY_ISOLATED});
  }
  page.resize(log.size);
  return page;
}

Page usage(const Served& served, const Rights& rights) {
  std::uint32_t used = 0;
  for (const Namespace* space : rights.namespaces) used = std::max(used, space->handles().count());
  nvme_fdp_ruhu_log log{};
  log.nruh = served.device->identity().placement_handles;
  Page page = page_of(log);
  for (unsigned handle = 0; handle < log.nruh; ++handle) {
    append(page, nvme_fdp_ruhu_desc{.ruha = handle < used ? kHostSpecified : std::uint8_t{0}});
  }
  return page;
}

Page statistics(const PlacementStatus& traffic) {
  nvme_fdp_stats_log log{};
  set_count(log.hbmw, traffic.written_pages * kPageBytes);
  set_count(log.mbmw, traffic.programmed_pages * kPageBytes);
  set_count(log.mbe, traffic.erased_pages * kPageBytes);
  return page_of(log);
}

Page host_events(const Rights& rights) {
  std::vector<HandleEvent> events;
  for (const Namespace* space : rights.namespaces) {
    std::ranges::copy(space->handles().events(), std::back_inserter(events));
  }
  std::ranges::stable_sort(events, {}, &HandleEvent::at_ns);
  nvme_fdp_events_log log{};
  for (const HandleEvent& event : std::span(events).last(std::min(events.size(), kMaxEvents))) {
    nvme_fdp_event& entry = log.events[log.n++];
    entry.type = event.type;
    entry.flags = NVME_FDP_EVENT_F_PIV | NVME_FDP_EVENT_F_NSIDV | NVME_FDP_EVENT_F_LV;
    entry.pid = event.named;
    entry.nsid = event.namespace_id;
    entry.ruhid = event.used;
    const std::uint64_t milliseconds = event.at_ns / kMillisecond;
    std::memcpy(entry.ts.timestamp, &milliseconds, sizeof entry.ts.timestamp);
    entry.ts.attr = kUnixTime;
  }
  return page_of(log);
}

}  // namespace

PlacementStatus traffic_of(const Served& served, const Rights& rights) {
  if (rights.sees_all) return served.device->placement();
  PlacementStatus own{};
  for (const Namespace* space : rights.namespaces) {
    own.written_pages += space->tally().written_pages;
  }
  return own;
}

bool is_placement_log(const Sqe& command) {
  const std::uint8_t subject = command.dw10 & 0xFFU;
  return subject >= NVME_LOG_LID_FDP_CONFIGS && subject <= NVME_LOG_LID_FDP_EVENTS;
}

Page placement_log(const Served& served, const Rights& rights, const Sqe& command) {
  switch (command.dw10 & 0xFFU) {
    case NVME_LOG_LID_FDP_CONFIGS:
      return configurations(served, rights);
    case NVME_LOG_LID_FDP_RUH_USAGE:
      return usage(served, rights);
    case NVME_LOG_LID_FDP_STATS:
      return statistics(traffic_of(served, rights));
    default:
      return (command.dw10 & kHostEvents) != 0 ? host_events(rights)
                                               : page_of(nvme_fdp_events_log{});
  }
}

bool is_placement_feature(const Sqe& command) {
  const std::uint8_t subject = command.dw10 & 0xFFU;
  return subject == NVME_FEAT_FID_FDP || subject == NVME_FEAT_FID_FDP_EVENTS;
}

// NVMe lets the configuration change only while the endurance group has no namespace.
Status placement_feature(const Rights& rights, Request& request, bool setting) {
  const Sqe& command = request.command;
  if ((command.dw10 & 0xFFU) == NVME_FEAT_FID_FDP_EVENTS) {
    Namespace* space = rights.find(command.nsid);
    return space != nullptr ? space->handles().event_feature(request, setting)
                            : Status::kInvalidField;
  }
  if ((command.dw11 & 0xFFFFU) != kEnduranceGroup) return Status::kInvalidField;
  if (setting) return kOutOfSequence;
  request.result = kEnabledFirstConfiguration;
  return Status::kSuccess;
}

Status directive(const Rights& rights, Request& request, bool sending) {
  Namespace* space = rights.find(request.command.nsid);
  if (space != nullptr) return space->handles().directive(request, sending);
  return request.command.nsid == kAllNamespaces && !sending ? Status::kInvalidField
                                                            : kInvalidNamespace;
}

}  // namespace omniflash::nvme
