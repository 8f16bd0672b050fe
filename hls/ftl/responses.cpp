#include "hls/ftl/responses.hpp"

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/checked_copy.hpp"
#include "hls/ftl/checkpoint.hpp"
#include "hls/ftl/gc.hpp"
#include "hls/ftl/health.hpp"
#include "hls/ftl/live.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/parity.hpp"
#include "hls/ftl/planes.hpp"
#include "hls/ftl/repair.hpp"
#include "hls/ftl/requests.hpp"
#include "hls/ftl/scan.hpp"

namespace omniflash {
namespace ftl {
namespace {

void on_read(Ftl& ftl, const MemoryTag<MemoryFor>& tag, const MemoryResponse& response) {
  switch (tag.purpose) {
    case MemoryFor::kLiveLine:
      ftl.trim.awaits_live_line = false;
      return take_live_line(ftl.live, tag.number, response);
    case MemoryFor::kJudge:
      return take_live_line(ftl.judge.live, tag.number, response);
    case MemoryFor::kOwners:
      return take_owners(ftl, ftl.planes.edit(tag.number), response);
    case MemoryFor::kCopied: {
      Plane& plane = ftl.planes.edit(tag.number);
      take_copied_content(ftl, plane, response);
      return take_awaited(ftl, plane);
    }
    case MemoryFor::kMemberCrcs:
      return take_member_crcs(ftl, tag.number, response);
    case MemoryFor::kSeek:
      ftl.seek.places = response.data;
      ftl.seek.phase = SeekPhase::kArrived;
      return;
    case MemoryFor::kScrub:
      return take_scrubbed_owner(ftl, tag.number, response);
    case MemoryFor::kRun:
      return ftl.recovery.reader.take(tag.number, response);
    case MemoryFor::kPlace:
      return take_place(ftl, PlaneId(tag.number), response);
    case MemoryFor::kRival:
      return take_rival(ftl, tag.number, response);
    default:
      return take_entries(ftl, tag, response);
  }
}

void reply_once_stored(Ftl& ftl, std::uint32_t id) {
  Request request = ftl.requests[id];
  if (ftl.lost_a_write && request.status == Status::kSuccess) {
    request.status = Status::kDataTransferError;
  }
  reply(ftl, id, request);
}

void on_confirmation(Ftl& ftl, const MemoryTag<MemoryFor>& tag) {
  release_cooled_slots(ftl);
  switch (tag.purpose) {
    case MemoryFor::kReply:
      return reply_once_stored(ftl, tag.number);
    case MemoryFor::kSpares:
      return settle(ftl, tag.number, ftl.tasks.edit(tag.number));
    case MemoryFor::kClaim:
      return take_awaited(ftl, ftl.planes.edit(tag.number));
    case MemoryFor::kCheckedCopy:
      return load_checked_copy(ftl, tag.number);
    case MemoryFor::kContents:
      ftl.seek.phase = SeekPhase::kFound;
      return;
    case MemoryFor::kCheckpoint:
      return queue_checkpoint(ftl, ftl.planes.edit(tag.number));
    case MemoryFor::kRecovered:
      ftl.mode = Mode::kServing;
      return;
    default:
      return;
  }
}

}  // namespace

// Tables that cannot be read or written are no basis for another change to flash.
void on_memory_response(Ftl& ftl, const MemoryResponse& response) {
  const auto tag = MemoryTag<MemoryFor>::unpack(response.tag);
  if (response.failed) turn_read_only(ftl, ReadOnly::kDataPathFault);
  if (tag.purpose < MemoryFor::kReply) return on_read(ftl, tag, response);
  ftl.lost_a_write = ftl.lost_a_write || response.failed;
  on_confirmation(ftl, tag);
}

}  // namespace ftl
}  // namespace omniflash
