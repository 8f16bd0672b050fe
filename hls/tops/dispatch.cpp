// Dispatch as a Vitis kernel, with and without an FTL beside it. driver/abi/xclbin.hpp has the
// host's side.

#include "hls/dispatch/dispatch.hpp"

#include "hls/tops/control_loop.hpp"

using namespace omniflash;
using namespace omniflash::tops;

namespace {

void pass(ControlLoop& loop, dispatch::Dispatch& state, In<FetchedCommand>& fetched,
          Out<FinishedCommand>& finished, Out<Job>& jobs, In<JobDone>& jobs_done,
          Out<MemoryRequest>& memory, In<MemoryResponse>& memory_done) {
#pragma HLS INLINE recursive
  loop.receive<FetchedCommand>(fetched, state.fetched);
  loop.receive<JobDone>(jobs_done, state.lane.done);
  loop.receive<MemoryResponse>(memory_done, state.memory.responses);
  if (loop.running()) dispatch::step(state, loop.now());
  loop.send<MemoryRequest>(state.memory.requests, memory);
  loop.send<FinishedCommand>(state.finished, finished);
  loop.send<Job>(state.lane.jobs, jobs);
}

}  // namespace

extern "C" void omniflash_dispatch(std::uint64_t capacity_pages, std::uint64_t shared_bytes,
                                   std::uint64_t stripe_pages, std::uint64_t placement_handles,
                                   std::uint64_t tenants, In<xclbin::Tick>& ticks,
                                   In<FetchedCommand>& fetched, Out<FinishedCommand>& finished,
                                   Out<Job>& jobs, In<JobDone>& jobs_done,
                                   Out<MemoryRequest>& memory, In<MemoryResponse>& memory_done,
                                   Out<FtlRequest>& requests, In<FtlReply>& replies) {
#pragma HLS INTERFACE s_axilite port = capacity_pages
#pragma HLS INTERFACE s_axilite port = shared_bytes
#pragma HLS INTERFACE s_axilite port = stripe_pages
#pragma HLS INTERFACE s_axilite port = placement_handles
#pragma HLS INTERFACE s_axilite port = tenants
#pragma HLS INTERFACE s_axilite port = return
#pragma HLS INTERFACE axis port = ticks
#pragma HLS INTERFACE axis port = fetched
#pragma HLS INTERFACE axis port = finished
#pragma HLS INTERFACE axis port = jobs
#pragma HLS INTERFACE axis port = jobs_done
#pragma HLS INTERFACE axis port = memory
#pragma HLS INTERFACE axis port = memory_done
#pragma HLS INTERFACE axis port = requests
#pragma HLS INTERFACE axis port = replies
#pragma HLS INLINE recursive
  dispatch::Dispatch state;
#pragma HLS DISAGGREGATE variable = state
  dispatch::start(state, {capacity_pages,
                          shared_bytes,
                          low_word(stripe_pages),
                          low_word(placement_handles),
                          low_word(tenants),
                          {}});
  ControlLoop loop;
  while (loop.next(ticks)) {
#pragma HLS LOOP_TRIPCOUNT max = 1
#pragma HLS PIPELINE off
    loop.receive<FtlReply>(replies, state.ftl.replies);
    pass(loop, state, fetched, finished, jobs, jobs_done, memory, memory_done);
    loop.send<FtlRequest>(state.ftl.requests, requests);
  }
}

// The host gives a capacity of zero, and so every command that needs flash fails its check.
extern "C" void omniflash_dispatch_only(std::uint64_t capacity_pages, std::uint64_t shared_bytes,
                                        std::uint64_t stripe_pages, std::uint64_t placement_handles,
                                        std::uint64_t tenants, In<xclbin::Tick>& ticks,
                                        In<FetchedCommand>& fetched, Out<FinishedCommand>& finished,
                                        Out<Job>& jobs, In<JobDone>& jobs_done,
                                        Out<MemoryRequest>& memory,
                                        In<MemoryResponse>& memory_done) {
#pragma HLS INTERFACE s_axilite port = capacity_pages
#pragma HLS INTERFACE s_axilite port = shared_bytes
#pragma HLS INTERFACE s_axilite port = stripe_pages
#pragma HLS INTERFACE s_axilite port = placement_handles
#pragma HLS INTERFACE s_axilite port = tenants
#pragma HLS INTERFACE s_axilite port = return
#pragma HLS INTERFACE axis port = ticks
#pragma HLS INTERFACE axis port = fetched
#pragma HLS INTERFACE axis port = finished
#pragma HLS INTERFACE axis port = jobs
#pragma HLS INTERFACE axis port = jobs_done
#pragma HLS INTERFACE axis port = memory
#pragma HLS INTERFACE axis port = memory_done
#pragma HLS INLINE recursive
  dispatch::Dispatch state;
#pragma HLS DISAGGREGATE variable = state
  dispatch::start(state, {capacity_pages,
                          shared_bytes,
                          low_word(stripe_pages),
                          low_word(placement_handles),
                          low_word(tenants),
                          {}});
  ControlLoop loop;
  while (loop.next(ticks)) {
#pragma HLS LOOP_TRIPCOUNT max = 1
#pragma HLS PIPELINE off
    pass(loop, state, fetched, finished, jobs, jobs_done, memory, memory_done);
  }
}
