// Dispatch as a Vitis kernel, with and without an FTL beside it. driver/abi/xclbin.hpp has the
// host's side.

#include "hls/dispatch/dispatch.hpp"

#include "hls/tops/control_loop.hpp"

using namespace omniflash;
using namespace omniflash::tops;

namespace {

struct DispatchBlock {
  DispatchBlock(std::uint8_t* card, const Identity& identity) {
    state.card = card;
    state.identity = identity;
  }

  void pass(In<FetchedCommand>& fetched, Out<FinishedCommand>& finished, Out<Job>& jobs,
            In<JobDone>& jobs_done) {
#pragma HLS INLINE recursive
    loop.receive<FetchedCommand>(fetched, queues.fetched);
    loop.receive<JobDone>(jobs_done, lane.done);
    DispatchPorts ports{queues, link, lane};
    if (loop.running()) dispatch::step(state, loop.now(), ports);
    loop.send<FinishedCommand>(queues.finished, finished);
    loop.send<Job>(lane.jobs, jobs);
  }

  ControlLoop loop;
  dispatch::Dispatch state;
  QueuePorts queues;
  FtlLink link;
  LanePorts lane;
};

}  // namespace

extern "C" void omniflash_dispatch(std::uint8_t* card, std::uint64_t capacity_pages,
                                   std::uint64_t shared_bytes, std::uint32_t stripe_pages,
                                   In<xclbin::Tick>& ticks, In<FetchedCommand>& fetched,
                                   Out<FinishedCommand>& finished, Out<Job>& jobs,
                                   In<JobDone>& jobs_done, Out<FtlRequest>& requests,
                                   In<FtlReply>& replies) {
#pragma HLS INTERFACE m_axi port = card bundle = gmem offset = slave
#pragma HLS INTERFACE s_axilite port = capacity_pages
#pragma HLS INTERFACE s_axilite port = shared_bytes
#pragma HLS INTERFACE s_axilite port = stripe_pages
#pragma HLS INTERFACE s_axilite port = return
#pragma HLS INTERFACE axis port = ticks
#pragma HLS INTERFACE axis port = fetched
#pragma HLS INTERFACE axis port = finished
#pragma HLS INTERFACE axis port = jobs
#pragma HLS INTERFACE axis port = jobs_done
#pragma HLS INTERFACE axis port = requests
#pragma HLS INTERFACE axis port = replies
  DispatchBlock block(card, {capacity_pages, shared_bytes, stripe_pages, {}});
  while (block.loop.next(ticks)) {
#pragma HLS LOOP_TRIPCOUNT max = 1
    block.loop.receive<FtlReply>(replies, block.link.replies);
    block.pass(fetched, finished, jobs, jobs_done);
    block.loop.send<FtlRequest>(block.link.requests, requests);
  }
}

// The host gives a capacity of zero, and so every command that needs flash fails its check.
extern "C" void omniflash_dispatch_only(std::uint8_t* card, std::uint64_t capacity_pages,
                                        std::uint64_t shared_bytes, std::uint32_t stripe_pages,
                                        In<xclbin::Tick>& ticks, In<FetchedCommand>& fetched,
                                        Out<FinishedCommand>& finished, Out<Job>& jobs,
                                        In<JobDone>& jobs_done) {
#pragma HLS INTERFACE m_axi port = card bundle = gmem offset = slave
#pragma HLS INTERFACE s_axilite port = capacity_pages
#pragma HLS INTERFACE s_axilite port = shared_bytes
#pragma HLS INTERFACE s_axilite port = stripe_pages
#pragma HLS INTERFACE s_axilite port = return
#pragma HLS INTERFACE axis port = ticks
#pragma HLS INTERFACE axis port = fetched
#pragma HLS INTERFACE axis port = finished
#pragma HLS INTERFACE axis port = jobs
#pragma HLS INTERFACE axis port = jobs_done
  DispatchBlock block(card, {capacity_pages, shared_bytes, stripe_pages, {}});
  while (block.loop.next(ticks)) {
#pragma HLS LOOP_TRIPCOUNT max = 1
    block.pass(fetched, finished, jobs, jobs_done);
  }
}
