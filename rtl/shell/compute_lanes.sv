// Dispatch's lanes, which work at the same time on one port of card memory. Each job goes to the
// lane that it names. Jobs on one lane end in order, and jobs on different lanes in any order.
// driver/abi/lanes.hpp says which kernels each lane has.
module compute_lanes
  import abi_pkg::*;
  import shell_pkg::*;
#(
    parameter logic [31:0] Kernels = 32'b110
) (
    input logic clk_i,
    input logic rst_ni,

    input logic [31:0] now_i,

    input  logic job_valid_i,
    output logic job_ready_o,
    input  job_t job_i,

    output logic      done_valid_o,
    input  logic      done_ready_i,
    output job_done_t done_o,

    output logic busy_o,

    axi_if.reader reads,
    axi_if.writer writes
);

  localparam logic [31:0] OnEveryLane = 1 << KernelLz4Compress | 1 << KernelLz4Decompress;
  localparam logic [31:0] OnLaneOne = 1 << KernelGrep;

  typedef logic [ComputeLanes-1:0] lanes_t;

  lanes_t job_room, done_valid, done_ready, busy;
  job_done_t [ComputeLanes-1:0] done;
  lanes_t ar_valid, ar_ready, r_valid, r_ready, aw_valid, aw_ready, w_valid, w_ready;
  lanes_t b_valid, b_ready;
  burst_place_t [ComputeLanes-1:0] ar, aw;
  read_beat_t r[ComputeLanes];
  write_beat_t w[ComputeLanes];
  logic [1:0] b;

  logic [$clog2(ComputeLanes)-1:0] named;
  assign named = $bits(named)'(job_i.lane);
  assign job_ready_o = job_room[named];
  assign busy_o = job_valid_i || busy != '0 || (done_valid_o && done_ready_i);

  for (genvar lane = 0; lane < ComputeLanes; lane++) begin : gen_lanes
    logic job_valid, job_ready;
    job_t job;
    axi_if bus ();

    // So that a busy lane's descriptors hold up no other's.
    omni_fifo #(
        .payload_t(job_t),
        .Depth    (64)
    ) u_jobs (
        .clk_i,
        .rst_ni,
        .valid_i(job_valid_i && named == lane),
        .ready_o(job_room[lane]),
        .data_i (job_i),
        .valid_o(job_valid),
        .ready_i(job_ready),
        .data_o (job),
        .count_o()
    );

    logic next_valid, next_ready;
    job_t next;

    omni_stage #(
        .payload_t(job_t)
    ) u_next (
        .clk_i,
        .rst_ni,
        .valid_i(job_valid),
        .ready_o(job_ready),
        .data_i (job),
        .valid_o(next_valid),
        .ready_i(next_ready),
        .data_o (next)
    );

    logic working;
    assign busy[lane] = job_valid || working;

    data_lane #(
        .Kernels(Kernels & (lane == 0 ? ~OnLaneOne : OnEveryLane | (lane == 1 ? OnLaneOne : '0))),
        .Copies (lane == 0)
    ) u_lane (
        .clk_i,
        .rst_ni,
        .now_i,
        .job_valid_i (next_valid),
        .job_ready_o (next_ready),
        .job_i       (next),
        .done_valid_o(done_valid[lane]),
        .done_ready_i(done_ready[lane]),
        .done_o      (done[lane]),
        .busy_o      (working),
        .reads       (bus),
        .writes      (bus)
    );

    assign {ar_valid[lane], r_ready[lane]} = {bus.arvalid, bus.rready};
    assign {aw_valid[lane], w_valid[lane], b_ready[lane]} = {bus.awvalid, bus.wvalid, bus.bready};
    assign ar[lane] = {bus.araddr, bus.arlen};
    assign aw[lane] = {bus.awaddr, bus.awlen};
    assign w[lane] = {bus.wlast, bus.wstrb, bus.wdata};
    assign bus.arready = ar_ready[lane];
    assign bus.rvalid = r_valid[lane];
    assign bus.rresp = {r[lane].failed, 1'b0};
    assign bus.rlast = r[lane].last;
    assign bus.rdata = r[lane].data;
    assign bus.awready = aw_ready[lane];
    assign bus.wready = w_ready[lane];
    assign bus.bvalid = b_valid[lane];
    assign bus.bresp = b;
    assign {bus.rid, bus.bid} = '0;

    logic unused_fixed;
    assign unused_fixed = ^{bus.awid, bus.awsize, bus.awburst, bus.arid, bus.arsize, bus.arburst};
  end

  axi_read_share #(
      .Readers(ComputeLanes)
  ) u_reads (
      .clk_i,
      .rst_ni,
      .burst_valid_i(ar_valid),
      .burst_ready_o(ar_ready),
      .burst_i      (ar),
      .beat_valid_o (r_valid),
      .beat_ready_i (r_ready),
      .beat_o       (r),
      .bus          (reads)
  );

  axi_write_share #(
      .Writers(ComputeLanes)
  ) u_writes (
      .clk_i,
      .rst_ni,
      .burst_valid_i (aw_valid),
      .burst_ready_o (aw_ready),
      .burst_i       (aw),
      .beat_valid_i  (w_valid),
      .beat_ready_o  (w_ready),
      .beat_i        (w),
      .answer_valid_o(b_valid),
      .answer_ready_i(b_ready),
      .answer_o      (b),
      .bus           (writes)
  );

  omni_arbiter #(
      .payload_t(job_done_t),
      .Inputs   (ComputeLanes)
  ) u_done (
      .clk_i,
      .rst_ni,
      .valid_i(done_valid),
      .ready_o(done_ready),
      .data_i (done),
      .valid_o(done_valid_o),
      .ready_i(done_ready_i),
      .data_o (done_o),
      .index_o()
  );

endmodule
