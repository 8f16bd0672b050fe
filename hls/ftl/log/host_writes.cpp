#include "hls/ftl/log/host_writes.hpp"

#include "hls/ftl/jobs.hpp"
#include "hls/ftl/log/handles.hpp"
#include "hls/ftl/log/slots.hpp"
#include "hls/ftl/requests.hpp"

namespace omniflash {
namespace ftl {
namespace log {
namespace {

constexpr std::uint32_t kPagesCopiedPerStep = 4;

// A chunk is whole lines of the map, so neither of these runs on into another tenant's.
void copy_in(Log& ftl, Tenant& tenant, std::uint32_t id, Request& request) {
  const std::uint32_t group = use_handle(ftl, tenant, request.rest.handle);
  const std::uint32_t to_edge = kLineWords - request.rest.first_page % kLineWords;
  const std::uint32_t pages =
      is_divided(ftl) ? fewer(request.rest.pages, to_edge) : request.rest.pages;
  for (const Turn turn : upto<kPagesCopiedPerStep>(pages)) {
    if (!host_may_write(ftl, tenant)) return;
    BufferedPage page{LogicalPage(request.rest.first_page)};
    page.request = static_cast<std::uint8_t>(id);
    page.tenant = static_cast<std::uint8_t>(tenant.number);
    page.group = static_cast<std::uint8_t>(group);
    const std::uint32_t slot = take_slot(ftl, page);
    copy_page(ftl, request.rest.data, slot_page(ftl, slot), JobFor::kSlot, slot);
    cut_pages(request.rest, 1);
    tenant.collector.credit -= fewer(tenant.collector.credit, kCreditPerPage);
    ++request.pending;
    ++tenant.filling_slots;
    ++ftl.counters.written_pages;
  }
}

void trim_line(Log& ftl, std::uint32_t id, Request& request) {
  FtlRequest& rest = request.rest;
  const std::uint32_t pages = fewer(rest.pages, kLineWords - rest.first_page % kLineWords);
  push_map_op(ftl, {MapFor::kTrim, LogicalPage(rest.first_page), pages, id});
  cut_pages(rest, pages);
  ++request.pending;
}

// What is left of the request is another tenant's.
void leave_line(Log& ftl, Tenant& tenant, Request& request) {
  const std::uint32_t id = tenant.writes.pop(ftl.request_links);
  request.rest.pages == 0 ? settle_request(ftl, id, request) : file_change(ftl, id, request.rest);
  tenant.first_write_is_trim =
      !tenant.writes.empty() && ftl.requests[tenant.writes.head].rest.kind == FtlRequestKind::kTrim;
}

}  // namespace

void accept_change(Log& ftl, std::uint32_t id, const FtlRequest& request) {
  if (holds_host(ftl)) return ftl.dividing.held_writes.push(ftl.request_links, id);
  file_change(ftl, id, request);
}

void file_change(Log& ftl, std::uint32_t id, const FtlRequest& request) {
  Tenant& tenant = ftl.tenants[owner_of(ftl, LogicalPage(request.first_page))];
  if (tenant.writes.empty()) tenant.first_write_is_trim = request.kind == FtlRequestKind::kTrim;
  tenant.writes.push(ftl.request_links, id);
}

void start_change(Log& ftl, Tenant& tenant) {
  if (is_read_only(ftl)) return refuse_change(ftl, tenant, Status::kWriteProtected);
  const std::uint32_t id = tenant.writes.head;
  Request& request = ftl.requests.edit(id);
  tenant.first_write_is_trim ? trim_line(ftl, id, request) : copy_in(ftl, tenant, id, request);
  const FtlRequest& rest = request.rest;
  if (rest.pages == 0 || owner_of(ftl, LogicalPage(rest.first_page)) != tenant.number)
    leave_line(ftl, tenant, request);
}

void refuse_change(Log& ftl, Tenant& tenant, Status status) {
  Request& request = ftl.requests.edit(tenant.writes.head);
  request.status = status;
  request.rest.pages = 0;
  leave_line(ftl, tenant, request);
}

void slot_copied(Log& ftl, std::uint32_t number, const KernelStatus& status) {
  BufferedPage& slot = ftl.buffered.edit(number);
  slot.crc = status.value;
  if (status.code == KernelCode::kOk) return ftl.filled.push(ftl.slot_links, number);
  Request& request = ftl.requests.edit(slot.request);
  request.status = Status::kDataTransferError;
  --ftl.tenants[slot.tenant].filling_slots;
  discard_slot(ftl, number, slot);
  settle_request(ftl, slot.request, request);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
