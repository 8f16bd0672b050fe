#include "hls/ftl/deadline.hpp"

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/forecast.hpp"
#include "hls/ftl/regeneration.hpp"
#include "hls/ftl/requests.hpp"

namespace omniflash {
namespace ftl {
namespace {

// From dispatch to here, back again, and on to the completion ring.
constexpr Nanos kStepsInAndOut = 3;

// The controller starts one stripe in a step, and hears of one page in a step. So the channels that
// a stripe is the first to use are served in turn, after those of the stripes before.
struct Turns {
  std::uint16_t first;
  std::uint16_t count;
};

struct ReadPlan {
  Fetches fetches;
  Turns turns[kMaxChannels];
  bool ends_in_xor[kMaxChannels];  // its last page goes to rebuild another
};

// The pages that the read would fetch, as the policy would choose them now.
void plan_read(const Ftl& ftl, FtlRequest rest, ReadPlan& plan) {
  Nanos turn = 0;
  for (std::uint32_t i = 0; i < kMaxTransferPages && rest.pages != 0; ++i) {
    const Piece piece = take_piece(ftl.striping, rest, kMaxStripeWidth);
    const StripePlace place = ftl.striping.place(piece.stripe);
    const Members mapped = mapped_members(ftl, piece.stripe);
    const Members wanted = piece.members & mapped & ~buffered_members(ftl, piece.stripe);
    const Members regenerated = choose_regenerated(ftl, place, wanted, plan.fetches);
    const Members fetched = regenerated != 0 ? mapped & ~regenerated : wanted;
    turn = later(turn, i);
    for (const auto position : each(fetched)) {
      const PlaneId plane = ftl.striping.plane_of(place, position);
      const std::uint32_t channel = ftl.plane(plane).channel;
      ++plan.fetches.planes[raw(plane)];
      plan.ends_in_xor[channel] = regenerated != 0;
      if (plan.fetches.channels[channel]++ != 0) continue;
      plan.turns[channel] = {static_cast<std::uint16_t>(turn),
                             static_cast<std::uint16_t>(count_of(fetched))};
    }
    turn += count_of(fetched);
  }
}

Forecast predict(const Ftl& ftl, const FtlRequest& request, std::uint32_t pages_ahead) {
  ReadPlan plan{};
  plan_read(ftl, request, plan);
  Forecast slowest{};
  Turns last{0, 1};
  Nanos tied = 1;  // channels that are the slowest, and share those turns
  for (std::uint32_t channel = 0; channel < ftl.config.channels; ++channel) {
#pragma HLS LOOP_TRIPCOUNT max = kMaxChannels
    if (plan.fetches.channels[channel] == 0) continue;
    Forecast own = forecast_channel(ftl, channel, plan.fetches);
    if (plan.ends_in_xor[channel]) own.needs += ftl.pace.regeneration_ns;
    const Turns turns = plan.turns[channel];
    slowest.meets_gc = slowest.meets_gc || own.meets_gc;
    if (own.needs < slowest.needs) continue;
    if (own.needs > slowest.needs || turns.first > last.first) {
      last = turns;
      tied = 0;
    }
    if (turns.first == last.first) ++tied;
    slowest.needs = own.needs;
  }
  // Their order is chance, and this is the mean of the latest.
  slowest.needs +=
      (last.first * ftl.pace.step_ns + tied * (last.count + 1) * ftl.pace.step_ns / (tied + 1)) -
      ftl.pace.step_ns;
  slowest.needs += Nanos{pages_ahead} * ftl.config.timing.transfer_ns / ftl.config.channels;
  return slowest;
}

}  // namespace

bool admit(Ftl& ftl, Request& request, std::uint32_t pages_ahead) {
  const Deadline deadline = request.rest.deadline;
  if (deadline.within_ns == 0) return true;
  request.rest.deadline.within_ns = 0;
  const Forecast forecast = predict(ftl, request.rest, pages_ahead);
  const Nanos needs =
      ftl.now - request.accepted_at + forecast.needs + kStepsInAndOut * ftl.pace.step_ns;
  const Nanos us = earlier((needs + 999) / 1000, kNone >> kResultRemainingShift);
  request.result = static_cast<std::uint32_t>(us) << kResultRemainingShift;
  const bool excused = (deadline.flags & kDeadlineOnlyGc) != 0 && !forecast.meets_gc;
  if (needs <= deadline.within_ns || excused) return true;
  request.result |= kResultLate;
  if ((deadline.flags & kDeadlineAdvisory) != 0) return true;
  request.status = Status::kBusy;
  ++ftl.counters.busy_reads;
  return false;
}

}  // namespace ftl
}  // namespace omniflash
