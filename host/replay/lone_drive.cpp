#include "host/replay/lone_drive.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "driver/base/error.hpp"
#include "driver/commands.hpp"

namespace omniflash {

using sim::TraceOp;

LoneDrive::LoneDrive(DriveUnderTest& drive, Clock& clock, const Tenancy& tenancy)
    : drive_(drive), clock_(clock), slots_(drive.queue().slots), tenancy_(tenancy) {
  const auto tenants = kMaxTenants - std::ranges::count(tenancy.tenants, 0U, &TenantTerms::pages);
  if (tenants > 1) most_sent_ = commands_each(tenants);
}

LoneDrive::Line& LoneDrive::line_of(std::uint32_t slot) {
  return lines_[tenancy_.owners[slots_[slot].part.first_page >> tenancy_.chunk_shift]];
}

void LoneDrive::send_from(Line& line) {
  for (; line.sent < most_sent_ && !line.waiting.empty(); line.waiting.pop_front()) {
    ++line.sent;
    set_off(line.waiting.front());
  }
}

void LoneDrive::send(std::uint32_t slot, const Part& part) {
  slots_[slot] = {part};
  if (most_sent_ == 0) return set_off(slot);
  line_of(slot).waiting.push_back(slot);
  send_from(line_of(slot));
}

void LoneDrive::cross(sim::Link& link, std::deque<Transfer>& transfers, std::uint32_t slot,
                      bool is_data, Nanos now) {
  const Part& part = slots_[slot].part;
  std::size_t bytes = &transfers == &outbound_ ? sizeof(Command) : sizeof(Completion);
  if (is_data) bytes = part.op == TraceOp::kTrim ? 0 : std::size_t{part.pages} * kPageBytes;
  const Nanos arrives = link.book(now, bytes);
  slots_[slot].link_ns += arrives - now;
  transfers.push_back({arrives, slot, is_data});
}

// A trim has no data, but must not overtake a write whose data is still on its way.
void LoneDrive::set_off(std::uint32_t slot) {
  const Part& part = slots_[slot].part;
  if (drive_.outbound().is_free()) return drive_.submit(slot, part);
  const bool data_first =
      part.op == TraceOp::kWrite || (part.op == TraceOp::kTrim && changes_before_command_ != 0);
  if (data_first) ++changes_before_command_;
  cross(drive_.outbound(), outbound_, slot, data_first, clock_.now());
}

void LoneDrive::deliver_outbound(Nanos now) {
  while (!outbound_.empty() && outbound_.front().arrives <= now) {
    const Transfer transfer = outbound_.front();
    outbound_.pop_front();
    if (transfer.is_data) {
      --changes_before_command_;
      cross(drive_.outbound(), outbound_, transfer.slot, false, now);
    } else {
      drive_.submit(transfer.slot, slots_[transfer.slot].part);
    }
  }
}

std::optional<ReplayTarget::Ended> LoneDrive::deliver_inbound(Nanos now) {
  while (!inbound_.empty() && inbound_.front().arrives <= now) {
    const Transfer transfer = inbound_.front();
    inbound_.pop_front();
    const Slot& slot = slots_[transfer.slot];
    if (slot.part.op != TraceOp::kRead) return Ended{transfer.slot, slot.result};
    if (!transfer.is_data && !drive_.inbound().is_free()) {
      cross(drive_.inbound(), inbound_, transfer.slot, true, now);
      continue;
    }
    Ended ended{transfer.slot, slot.result, drive_.causes(transfer.slot)};
    ended.causes[static_cast<std::size_t>(Cause::kLink)] = slot.link_ns;
    return ended;
  }
  return std::nullopt;
}

std::optional<ReplayTarget::Ended> LoneDrive::next_end(Nanos due) {
  for (;;) {
    const Nanos now = clock_.now();
    deliver_outbound(now);
    if (const std::optional<Ended> ended = deliver_inbound(now)) return ended;
    Nanos on_link = outbound_.empty() ? kNever : outbound_.front().arrives;
    if (!inbound_.empty()) on_link = std::min(on_link, inbound_.front().arrives);
    const std::optional<Completion> completion = drive_.completion_before(std::min(due, on_link));
    if (!completion) {
      if (due < on_link) return std::nullopt;
      continue;
    }
    Slot& slot = slots_[completion->id];
    if (status_of(*completion) != Status::kSuccess) {
      throw Error(fmt::format("a request for page {} failed: {}", slot.part.first_page,
                              describe(status_of(*completion))));
    }
    slot.result = completion->result;
    cross(drive_.inbound(), inbound_, completion->id, false, clock_.now());
    if (most_sent_ == 0) continue;
    --line_of(completion->id).sent;
    send_from(line_of(completion->id));
  }
}

}  // namespace omniflash
