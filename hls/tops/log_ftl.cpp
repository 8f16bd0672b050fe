// The log layout's FTL as a Vitis kernel, with the ports of ftl.cpp.

#include "hls/ftl/log/log.hpp"
#include "hls/ftl/log/log_boot.hpp"
#include "hls/tops/ftl_loop.hpp"

using namespace omniflash;
using namespace omniflash::tops;

// `boot` is the card address of an ftl::log::LogBoot.
extern "C" void omniflash_log_ftl(std::uint64_t boot, In<xclbin::Tick>& ticks,
                                  In<FtlRequest>& requests, Out<FtlReply>& replies, Out<Job>& jobs,
                                  In<JobDone>& jobs_done, Out<FlashOp>& flash,
                                  In<FlashDone>& flash_done, Out<MemoryRequest>& memory,
                                  In<MemoryResponse>& memory_done) {
#pragma HLS INTERFACE s_axilite port = boot
#pragma HLS INTERFACE s_axilite port = return
#pragma HLS INTERFACE axis port = ticks
#pragma HLS INTERFACE axis port = requests
#pragma HLS INTERFACE axis port = replies
#pragma HLS INTERFACE axis port = jobs
#pragma HLS INTERFACE axis port = jobs_done
#pragma HLS INTERFACE axis port = flash
#pragma HLS INTERFACE axis port = flash_done
#pragma HLS INTERFACE axis port = memory
#pragma HLS INTERFACE axis port = memory_done
#pragma HLS INLINE recursive
  ftl::log::Log state;
#pragma HLS DISAGGREGATE variable = state
  run_ftl(state, boot, ticks, requests, replies, jobs, jobs_done, flash, flash_done, memory,
          memory_done);
}
