// Writes a kernel's output to a job's target, and nothing past its capacity.
module target_writer
  import shell_pkg::*;
#(
    parameter bit AnyAlignment = 1'b1  // otherwise a target starts at a beat boundary
) (
    input logic clk_i,
    input logic rst_ni,

    input logic            start_i,
    input address_t        target_i,   // steady from start_i until handed_o
    input logic     [31:0] capacity_i,

    input  logic         in_valid_i,
    output logic         in_ready_o,
    input  beat_t        in_data_i,
    input  logic  [63:0] in_keep_i,
    input  logic         in_last_i,

    output logic        handed_o,   // for one clock, with the two below: the next may start
    output logic [31:0] bytes_o,
    output logic        dropped_o,

    output logic written_valid_o,  // for each output, once it is in memory
    input  logic written_ready_i,
    output logic error_o,

    axi_if.writer bus
);

  logic kept_valid, kept_ready, kept_last;
  logic [6:0] kept_bytes;
  beat_t kept_data;

  output_limiter u_limiter (
      .clk_i,
      .rst_ni,
      .start_i,
      .capacity_i,
      .passed_o   (bytes_o),
      .dropped_o,
      .in_valid_i,
      .in_ready_o,
      .in_data_i,
      .in_keep_i,
      .in_last_i,
      .out_valid_o(kept_valid),
      .out_ready_i(kept_ready),
      .out_data_o (kept_data),
      .out_bytes_o(kept_bytes),
      .out_last_o (kept_last)
  );

  logic placed_valid, placed_ready, placed_last, placed_empty;
  logic [63:0] placed_keep;
  beat_t placed_data;

  if (AnyAlignment) begin : gen_shift
    omni_aligner u_aligner (
        .clk_i,
        .rst_ni,
        .lead_i     (target_i[5:0]),
        .in_valid_i (kept_valid),
        .in_ready_o (kept_ready),
        .in_data_i  (kept_data),
        .in_first_i ('0),
        .in_bytes_i (kept_bytes),
        .in_last_i  (kept_last),
        .out_valid_o(placed_valid),
        .out_ready_i(placed_ready),
        .out_data_o (placed_data),
        .out_keep_o (placed_keep),
        .out_last_o (placed_last),
        .out_empty_o(placed_empty)
    );
  end else begin : gen_in_place
    logic unused_offset;
    assign unused_offset = ^target_i[5:0];
    assign {placed_valid, placed_last, kept_ready} = {kept_valid, kept_last, placed_ready};
    assign placed_data = kept_data;
    assign placed_keep = keep_first(kept_bytes);
    assign placed_empty = kept_bytes == '0;
  end

  assign handed_o = placed_valid && placed_ready && placed_last;

  axi_writer u_writer (
      .clk_i,
      .rst_ni,
      .in_valid_i  (placed_valid),
      .in_ready_o  (placed_ready),
      .in_address_i(target_i[43:6]),
      .in_data_i   (placed_data),
      .in_keep_i   (placed_keep),
      .in_last_i   (placed_last),
      .in_empty_i  (placed_empty),
      .done_valid_o(written_valid_o),
      .done_ready_i(written_ready_i),
      .done_error_o(error_o),
      .bus
  );

endmodule
