#include "hls/ftl/deadline.hpp"

#include "hls/ftl/buffer.hpp"
#include "hls/ftl/forecast.hpp"
#include "hls/ftl/live.hpp"
#include "hls/ftl/regeneration.hpp"
#include "hls/ftl/requests.hpp"

namespace omniflash {
namespace ftl {
namespace {

constexpr std::uint32_t kPagesPlannedPerStep = 8;

struct PlannedReads {
  static std::uint32_t on_plane(const Ftl& ftl, PlaneId plane) {
    return ftl.judge.on_plane[raw(plane)];
  }
  static std::uint32_t on_channel(const Ftl& ftl, std::uint32_t channel) {
    return ftl.judge.on_channel[channel].pages;
  }
};

void begin_judging(Ftl& ftl) {
  Judge& judge = ftl.judge;
  judge.is_early = !ftl.first_read_is_judged || ftl.opening_reads != 0;
  judge.request = judge.is_early ? judge.early.front() : ftl.reads.front();
  judge.rest = ftl.requests[judge.request].rest;
  judge.live.number = kNone;
  judge.planned_pages = 0;
  judge.needs = 0;
  judge.meets_gc = false;
  judge.phase = JudgePhase::kPlan;
}

// The pages that the read would fetch, as the policy would choose them now. A stripe with any data
// on flash is taken to be whole, which saves opening it.
void plan_piece(Ftl& ftl, const Piece& piece) {
  Judge& judge = ftl.judge;
  if (!is_live(judge.live, piece.stripe)) return;
  const StripePlace place = ftl.striping.place(piece.stripe);
  const Members mapped = first_members(ftl.striping.width);
  const Members wanted = piece.members() & ~find_buffered(ftl, piece.stripe).members();
  const Members regenerated = choose_regenerated<PlannedReads>(ftl, place, wanted, mapped);
  for (const auto position : each(regenerated != 0 ? mapped & ~regenerated : wanted)) {
    const Plane& plane = ftl.plane(ftl.striping.plane_of(place, position));
    ++judge.on_plane.edit(raw(plane.id));
    ChannelFetches& fetches = judge.on_channel.edit(plane.channel);
    if (fetches.pages++ == 0) fetches.first_turn = static_cast<std::uint16_t>(judge.planned_pages);
    fetches.ends_in_xor = regenerated != 0;
    judge.channels |= std::uint64_t{1} << plane.channel;
    ++judge.planned_pages;
  }
}

void plan_some(Ftl& ftl) {
  Judge& judge = ftl.judge;
  for (const auto turn : upto<kPagesPlannedPerStep>()) {
    const Piece piece = first_piece(ftl.striping, judge.rest);
    if (!has_live_bit(ftl, judge.live, piece.stripe, MemoryFor::kJudge)) return;
    plan_piece(ftl, piece);
    cut_pages(judge.rest, piece.pages);
    if (judge.rest.pages == 0 || (turn + 1) * ftl.striping.width >= kPagesPlannedPerStep) break;
  }
  if (judge.rest.pages == 0) judge.phase = JudgePhase::kLook;
}

// Whether the read goes ahead.
bool admit(Ftl& ftl, Request& request) {
  const Deadline deadline = request.rest.deadline;
  request.rest.deadline.within_ns = 0;
  // Its map is yet to be fetched, and its completion to be posted.
  const Nanos needs =
      ftl.now - request.accepted_at + ftl.judge.backlog_ns + ftl.judge.needs + 2 * parked_time(ftl);
  const Nanos us = earlier((needs + 999) / 1000, kNone >> kResultRemainingShift);
  request.result = static_cast<std::uint32_t>(us) << kResultRemainingShift;
  const bool excused = (deadline.flags & kDeadlineOnlyGc) != 0 && !ftl.judge.meets_gc;
  if (needs <= deadline.within_ns || excused) return true;
  request.result |= kResultLate;
  if ((deadline.flags & kDeadlineAdvisory) != 0) return true;
  request.status = Status::kBusy;
  ++ftl.counters.busy_reads;
  return false;
}

void give_verdict(Ftl& ftl) {
  Judge& judge = ftl.judge;
  Request& request = ftl.requests.edit(judge.request);
  const Nanos ahead = judge.is_early ? ftl.unplanned_pages : 0;
  judge.backlog_ns = divide(ahead * ftl.config.timing.transfer_ns, ftl.config.channels);
  const bool admitted = admit(ftl, request);
  judge.phase = JudgePhase::kIdle;
  if (judge.is_early) {
    judge.early.drop();
    if (admitted) accept_into_line(ftl, judge.request, request.rest.pages);
  } else {
    ftl.first_read_is_judged = false;
    if (!admitted) ftl.reads.drop();
    if (!admitted) ftl.unplanned_pages -= request.rest.pages;
  }
  if (!admitted) reply(ftl, judge.request, request);
}

// The controller hears of one page in a step, so a channel also waits for the pages before its own.
void forecast_some(Ftl& ftl) {
  Judge& judge = ftl.judge;
  const auto channel = static_cast<std::uint32_t>(__builtin_ctzll(judge.channels));
  if (judge.phase == JudgePhase::kLook) {
    judge.phase = JudgePhase::kPlay;
    return look_at_channel(ftl, channel, judge.on_channel[channel].pages);
  }
  const Nanos needs = play_channel(ftl);
  if (needs == kNever) return;
  ChannelFetches& fetches = judge.on_channel.edit(channel);
  judge.needs = later(judge.needs, needs + fetches.first_turn * step_time(ftl) +
                                       (fetches.ends_in_xor ? ftl.regeneration_ns : 0));
  fetches = {};
  judge.channels &= judge.channels - 1;
  judge.phase = JudgePhase::kLook;
}

}  // namespace

void continue_judging(Ftl& ftl) {
  Judge& judge = ftl.judge;
  if (judge.phase == JudgePhase::kIdle) begin_judging(ftl);
  judge.phase == JudgePhase::kPlan ? plan_some(ftl) : forecast_some(ftl);
  if (judge.phase == JudgePhase::kLook && judge.channels == 0) give_verdict(ftl);
}

}  // namespace ftl
}  // namespace omniflash
