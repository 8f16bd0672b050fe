// All of a KNN kernel but its arithmetic and its lists: the four streams on one side, and aligned
// pieces out and sorted entries in on the other. The data path between them never stalls.
(* keep_hierarchy *)
module knn_frame
  import knn_pkg::*;
#(
    parameter int ElementBytes = 1,
    parameter bit Replay = 1'b0
) (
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
    output logic [ 63:0] status_tdata_o,

    // See knn_control.
    output metric_e metric_o,
    output logic    signed_o,
    output query_t  last_query_o,
    output place_t  last_place_o,
    output logic    new_scan_o,
    output logic    run_o,
    input  logic    row_scored_i,
    input  logic    row_bad_i,
    output row_t    scored_rows_o,
    input  logic    lists_idle_i,

    // See knn_slicer.
    input  logic         crowded_i,
    output logic [511:0] piece_o,
    output logic         load_o,
    output tag_t         tag_o,
    output logic         bad_header_o,

    // See knn_reply.
    output logic        read_o,
    output query_t      read_query_o,
    output place_t      read_place_o,
    input  logic        was_read_i,
    output query_t      entry_query_o,
    input  logic [63:0] entry_key_i,
    input  row_t        entry_row_i
);

  layout_t layout;
  logic slice, discard, sliced, whole, hold_q, reply_valid, reply_ready, reply_with_lists;
  row_t sliced_rows;
  logic [63:0] reply_status;
  place_t reply_last_place;

  assign last_query_o = layout.last_query;
  always_ff @(posedge clk_i) hold_q <= crowded_i;

  knn_control #(
      .ElementBytes(ElementBytes)
  ) u_control (
      .*,
      .layout_o(layout),
      .slice_o(slice),
      .discard_o(discard),
      .sliced_i(sliced),
      .whole_i(whole),
      .sliced_rows_i(sliced_rows),
      .reply_valid_o(reply_valid),
      .reply_ready_i(reply_ready),
      .reply_status_o(reply_status),
      .reply_with_lists_o(reply_with_lists),
      .reply_last_place_o(reply_last_place)
  );

  knn_slicer #(
      .Replay(Replay)
  ) u_slicer (
      .*,
      .layout_i(layout),
      .new_scan_i(new_scan_o),
      .slice_i(slice),
      .discard_i(discard),
      .hold_i(hold_q),
      .done_o(sliced),
      .whole_o(whole),
      .rows_o(sliced_rows)
  );

  knn_reply u_reply (
      .*,
      .valid_i(reply_valid),
      .ready_o(reply_ready),
      .status_i(reply_status),
      .with_lists_i(reply_with_lists),
      .last_place_i(reply_last_place),
      .last_query_i(layout.last_query)
  );

endmodule
