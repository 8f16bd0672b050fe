// One lane of the data path. Gathers a job's sources from card memory, sends them through its
// kernel at up to a beat every clock, writes the output to the target, and reports when it is
// there. job_sequencer says how jobs overlap.
module data_lane
  import abi_pkg::*;
  import shell_pkg::*;
#(
    parameter logic [31:0] Kernels = 32'b110,
    // The FTL's lane. Its sources and targets are whole beats, so it has no aligners, and the
    // status value of every job is the CRC32C of the output.
    parameter bit PagesOnly = 1'b0,
    // Without this it has no CRC32C of its own, and so refuses copies.
    parameter bit Copies = 1'b1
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

  logic start, wants_crc, span_valid, span_ready, span_last;
  logic [7:0] kernel;
  logic [31:0] capacity, span_bytes, output_bytes, crc;
  address_t span_address, target;
  logic param_valid, param_ready, status_valid, dropped, crc_valid;
  logic feeding, handed, written_valid, written_ready, write_error;
  logic [127:0] params;
  kernel_status_t status;

  logic fetched, read_valid, read_ready, read_last, read_error;
  logic [5:0] read_first;
  logic [6:0] read_bytes;
  beat_t read_data;

  // A job's sources wait in the reader while the job ahead is in the kernel.
  assign read_valid = fetched && feeding;

  job_sequencer #(
      .AlwaysCrc(PagesOnly),
      .Copies   (Copies)
  ) u_sequencer (
      .clk_i,
      .rst_ni,
      .now_i,
      .job_valid_i,
      .job_ready_o,
      .job_i,
      .done_valid_o,
      .done_ready_i,
      .done_o,
      .busy_o,
      .span_valid_o   (span_valid),
      .span_ready_i   (span_ready),
      .span_address_o (span_address),
      .span_bytes_o   (span_bytes),
      .span_last_o    (span_last),
      .start_o        (start),
      .kernel_o       (kernel),
      .target_o       (target),
      .capacity_o     (capacity),
      .wants_crc_o    (wants_crc),
      .param_valid_o  (param_valid),
      .param_ready_i  (param_ready),
      .params_o       (params),
      .feeding_o      (feeding),
      .fed_i          (read_valid && read_ready && read_last),
      .read_error_i   (read_valid && read_error),
      .status_valid_i (status_valid),
      .status_i       (status),
      .handed_i       (handed),
      .output_bytes_i (output_bytes),
      .dropped_i      (dropped),
      .crc_valid_i    (crc_valid),
      .crc_i          (crc),
      .written_valid_i(written_valid),
      .written_ready_o(written_ready),
      .write_error_i  (write_error)
  );

  axi_reader #(
      .Bursts(16)
  ) u_reader (
      .clk_i,
      .rst_ni,
      .span_valid_i  (span_valid),
      .span_ready_o  (span_ready),
      .span_address_i(span_address),
      .span_bytes_i  (span_bytes),
      .span_last_i   (span_last),
      .out_valid_o   (fetched),
      .out_ready_i   (read_ready && feeding),
      .out_data_o    (read_data),
      .out_first_o   (read_first),
      .out_bytes_o   (read_bytes),
      .out_last_o    (read_last),
      .out_error_o   (read_error),
      .bus           (reads)
  );

  logic in_valid, in_ready, in_last;
  logic [63:0] in_keep;
  beat_t in_data;

  if (PagesOnly) begin : gen_whole_sources
    logic unused_place;
    assign unused_place = ^{read_first, read_bytes};
    assign {in_valid, in_last, read_ready} = {read_valid, read_last, in_ready};
    assign in_data = read_data;
    assign in_keep = '1;
  end else begin : gen_gather
    omni_aligner u_aligner (
        .clk_i,
        .rst_ni,
        .lead_i     ('0),
        .in_valid_i (read_valid),
        .in_ready_o (read_ready),
        .in_data_i  (read_data),
        .in_first_i (read_first),
        .in_bytes_i (read_bytes),
        .in_last_i  (read_last),
        .out_valid_o(in_valid),
        .out_ready_i(in_ready),
        .out_data_o (in_data),
        .out_keep_o (in_keep),
        .out_last_o (in_last),
        .out_empty_o()
    );
  end

  logic out_valid, out_ready, out_last;
  logic [63:0] out_keep;
  beat_t out_data;

  kernel_bank #(
      .Kernels(Kernels),
      .Copies (Copies)
  ) u_kernels (
      .clk_i,
      .rst_ni,
      .kernel_i       (kernel),
      .param_tvalid_i (param_valid),
      .param_tready_o (param_ready),
      .param_tdata_i  (params),
      .in_tvalid_i    (in_valid),
      .in_tready_o    (in_ready),
      .in_tdata_i     (in_data),
      .in_tkeep_i     (in_keep),
      .in_tlast_i     (in_last),
      .out_tvalid_o   (out_valid),
      .out_tready_i   (out_ready),
      .out_tdata_o    (out_data),
      .out_tkeep_o    (out_keep),
      .out_tlast_o    (out_last),
      .status_tvalid_o(status_valid),
      .status_tready_i(1'b1),
      .status_tdata_o (status)
  );

  if (Copies) begin : gen_crc
    omni_crc32c u_crc (
        .clk_i,
        .rst_ni,
        .enable_i   (1'b1),
        .valid_i    (wants_crc && out_valid && out_ready),
        .data_i     (out_data),
        .keep_i     (out_keep),
        .last_i     (out_last),
        .previous_i ('0),
        .crc_valid_o(crc_valid),
        .crc_o      (crc)
    );
  end else begin : gen_no_crc
    logic unused_wish;
    assign unused_wish = wants_crc;
    assign {crc_valid, crc} = '0;
  end

  target_writer #(
      .AnyAlignment(!PagesOnly)
  ) u_target (
      .clk_i,
      .rst_ni,
      .start_i        (start),
      .target_i       (target),
      .capacity_i     (capacity),
      .in_valid_i     (out_valid),
      .in_ready_o     (out_ready),
      .in_data_i      (out_data),
      .in_keep_i      (out_keep),
      .in_last_i      (out_last),
      .handed_o       (handed),
      .bytes_o        (output_bytes),
      .dropped_o      (dropped),
      .written_valid_o(written_valid),
      .written_ready_i(written_ready),
      .error_o        (write_error),
      .bus            (writes)
  );

endmodule
