// The control of a lane: turns a job's descriptors into spans and parameters, waits for its status,
// its CRC and its last write, and reports it with the time that it took.
module job_sequencer
  import abi_pkg::*;
#(
    parameter bit AlwaysCrc = 1'b0  // otherwise only a copy's value is the CRC32C of its output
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

    output logic            start_o,     // for one clock; the next four hold until the job is done
    output logic     [ 7:0] kernel_o,
    output address_t        target_o,
    output logic     [31:0] capacity_o,
    output logic            wants_crc_o,

    output logic            span_valid_o,
    input  logic            span_ready_i,
    output address_t        span_address_o,
    output logic     [31:0] span_bytes_o,
    output logic            span_last_o,

    output logic         param_valid_o,
    input  logic         param_ready_i,
    output logic [127:0] params_o,

    input logic                  status_valid_i,
    input kernel_status_t        status_i,
    input logic                  crc_valid_i,
    input logic           [31:0] crc_i,
    input logic                  written_i,
    input logic           [31:0] output_bytes_i,
    input logic                  dropped_i,
    input logic                  bus_error_i
);

  logic running_q, has_status_q, has_crc_q, written_q, bus_error_q, empty_span_q;
  logic [31:0] began_q;

  assign job_ready_o = !span_valid_o && (!running_q || !span_last_o);
  assign busy_o = running_q ? !done_valid_o || done_ready_i : job_valid_i;

  always_ff @(posedge clk_i) begin
    if (span_ready_i) span_valid_o <= 1'b0;
    if (param_ready_i) param_valid_o <= 1'b0;
    if (start_o) param_valid_o <= 1'b1;
    start_o <= 1'b0;

    if (running_q) begin
      if (status_valid_i) begin
        has_status_q <= 1'b1;
        done_o.status.code <= status_i.code;
        if (!wants_crc_o) done_o.status.value <= status_i.value;
      end
      if (crc_valid_i) begin
        has_crc_q <= 1'b1;
        done_o.status.value <= crc_i;
      end
      if (written_i) written_q <= 1'b1;
      if (bus_error_i) bus_error_q <= 1'b1;

      if (done_valid_o) begin
        running_q <= !done_ready_i;
        done_valid_o <= !done_ready_i;
      end else if (written_q && has_status_q && (has_crc_q || !wants_crc_o)) begin
        done_valid_o <= 1'b1;
        done_o.output_bytes <= output_bytes_i;
        done_o.execute_ns <= now_i - began_q;
        if (bus_error_q) done_o.status.code <= CodeBusError;
        else if (empty_span_q) done_o.status.code <= CodeBadParams;
        else if (dropped_i && done_o.status.code == CodeOk) begin
          done_o.status.code <= CodeOutputTooLarge;
        end
      end
    end

    if (job_valid_i && job_ready_o) begin
      // A source of no bytes is an error. It reads one, so that the message still has an end.
      automatic logic empty_span = job_i.source_bytes == '0;
      span_valid_o <= 1'b1;
      span_address_o <= to_address(job_i.source);
      span_bytes_o <= job_i.source_bytes | 32'(empty_span);
      span_last_o <= !job_i.more;
      empty_span_q <= empty_span || (running_q && empty_span_q);
      if (!running_q) begin
        running_q <= 1'b1;
        start_o <= 1'b1;
        began_q <= now_i;
        kernel_o <= job_i.kernel;
        target_o <= to_address(job_i.target);
        capacity_o <= job_i.target_capacity;
        params_o <= job_i.params;
        wants_crc_o <= AlwaysCrc || job_i.kernel == 8'(KernelCopy);
        done_o.tag <= job_i.tag;
        {has_status_q, has_crc_q, written_q, bus_error_q} <= '0;
      end
    end

    if (!rst_ni) {running_q, start_o, span_valid_o, param_valid_o, done_valid_o} <= '0;
  end

endmodule
