// The stages of a compound command that run on a lane, each as one job.
#pragma once

#include "hls/dispatch/dispatch.hpp"

namespace omniflash {
namespace dispatch {

// Chooses the lane for the slot's stage, and puts it in line.
void queue_job(Dispatch& state, std::uint8_t id, Slot& slot);
// Sends the next descriptor of the first command in line.
void issue_to_lane(Dispatch& state);
// Notes a job's outcome in its slot.
void end_job(Dispatch& state, Slot& slot, const JobDone& done);

}  // namespace dispatch
}  // namespace omniflash
