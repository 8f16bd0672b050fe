// Exact KNN over uint8 or int8 rows for up to eight queries at once, at 64 bytes a clock under
// every metric. The twin of kernels::KnnInt; driver/abi/knn.hpp has the messages.
module knn_u8_kernel
  import knn_pkg::*;
  import knn_u8_pkg::*;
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
  logic is_signed, new_scan, run, load, bad_header, read, row_scored_q, row_bad_q;
  query_t last_query, read_query, entry_query;
  place_t last_place, read_place;
  row_t row;
  logic [Lanes-1:0][7:0] piece;
  tag_t tag;
  logic [MaxQueries-1:0] crowded, idle, was_read;
  logic [63:0] entry_key[MaxQueries];
  row_t entry_row[MaxQueries];

  knn_frame u_frame (
      .*,
      .metric_o(metric),
      .signed_o(is_signed),
      .last_query_o(last_query),
      .last_place_o(last_place),
      .new_scan_o(new_scan),
      .run_o(run),
      .row_scored_i(row_scored_q),
      .row_bad_i(row_bad_q),
      .scored_rows_o(row),
      .lists_idle_i(&idle),
      .crowded_i(|crowded),
      .piece_o(piece),
      .load_o(load),
      .tag_o(tag),
      .bad_header_o(bad_header),
      .read_o(read),
      .read_query_o(read_query),
      .read_place_o(read_place),
      .was_read_i(|was_read),
      .entry_query_o(entry_query),
      .entry_key_i(entry_key[entry_query]),
      .entry_row_i(entry_row[entry_query])
  );

  // Widen the piece, and hold it a clock more while the queries' beats are read.
  values_t values_q, row_values_q;
  logic [5:0] beat_q;
  logic [MaxQueries-1:0] load_q, used_q;

  always_ff @(posedge clk_i) begin
    load_q <= MaxQueries'(load) << tag.query;
    if (run) row_values_q <= values_q;
    if (load || tag.valid) begin
      beat_q <= tag.beat[5:0];
      for (int i = 0; i < Lanes; i++) values_q[i] <= {is_signed && piece[i][7], piece[i]};
    end
    if (new_scan) used_q <= ~(MaxQueries'('1) << 1 << last_query);
  end

  // The marks that follow a piece through the data path.
  localparam int SumLatency = 2 + DotLatency;
  logic add, restart, cosine;
  logic [1:0] keyed, divided;  // the row is bad; the row is complete

  assign cosine = metric == MetricCosine;

  knn_delay #(
      .Depth(SumLatency - 1)
  ) u_add (
      .clk_i,
      .en_i  (run),
      .data_i(tag.valid),
      .data_o(add)
  );

  // In flip-flops: a shift-register LUT is too slow to feed the accumulators' carry chains.
  knn_valid_delay #(
      .Depth(SumLatency - 1)
  ) u_restart (
      .clk_i,
      .rst_ni,
      .en_i   (run),
      .valid_i(tag.beat == '0),
      .valid_o(restart)
  );

  for (genvar i = 0; i < 2; i++) begin : g_mark
    knn_valid_delay #(
        .Depth(SumLatency + 1)
    ) u_keyed (
        .clk_i,
        .rst_ni,
        .en_i(run),
        .valid_i(tag.last && (i == 0 || bad_header)),
        .valid_o(keyed[i])
    );

    knn_valid_delay #(
        .Depth(RatioLatency)
    ) u_divided (
        .clk_i,
        .rst_ni,
        .en_i(run),
        .valid_i(keyed[i] && cosine),
        .valid_o(divided[i])
    );
  end

  always_ff @(posedge clk_i) {row_bad_q, row_scored_q} <= !rst_ni ? '0 : cosine ? divided : keyed;

  /* verilator lint_off UNUSEDSIGNAL */  // a norm has no use for its sign
  sum_t norm;
  /* verilator lint_on UNUSEDSIGNAL */

  knn_u8_dot u_norm (
      .clk_i,
      .en_i(run),
      .a_i(row_values_q),
      .b_i(row_values_q),
      .add_i(add),
      .restart_i(restart),
      .dot_o(norm)
  );

  for (genvar q = 0; q < MaxQueries; q++) begin : g_query
    values_t query_values;
    sum_t dot;
    logic [63:0] key;
    logic active;

    assign active = run && used_q[q];

    knn_u8_query u_query (
        .clk_i,
        .en_i(active),
        .load_i(load_q[q]),
        .load_beat_i(beat_q),
        .values_i(values_q),
        .beat_i(beat_q),
        .values_o(query_values)
    );

    knn_u8_dot u_dot (
        .clk_i,
        .en_i(active),
        .a_i(row_values_q),
        .b_i(query_values),
        .add_i(add),
        .restart_i(restart),
        .dot_o(dot)
    );

    knn_u8_key u_key (
        .clk_i,
        .rst_ni,
        .en_i(active),
        .metric_i(metric),
        .dot_i(dot),
        .norm_i(norm[SumBits-2:0]),
        .key_o(key)
    );

    knn_topk u_topk (
        .clk_i,
        .rst_ni,
        .clear_i(new_scan),
        .pause_i(out_tvalid_o),
        .last_place_i(last_place),
        .valid_i(row_scored_q && used_q[q]),
        .key_i(key),
        .row_i(row),
        .query_i('0),
        .crowded_o(crowded[q]),
        .idle_o(idle[q]),
        .read_i(read && read_query == q),
        .read_query_i('0),
        .read_place_i(read_place),
        .was_read_o(was_read[q]),
        .key_o(entry_key[q]),
        .row_o(entry_row[q])
    );
  end

endmodule
