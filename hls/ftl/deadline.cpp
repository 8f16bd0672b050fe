#include "hls/ftl/deadline.hpp"

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/map.hpp"
#include "hls/ftl/requests.hpp"
#include "hls/ftl/waits.hpp"

namespace omniflash {
namespace ftl {
namespace {

struct Prediction {
  Nanos needs = 0;
  bool meets_gc = false;
};

Prediction predict(const Ftl& ftl, FtlRequest rest) {
  Prediction found;
  const FlashTiming& timing = ftl.config.timing;
  for (std::uint32_t i = 0; i < kMaxTransferPages && rest.pages != 0; ++i) {
    const Piece piece = take_piece(ftl.striping, rest, kMaxStripeWidth);
    const StripePlace place = ftl.striping.place(piece.stripe);
    const Members wanted =
        piece.members & mapped_members(ftl, piece.stripe) & ~buffered_members(ftl, piece.stripe);
    for (const auto position : each(wanted)) {
      const MemberView view = view_member(ftl, ftl.striping.plane_of(place, position));
      found.needs = later(found.needs, later(view.plane_wait + timing.read_ns, view.channel_wait) +
                                           timing.transfer_ns);
      found.meets_gc = found.meets_gc || view.collecting;
    }
  }
  return found;
}

}  // namespace

bool meets_deadline(Ftl& ftl, Request& request) {
  const Deadline& deadline = request.rest.deadline;
  const Prediction prediction = predict(ftl, request.rest);
  const Nanos us = earlier((prediction.needs + 999) / 1000, kNone >> kResultRemainingShift);
  request.result = static_cast<std::uint32_t>(us) << kResultRemainingShift;
  const bool excused = (deadline.flags & kDeadlineOnlyGc) != 0 && !prediction.meets_gc;
  if (prediction.needs <= deadline.within_ns || excused) return true;
  request.result |= kResultLate;
  if ((deadline.flags & kDeadlineAdvisory) != 0) return true;
  request.status = Status::kBusy;
  ++ftl.counters.busy_reads;
  return false;
}

}  // namespace ftl
}  // namespace omniflash
