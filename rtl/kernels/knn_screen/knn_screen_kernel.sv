// Rules rows out for up to 32 queries at once, eight values of a row every clock: 32 bytes of
// float32, 16 of float16 or bfloat16, or 8 of integers. The twin of kernels::KnnScreen, bit for bit;
// driver/abi/knn_screen.hpp has the messages.
module knn_screen_kernel
  import knn_screen_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         param_tvalid_i,
    output logic         param_tready_o,
    input  logic [127:0] param_tdata_i,
    input  logic         in_tvalid_i,
    output logic         in_tready_o,
    input  logic [511:0] in_tdata_i,
    input  logic [ 63:0] in_tkeep_i,
    input  logic         in_tlast_i,
    output logic         out_tvalid_o,
    input  logic         out_tready_i,
    output logic [511:0] out_tdata_o,
    output logic [ 63:0] out_tkeep_o,
    output logic         out_tlast_o,
    output logic         status_tvalid_o,
    input  logic         status_tready_i,
    output logic [ 63:0] status_tdata_o
);

  /* verilator lint_off UNUSEDSIGNAL */
  params_t params;
  /* verilator lint_on UNUSEDSIGNAL */
  layout_t layout;
  logic starts, run, cut, discard, hold, done, whole, judged, passes;
  logic [31:0] rows;
  logic [255:0] piece;
  tag_t tag;

  knn_screen_control u_control (
      .*,
      .params_o(params),
      .layout_o(layout),
      .begin_o(starts),
      .run_o(run),
      .cut_o(cut),
      .discard_o(discard),
      .hold_o(hold),
      .done_i(done),
      .whole_i(whole),
      .rows_i(rows),
      .judged_i(judged),
      .passes_i(passes)
  );

  knn_screen_cutter u_cutter (
      .*,
      .layout_i(layout),
      .begin_i(starts),
      .cut_i(cut),
      .discard_i(discard),
      .hold_i(hold),
      .done_o(done),
      .whole_o(whole),
      .rows_o(rows),
      .piece_o(piece),
      .tag_o(tag)
  );

  knn_screen_path u_path (
      .clk_i,
      .rst_ni,
      .en_i(run),
      .begin_i(starts),
      .type_i(type_e'(params.element)),
      .scale_i(params.scale[7:0]),
      .dimension_i(params.dimension[12:0]),
      .l2_i(params.l2),
      .check_headers_i(params.row_headers && !params.row_ids),
      .piece_i(piece),
      .tag_i(tag),
      .judged_o(judged),
      .passes_o(passes)
  );

endmodule
