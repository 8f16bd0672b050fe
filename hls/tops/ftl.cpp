// The FTL as a Vitis kernel. Vitis cannot cast one pointer into many types, so each table is an
// argument. They share one AXI port, which keeps their writes in order.

#include "hls/ftl/ftl.hpp"

#include "hls/tops/control_loop.hpp"
#include "hls/tops/ftl_arguments.hpp"

using namespace omniflash;
using namespace omniflash::tops;

extern "C" void omniflash_ftl(const FtlBoot* boot, std::uint8_t* card, Spare* spares,
                              ftl::Task* tasks, ftl::PageOp* page_ops, std::uint32_t* buckets,
                              ftl::BufferedStripe* stripes, std::uint32_t* stripe_slots,
                              std::uint32_t* map, std::uint32_t* owners, ftl::PageContent* contents,
                              ftl::DurableHeader* header, ftl::Block* blocks,
                              ftl::CheckpointPlace* checkpoints, std::uint8_t* live_stripes,
                              std::uint32_t* stamps, ftl::BufferSlot* slots,
                              In<xclbin::Tick>& ticks, In<FtlRequest>& requests,
                              Out<FtlReply>& replies, Out<Job>& jobs, In<JobDone>& jobs_done,
                              Out<FlashOp>& flash, In<FlashDone>& flash_done) {
#pragma HLS INTERFACE m_axi port = boot bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = card bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = spares bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = tasks bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = page_ops bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = buckets bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = stripes bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = stripe_slots bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = map bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = owners bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = contents bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = header bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = blocks bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = checkpoints bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = live_stripes bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = stamps bundle = gmem offset = slave
#pragma HLS INTERFACE m_axi port = slots bundle = gmem offset = slave
#pragma HLS INTERFACE s_axilite port = return
#pragma HLS INTERFACE axis port = ticks
#pragma HLS INTERFACE axis port = requests
#pragma HLS INTERFACE axis port = replies
#pragma HLS INTERFACE axis port = jobs
#pragma HLS INTERFACE axis port = jobs_done
#pragma HLS INTERFACE axis port = flash
#pragma HLS INTERFACE axis port = flash_done
#pragma HLS INLINE recursive
  const FtlBoot given = *boot;
  const ftl::Tables tables{card,         spares,       tasks,  page_ops, buckets, stripes,
                           stripe_slots, map,          owners, contents, header,  blocks,
                           checkpoints,  live_stripes, stamps, slots};
  ftl::Ftl state;
  ftl::start(state, given.config, given.layout, tables);

  FtlLink link;
  LanePorts lane;
  FlashPorts nand;
  FtlPorts ports{link, lane, nand};
  ControlLoop loop;
  while (loop.next(ticks)) {
#pragma HLS LOOP_TRIPCOUNT max = 1
    loop.receive<FtlRequest>(requests, link.requests);
    loop.receive<JobDone>(jobs_done, lane.done);
    loop.receive<FlashDone>(flash_done, nand.done);
    if (loop.running()) ftl::step(state, loop.now(), ports);
    loop.send<FtlReply>(link.replies, replies);
    loop.send<Job>(lane.jobs, jobs);
    loop.send<FlashOp>(nand.ops, flash);
  }
}
