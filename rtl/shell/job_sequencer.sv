// The control of a lane. Up to LaneJobs jobs overlap, and end in order: while one is in its kernel,
// the sources of those behind it are being read, and the writes of those ahead are landing. So a
// busy lane does not wait for the memory's latency.
//
// A source that overlaps the target of an unfinished job waits for that job. A job's target may be
// one of its own sources.
module job_sequencer
  import abi_pkg::*;
  import shell_pkg::*;
#(
    parameter bit AlwaysCrc = 1'b0,  // otherwise only a copy's value is the CRC32C of its output
    parameter bit Copies    = 1'b1
) (
    input logic clk_i,
    input logic rst_ni,

    input logic [31:0] now_i,

    input  logic job_valid_i,
    output logic job_ready_o,
    /* verilator lint_off UNUSEDSIGNAL */  // padding
    input  job_t job_i,
    /* verilator lint_on UNUSEDSIGNAL */

    output logic      done_valid_o,
    input  logic      done_ready_i,
    output job_done_t done_o,

    output logic busy_o,

    output logic            span_valid_o,
    input  logic            span_ready_i,
    output address_t        span_address_o,
    output logic     [31:0] span_bytes_o,
    output logic            span_last_o,

    output logic            start_o,     // for one clock; the next four hold until the next start
    output logic     [ 7:0] kernel_o,
    output address_t        target_o,
    output logic     [31:0] capacity_o,
    output logic            wants_crc_o,

    output logic         param_valid_o,
    input  logic         param_ready_i,
    output logic [127:0] params_o,

    output logic feeding_o,     // what was read may go on to the kernel
    input  logic fed_i,         // its last beat has
    input  logic read_error_i,

    input logic                  status_valid_i,
    input kernel_status_t        status_i,
    input logic                  handed_i,        // the writer has the output's last beat
    input logic           [31:0] output_bytes_i,
    input logic                  dropped_i,

    // These two come in the order of the jobs, perhaps after the next has started.
    input  logic        crc_valid_i,
    input  logic [31:0] crc_i,
    input  logic        written_valid_i,
    output logic        written_ready_o,
    input  logic        write_error_i
);

  typedef logic [$clog2(LaneJobs)-1:0] slot_t;

  typedef struct packed {
    logic [31:0]  tag;
    logic [7:0]   kernel;
    address_t     target;
    logic [31:0]  capacity;
    logic [127:0] params;
  } work_t;

  typedef struct packed {
    logic [31:0]    tag;
    kernel_status_t status;
    logic [31:0]    output_bytes;
    logic           dropped;
    logic           read_error;
    logic           wants_crc;
  } result_t;

  // Asking for the sources.
  logic [LaneJobs-1:0] open_q, empty_span_q, awaited_q;
  address_t target_q[LaneJobs], target_end_q[LaneJobs], span_end_q;
  slot_t newest_q, oldest_q;
  logic held_q, takes, opens, finishes;

  assign job_ready_o = !held_q && (!span_last_o || !open_q[newest_q]);
  assign takes = job_valid_i && job_ready_o;
  assign opens = takes && span_last_o;
  assign span_valid_o = held_q && awaited_q == '0;

  always_ff @(posedge clk_i) begin
    if (span_valid_o && span_ready_i) held_q <= 1'b0;
    for (int slot = 0; slot < LaneJobs; slot++) begin
      awaited_q[slot] <= awaited_q[slot] && open_q[slot] &&
          span_address_o < target_end_q[slot] && target_q[slot] < span_end_q;
    end

    if (takes) begin
      // A source of no bytes is an error. It reads one, so that the message still has an end.
      automatic logic empty_span = job_i.source_bytes == '0;
      held_q <= 1'b1;
      span_address_o <= to_address(job_i.source);
      span_end_q <= to_address(job_i.source) + address_t'(job_i.source_bytes);
      span_bytes_o <= job_i.source_bytes | 32'(empty_span);
      span_last_o <= !job_i.more[0];
      awaited_q <= open_q & ~(LaneJobs'(1) << newest_q);
      empty_span_q[newest_q] <= empty_span || (!opens && empty_span_q[newest_q]);
      if (!job_i.more[0]) newest_q <= newest_q + 1'b1;
    end
    if (opens) begin
      open_q[newest_q] <= 1'b1;
      target_q[newest_q] <= to_address(job_i.target);
      target_end_q[newest_q] <= to_address(job_i.target) + address_t'(job_i.target_capacity);
    end
    if (finishes) begin
      open_q[oldest_q] <= 1'b0;
      oldest_q <= oldest_q + 1'b1;
    end

    if (!rst_ni) begin
      {held_q, open_q, newest_q, oldest_q} <= '0;
      span_last_o <= 1'b1;
    end
  end

  // Running the kernel, for one job at a time.
  logic work_room, work_valid, running_q, has_status_q, handed_q, ran;
  work_t work;
  result_t running_result_q;

  omni_fifo #(
      .payload_t(work_t),
      .Depth    (LaneJobs)
  ) u_work (
      .clk_i,
      .rst_ni,
      .valid_i(opens),
      .ready_o(work_room),
      .data_i ({
        job_i.tag, job_i.kernel, to_address(job_i.target), job_i.target_capacity, job_i.params
      }),
      .valid_o(work_valid),
      .ready_i(!running_q),
      .data_o (work),
      .count_o()
  );

  assign ran = running_q && has_status_q && handed_q;
  assign wants_crc_o = running_result_q.wants_crc;

  always_ff @(posedge clk_i) begin
    start_o <= work_valid && !running_q;
    if (param_ready_i) param_valid_o <= 1'b0;
    if (fed_i) feeding_o <= 1'b0;
    if (start_o) {param_valid_o, feeding_o} <= '1;

    if (read_error_i) running_result_q.read_error <= 1'b1;
    if (status_valid_i) begin
      has_status_q <= 1'b1;
      running_result_q.status <= status_i;
    end
    if (handed_i) begin
      handed_q <= 1'b1;
      running_result_q.output_bytes <= output_bytes_i;
      running_result_q.dropped <= dropped_i;
    end
    if (ran) running_q <= 1'b0;

    if (work_valid && !running_q) begin
      running_q <= 1'b1;
      {kernel_o, target_o, capacity_o, params_o} <= {
        work.kernel, work.target, work.capacity, work.params
      };
      running_result_q.tag <= work.tag;
      running_result_q.wants_crc <= AlwaysCrc || (Copies && work.kernel == 8'(KernelCopy));
      {has_status_q, handed_q, running_result_q.read_error} <= '0;
    end

    if (!rst_ni) {running_q, start_o, param_valid_o, feeding_o} <= '0;
  end

  // Reporting.
  logic result_room, result_valid, crc_room, crc_valid;
  logic [31:0] crc, began_q;
  result_t result;

  omni_fifo #(
      .payload_t(result_t),
      .Depth    (LaneJobs)
  ) u_results (
      .clk_i,
      .rst_ni,
      .valid_i(ran),
      .ready_o(result_room),
      .data_i (running_result_q),
      .valid_o(result_valid),
      .ready_i(finishes),
      .data_o (result),
      .count_o()
  );

  omni_fifo #(
      .payload_t(logic [31:0]),
      .Depth    (LaneJobs)
  ) u_crcs (
      .clk_i,
      .rst_ni,
      .valid_i(crc_valid_i),
      .ready_o(crc_room),
      .data_i (crc_i),
      .valid_o(crc_valid),
      .ready_i(finishes && result.wants_crc),
      .data_o (crc),
      .count_o()
  );

  assign written_ready_o = result_valid && (crc_valid || !result.wants_crc) && !done_valid_o;
  assign finishes = written_valid_i && written_ready_o;
  assign busy_o = job_valid_i || open_q != '0 || (done_valid_o && done_ready_i);

  function automatic logic [31:0] first_cause_of_failure();
    if (result.read_error || write_error_i) return 32'(CodeBusError);
    if (empty_span_q[oldest_q]) return 32'(CodeBadParams);
    if (result.dropped && result.status.code == 32'(CodeOk)) return 32'(CodeOutputTooLarge);
    return result.status.code;
  endfunction

  always_ff @(posedge clk_i) begin
    if (done_ready_i) done_valid_o <= 1'b0;
    if (finishes || (opens && open_q == '0)) began_q <= now_i;
    if (finishes) begin
      done_valid_o <= 1'b1;
      done_o.tag <= result.tag;
      done_o.status.code <= first_cause_of_failure();
      done_o.status.value <= result.wants_crc ? crc : result.status.value;
      done_o.output_bytes <= result.output_bytes;
      done_o.execute_ns <= now_i - began_q;
    end
    if (!rst_ni) done_valid_o <= 1'b0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (opens) work_has_room : assert (work_room);
      if (ran) result_has_room : assert (result_room);
      if (crc_valid_i) crc_has_room : assert (crc_room);
      if (status_valid_i || handed_i) outcome_belongs_to_a_job : assert (running_q);
      if (finishes) finishes_an_open_job : assert (open_q[oldest_q]);
    end
  end
`endif

endmodule
