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

void copy_in(Log& ftl, std::uint32_t id, Request& request) {
  const std::uint32_t group = use_handle(ftl, request.rest.handle);
  for (const Turn turn : upto<kPagesCopiedPerStep>(request.rest.pages)) {
    if (!host_may_write(ftl)) return;
    BufferedPage page{LogicalPage(request.rest.first_page)};
    page.request = static_cast<std::uint8_t>(id);
    page.group = static_cast<std::uint8_t>(group);
    const std::uint32_t slot = take_slot(ftl, page);
    copy_page(ftl, request.rest.data, slot_page(ftl, slot), JobFor::kSlot, slot);
    cut_pages(request.rest, 1);
    ftl.collector.credit -= fewer(ftl.collector.credit, kCreditPerPage);
    ++request.pending;
    ++ftl.filling_slots;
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

}  // namespace

void accept_change(Log& ftl, std::uint32_t id, const FtlRequest& request) {
  if (ftl.writes.empty()) ftl.first_write_is_trim = request.kind == FtlRequestKind::kTrim;
  ftl.writes.push(static_cast<std::uint16_t>(id));
}

void start_change(Log& ftl) {
  const std::uint32_t id = ftl.writes.front();
  Request& request = ftl.requests.edit(id);
  if (is_read_only(ftl)) {
    request.status = Status::kWriteProtected;
    request.rest.pages = 0;
  } else {
    ftl.first_write_is_trim ? trim_line(ftl, id, request) : copy_in(ftl, id, request);
  }
  if (request.rest.pages != 0) return;
  ftl.writes.drop();
  settle_request(ftl, id, request);
  ftl.first_write_is_trim =
      !ftl.writes.empty() && ftl.requests[ftl.writes.front()].rest.kind == FtlRequestKind::kTrim;
}

void slot_copied(Log& ftl, std::uint32_t number, const KernelStatus& status) {
  BufferedPage& slot = ftl.buffered.edit(number);
  slot.crc = status.value;
  if (status.code == KernelCode::kOk) return ftl.filled.push(ftl.slot_links, number);
  Request& request = ftl.requests.edit(slot.request);
  request.status = Status::kDataTransferError;
  --ftl.filling_slots;
  discard_slot(ftl, number, slot);
  settle_request(ftl, slot.request, request);
}

}  // namespace log
}  // namespace ftl
}  // namespace omniflash
