#include "host/nvme/target/pages.hpp"

#include <nvme/types.h>

#include <algorithm>

#include "host/nvme/target/placement.hpp"

namespace omniflash::nvme {
namespace {

constexpr std::uint32_t kIdentifyBytes = 4096;
constexpr std::uint8_t kSpareThresholdPercent = 10;
constexpr std::uint32_t kHasDataPlacement = 1U << 19U;  // in CTRATT

void set_text(std::span<char> field, std::string_view text, char padding) {
  std::ranges::fill(field, padding);
  text.copy(field.data(), field.size());
}

Page describe_controller(const Pages& pages) {
  const Served& served = pages.served;
  const Controller& controller = pages.controller;
  const std::string uuid = nqn_of(served.uuid);
  nvme_id_ctrl id{};
  set_text(id.sn, std::string_view(uuid).substr(uuid.rfind('-') + 1), ' ');
  set_text(id.mn, "omniflash", ' ');
  set_text(id.fr, OMNIFLASH_VERSION, ' ');
  set_text(id.subnqn, controller.discovery ? kDiscoveryNqn : pages.settings.nqn, 0);
  id.cntlid = controller.id;
  id.cntrltype = controller.discovery ? NVME_CTRL_CNTRLTYPE_DISCOVERY : NVME_CTRL_CNTRLTYPE_IO;
  id.ver = kNvmeVersion;
  id.mdts = std::countr_zero((controller.discovery ? kMaxAdminBytes : kMaxTransferBytes) / 4096);
  id.maxcmd = kQueueDepth;
  id.kas = kKeepAliveStepNs / (100 * kMillisecond);
  id.aerl = kEventRequests - 1;
  id.lpa = NVME_CTRL_LPA_EXTENDED;
  id.sgls =
      1U | NVME_CTRL_SGLS_OFFSET |
      (pages.reached_at.fabric == Fabric::kRdma ? NVME_CTRL_SGLS_KEYED : NVME_CTRL_SGLS_TPORT);
  if (controller.discovery) return page_of(id);

  id.cmic = NVME_CTRL_CMIC_MULTI_PORT | NVME_CTRL_CMIC_MULTI_CTRL;
  id.ctratt = NVME_CTRL_CTRATT_128_ID | NVME_CTRL_CTRATT_TBKAS;
  if (has_handles(served)) {
    id.ctratt |= NVME_CTRL_CTRATT_ENDURANCE_GROUPS | kHasDataPlacement;
    id.oacs = NVME_CTRL_OACS_DIRECTIVES;
    id.endgidmax = kEnduranceGroup;
  }
  id.frmw = 3;  // one slot, read-only
  id.sqes = 0x66;
  id.cqes = 0x44;
  id.nn = highest_id(served);
  id.oncs = NVME_CTRL_ONCS_DSM | NVME_CTRL_ONCS_WRITE_ZEROES;
  // The image in the page cache is the volatile part, and a Flush may name all namespaces.
  id.vwc = NVME_CTRL_VWC_PRESENT | NVME_CTRL_VWC_FLUSH;
  id.ioccsz = (sizeof(Sqe) + kInCapsuleBytes) / 16;
  id.iorcsz = sizeof(Cqe) / 16;
  id.msdbd = 1;
  const Signature signature{.holds_files = served.holds_files};
  std::memcpy(id.vs, &signature, sizeof signature);
  return page_of(id);
}

Page describe_namespace(const Namespace& space, const Served& served) {
  nvme_id_ns id{};
  id.nsze = id.ncap = id.nuse = space.pages();
  id.nmic = 1;    // several controllers may share it
  id.dlfeat = 9;  // a deallocated block reads as zeros, and Write Zeroes can deallocate
  id.nsattr = served.holds_files ? 1 : 0;  // write-protected
  id.endgid = has_handles(served) ? kEnduranceGroup : 0;
  id.lbaf[0].ds = std::countr_zero(kPageBytes);
  set_count(id.nvmcap, space.pages() * kPageBytes);
  return page_of(id);
}

Page name_namespace(const Uuid& uuid) {
  Page page = page_of(std::array<std::uint8_t, 4>{NVME_NIDT_UUID, NVME_NIDT_UUID_LEN});
  append(page, uuid);
  return page;
}

Page list_namespaces(const Rights& rights, std::uint32_t after) {
  Page page;
  for (const Namespace* space : rights.namespaces) {
    if (space->id() > after) append(page, space->id());
  }
  return page;
}

Page list_endurance_groups(std::uint16_t from) {
  if (from > kEnduranceGroup) return {};
  return page_of(std::array<std::uint16_t, 2>{1, kEnduranceGroup});
}

// A tenant learns the flash's wear, and only its own traffic.
nvme_smart_log health_log(const Served& served, const Rights& rights) {
  Tally tally;
  for (const Namespace* space : rights.namespaces) {
    tally.reads += space->tally().reads;
    tally.writes += space->tally().writes;
    tally.read_pages += space->tally().read_pages;
    tally.written_pages += space->tally().written_pages;
  }
  Wear wear = served.wear ? served.wear() : Wear();
  if (!served.namespaces.empty()) wear.written_pages.reset();
  const auto in_units = [](std::uint64_t pages) {
    return (pages * (kPageBytes / 512) + 999) / 1000;
  };
  nvme_smart_log log{};
  log.critical_warning = (wear.spare_percent < kSpareThresholdPercent ? NVME_SMART_CRIT_SPARE : 0) |
                         (wear.degraded ? NVME_SMART_CRIT_DEGRADED : 0) |
                         (wear.read_only ? NVME_SMART_CRIT_MEDIA : 0);
  log.avail_spare = wear.spare_percent;
  log.spare_thresh = kSpareThresholdPercent;
  log.percent_used = std::min(wear.used_percent, 255U);
  set_count(log.data_units_read, in_units(tally.read_pages));
  set_count(log.data_units_written, in_units(wear.written_pages.value_or(tally.written_pages)));
  set_count(log.host_reads, tally.reads);
  set_count(log.host_writes, tally.writes);
  set_count(log.media_errors, wear.media_errors);
  return log;
}

// The one group is the whole drive. Its data units are 10^9 bytes, rounded up.
Page endurance_log(const Served& served, const Rights& rights) {
  const nvme_smart_log health = health_log(served, rights);
  const PlacementStatus traffic = traffic_of(served, rights);
  std::uint64_t read_pages = 0;
  for (const Namespace* space : rights.namespaces) read_pages += space->tally().read_pages;
  const auto in_units = [](std::uint64_t pages) {
    return (pages * kPageBytes + 999'999'999) / 1'000'000'000;
  };
  nvme_endurance_group_log log{.critical_warning = health.critical_warning,
                               .avl_spare = health.avail_spare,
                               .avl_spare_threshold = health.spare_thresh,
                               .percent_used = health.percent_used};
  set_count(log.data_units_read, in_units(read_pages));
  set_count(log.data_units_written, in_units(traffic.written_pages));
  set_count(log.media_units_written, in_units(traffic.programmed_pages));
  std::ranges::copy(health.host_reads, log.host_read_cmds);
  std::ranges::copy(health.host_writes, log.host_write_cmds);
  std::ranges::copy(health.media_errors, log.media_data_integrity_err);
  return page_of(log);
}

Page firmware_log() {
  nvme_firmware_slot log{.afi = 1};
  set_text(log.frs[0], OMNIFLASH_VERSION, ' ');
  return page_of(log);
}

Page discovery_log(const Pages& pages) {
  const std::vector<Port>& ports = pages.settings.ports;
  Page page = page_of(std::array<std::uint64_t, 2>{1, ports.size()});  // generation and count
  page.resize(offsetof(nvmf_discovery_log, entries));
  for (const Port& port : ports) {
    const bool is_wildcard = port.host == "0.0.0.0" || port.host == "::";
    std::string_view host = is_wildcard ? pages.reached_at.host : port.host;
    if (host.starts_with("::ffff:")) host.remove_prefix(std::strlen("::ffff:"));
    nvmf_disc_log_entry entry{};
    entry.trtype = static_cast<std::uint8_t>(port.fabric);
    entry.adrfam = host.find(':') == host.npos ? NVMF_ADDR_FAMILY_IP4 : NVMF_ADDR_FAMILY_IP6;
    entry.subtype = NVME_NQN_NVME;
    entry.portid = &port - ports.data() + 1;
    entry.cntlid = kAnyController;
    entry.asqsz = kAdminDepth;
    set_text(entry.trsvcid, std::to_string(port.number), ' ');
    set_text(entry.traddr, host, ' ');
    set_text(entry.subnqn, pages.settings.nqn, 0);
    if (port.fabric == Fabric::kRdma) {
      entry.tsas.rdma = {NVMF_RDMA_QPTYPE_CONNECTED, NVMF_RDMA_PRTYPE_NOT_SPECIFIED,
                         NVMF_RDMA_CMS_RDMA_CM};
    }
    append(page, entry);
  }
  return page;
}

}  // namespace

Status Pages::identify(const Sqe& command, Buffer data) const {
  if (data.size() != kIdentifyBytes) return kBadSglLength;
  const std::uint8_t subject = command.dw10 & 0xFFU;
  if (subject == NVME_IDENTIFY_CNS_CTRL) return fill(data, describe_controller(*this));
  if (controller.discovery) return Status::kInvalidField;
  const Namespace* space = controller.rights.find(command.nsid);
  switch (subject) {
    case NVME_IDENTIFY_CNS_NS_ACTIVE_LIST:
      return fill(data, list_namespaces(controller.rights, command.nsid));
    case NVME_IDENTIFY_CNS_NS:
      if (space != nullptr) return fill(data, describe_namespace(*space, served));
      // Another host's is as inactive as one that does not exist.
      return command.nsid - 1 < highest_id(served) ? fill(data, {}) : kInvalidNamespace;
    case NVME_IDENTIFY_CNS_NS_DESC_LIST:
      return space != nullptr ? fill(data, name_namespace(space->uuid())) : kInvalidNamespace;
    case NVME_IDENTIFY_CNS_ENDURANCE_GROUP_ID:
      if (!has_handles(served)) return Status::kInvalidField;
      return fill(data, list_endurance_groups(command.dw11 & 0xFFFFU));
    default:
      return Status::kInvalidField;
  }
}

Status Pages::log(const Sqe& command, Buffer data) const {
  const std::uint64_t words = std::uint64_t{command.dw10 >> 16U | command.dw11 << 16U} + 1;
  if (data.size() != 4 * words) return kBadSglLength;
  const std::uint8_t subject = command.dw10 & 0xFFU;
  if (controller.discovery != (subject == NVME_LOG_LID_DISCOVER)) return kInvalidLogPage;
  const std::uint64_t offset = command.dw12_13();
  const bool is_endurance = subject == NVME_LOG_LID_ENDURANCE_GROUP;
  if (has_handles(served) && (is_endurance || is_placement_log(command))) {
    if (command.dw11 >> 16U != kEnduranceGroup) return Status::kInvalidField;
    const Rights& rights = controller.rights;
    return fill(
        data, is_endurance ? endurance_log(served, rights) : placement_log(served, rights, command),
        offset);
  }
  switch (subject) {
    case NVME_LOG_LID_DISCOVER:
      return fill(data, discovery_log(*this), offset);
    case NVME_LOG_LID_SMART:
      return fill(data, page_of(health_log(served, controller.rights)), offset);
    case NVME_LOG_LID_FW_SLOT:
      return fill(data, firmware_log(), offset);
    case NVME_LOG_LID_ERROR:
      return fill(data, page_of(nvme_error_log_page{}), offset);
    default:
      return kInvalidLogPage;
  }
}

}  // namespace omniflash::nvme
