#include "sim/model/ageing/untimed.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "driver/base/assert.hpp"
#include "driver/base/error.hpp"
#include "driver/commands.hpp"
#include "hls/ftl/ftl.hpp"
#include "sim/model/memory_port.hpp"

namespace omniflash::sim {
namespace {

constexpr double kShortestOperationUs = 0.001;
// Longer than any operation, so that no policy sees one that is still under way.
constexpr Nanos kUntimedStepNs = 1000;

}  // namespace

Profile without_timing(Profile profile) {
  const Profile usual = load_profile("fast");
  profile.name = usual.name;
  profile.read_us = profile.program_us = profile.erase_us = kShortestOperationUs;
  profile.transfer_us = kShortestOperationUs;
  profile.slow_read_us = profile.slow_program_us = profile.suspend_us = 0;
  profile.suspend = false;
  profile.registers = 1;
  profile.clock_mhz = usual.clock_mhz;
  profile.step_cycles = 0;
  profile.memory_latency_clocks = usual.memory_latency_clocks;
  profile.memory_gb_per_s = profile.link_gb_per_s = profile.link_latency_us = 0;
  profile.queue_depth = usual.queue_depth;
  return profile;
}

UntimedDrive::UntimedDrive(const Profile& profile, const std::string& policy)
    : card_(without_timing(profile),
            {.policy = policy, .shared_bytes = kPageBytes, .stand_ins_from = 0}),
      ftl_(std::make_unique<ftl::Ftl>()) {
  ftl::start(*ftl_, card_.config(), card_.layout().ftl);
}

void UntimedDrive::send(FtlRequestKind kind, std::uint32_t first_page, std::uint32_t pages) {
  while (outstanding_ == kCommandSlots) {
    const bool busy = step();
    OMNIFLASH_ASSERT(busy || outstanding_ != kCommandSlots);
  }
  ftl_->dispatch.requests.push({.first_page = first_page, .pages = pages, .kind = kind});
  ++outstanding_;
}

void UntimedDrive::rest() {
  while (step()) {
  }
  OMNIFLASH_ASSERT(outstanding_ == 0);
}

bool UntimedDrive::step() {
  ftl::Ftl& ftl = *ftl_;
  const Nanos wake = ftl::step(ftl, now_);
  serve_at_once(card_, ftl.memory);
  while (!ftl.flash.ops.empty()) {
    const FlashOp& op = ftl.flash.ops.pop();
    ftl.flash.done.push({op.kind, op.reg, FlashStatus::kOk, op.plane});
  }
  while (!ftl.lane.jobs.empty()) {
    const Job& job = ftl.lane.jobs.pop();
    if (!job.more) ftl.lane.done.push({job.tag});
  }
  for (; !ftl.dispatch.replies.empty(); --outstanding_) {
    const Status status = ftl.dispatch.replies.pop().status;
    if (status != Status::kSuccess) {
      throw Error(fmt::format("a write failed in ageing: {}", describe(status)));
    }
  }
  now_ += kUntimedStepNs;
  if (has_input(ftl)) return true;
  if (wake != kNever) now_ = std::max(now_, wake);
  return wake != kNever;
}

}  // namespace omniflash::sim
