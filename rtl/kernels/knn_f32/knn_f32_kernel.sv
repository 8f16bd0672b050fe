// Exact KNN over float32 rows: 64 bytes a clock for one query under every metric. A batch of up to
// eight shares one pass over the input, each beat taking a clock for each query. The twin of
// kernels::KnnFloat, bit for bit; driver/abi/knn.hpp has the messages.
module knn_f32_kernel
  import knn_pkg::*;
  import knn_f32_pkg::*;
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

  metric_e metric;
  logic new_scan, run, load, bad_header, read, was_read, crowded, idle, keyed, bad;
  query_t last_query, read_query, keyed_query;
  place_t last_place, read_place;
  row_t row, entry_row;
  floats_t piece;
  tag_t tag, factor_tag;
  logic signed [KeyBits-1:0] key, entry_key;

  /* verilator lint_off UNUSEDSIGNAL */
  logic unused_signed;
  query_t unused_entry_query;
  tag_t sum_tag, unused_norm_tag;
  float_t sum, norm;
  /* verilator lint_on UNUSEDSIGNAL */

  knn_frame #(
      .ElementBytes(4),
      .Replay(1'b1)
  ) u_frame (
      .*,
      .metric_o(metric),
      .signed_o(unused_signed),
      .last_query_o(last_query),
      .last_place_o(last_place),
      .new_scan_o(new_scan),
      .run_o(run),
      .row_scored_i(keyed && keyed_query == last_query),
      .row_bad_i(bad),
      .scored_rows_o(row),
      .lists_idle_i(idle),
      .crowded_i(crowded),
      .piece_o(piece),
      .load_o(load),
      .tag_o(tag),
      .bad_header_o(bad_header),
      .read_o(read),
      .read_query_o(read_query),
      .read_place_o(read_place),
      .was_read_i(was_read),
      .entry_query_o(unused_entry_query),
      .entry_key_i(64'(entry_key)),
      .entry_row_i(entry_row)
  );

  // The queries, in block RAM. Its output has a register of its own.
  (* ram_style = "block" *) logic [511:0] queries[MaxQueries*MaxDimension/Lanes];
  floats_t query_q, query_qq, row_q, row_qq, a, b;

  always_ff @(posedge clk_i) begin
    if (run) begin
      query_qq <= query_q;
      row_qq <= row_q;
      row_q <= piece;
      // A bad header is reported as if its row held an infinity.
      if (bad_header) row_q[0].exponent <= '1;
    end
    if (load) queries[{tag.query, tag.beat}] <= piece;
    else if (tag.valid) query_q <= queries[{tag.query, tag.beat}];
  end

  for (genvar i = 0; i < Lanes; i++) begin : g_lane
    knn_f32_operands u_operands (
        .clk_i,
        .en_i(run),
        .l2_i(metric == MetricL2),
        .row_i(row_qq[i]),
        .query_i(query_qq[i]),
        .a_o(a[i]),
        .b_o(b[i])
    );
  end

  knn_f32_tag_delay #(
      .Depth(2 + AddLatency + 1)
  ) u_factor_tag (
      .clk_i,
      .rst_ni,
      .en_i (run),
      .tag_i(tag),
      .tag_o(factor_tag)
  );

  knn_f32_dot u_sum (
      .clk_i,
      .rst_ni,
      .en_i (run),
      .tag_i(factor_tag),
      .a_i  (a),
      .b_i  (b),
      .tag_o(sum_tag),
      .dot_o(sum)
  );

  knn_f32_dot u_norm (
      .clk_i,
      .rst_ni,
      .en_i (run && metric == MetricCosine),
      .tag_i(factor_tag),
      .a_i  (a),
      .b_i  (a),
      .tag_o(unused_norm_tag),
      .dot_o(norm)
  );

  knn_f32_key u_key (
      .clk_i,
      .rst_ni,
      .en_i(run),
      .metric_i(metric),
      .valid_i(sum_tag.last),
      .query_i(sum_tag.query),
      .sum_i(sum),
      .norm_i(norm[30:0]),
      .valid_o(keyed),
      .bad_o(bad),
      .query_o(keyed_query),
      .key_o(key)
  );

  knn_topk #(
      .KeyBits(KeyBits),
      .Queries(MaxQueries)
  ) u_topk (
      .clk_i,
      .rst_ni,
      .clear_i(new_scan),
      .pause_i(out_tvalid_o),
      .last_place_i(last_place),
      .valid_i(keyed),
      .key_i(key),
      .row_i(row),
      .query_i(keyed_query),
      .crowded_o(crowded),
      .idle_o(idle),
      .read_i(read),
      .read_query_i(read_query),
      .read_place_i(read_place),
      .was_read_o(was_read),
      .key_o(entry_key),
      .row_o(entry_row)
  );

endmodule
