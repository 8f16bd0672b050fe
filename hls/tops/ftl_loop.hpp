// The body of the FTL's tops, for either layout.
#pragma once

#include "hls/ftl/ports.hpp"
#include "hls/tops/control_loop.hpp"

namespace omniflash {
namespace tops {

// `state` is newly constructed, and its type chooses the functions that boot it and step it.
template <typename State>
void run_ftl(State& state, CardAddress boot, In<xclbin::Tick>& ticks, In<FtlRequest>& requests,
             Out<FtlReply>& replies, Out<Job>& jobs, In<JobDone>& jobs_done, Out<FlashOp>& flash,
             In<FlashDone>& flash_done, Out<MemoryRequest>& memory,
             In<MemoryResponse>& memory_done) {
#pragma HLS INLINE recursive
  ask_for_boot(state, boot);
  bool booted = false;
  ControlLoop loop;
  while (loop.next(ticks)) {
#pragma HLS LOOP_TRIPCOUNT max = 1
#pragma HLS PIPELINE off
    loop.receive<FtlRequest>(requests, state.dispatch.requests);
    loop.receive<JobDone>(jobs_done, state.lane.done);
    loop.receive<FlashDone>(flash_done, state.flash.done);
    loop.receive<MemoryResponse>(memory_done, state.memory.responses);
    if (loop.running() && booted) step(state, loop.now());
    if (loop.running() && !booted) booted = continue_boot(state);
    loop.send<MemoryRequest>(state.memory.requests, memory);
    loop.send<FlashOp>(state.flash.ops, flash);
    loop.send<Job>(state.lane.jobs, jobs);
    loop.send<FtlReply>(state.dispatch.replies, replies);
  }
}

}  // namespace tops
}  // namespace omniflash
