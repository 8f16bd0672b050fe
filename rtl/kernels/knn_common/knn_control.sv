// Steps through each message: checks its parameters, lets the slicer run, and orders the reply.
// A message that suspends its scan is answered at once, so the data path never drains in a scan.
module knn_control
  import knn_pkg::*;
#(
    parameter int ElementBytes = 1
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic    param_tvalid_i,
    output logic    param_tready_o,
    input  params_t param_tdata_i,

    // Steady from new_scan_o until the scan has drained.
    output layout_t layout_o,
    output metric_e metric_o,
    output logic    signed_o,
    output place_t  last_place_o,
    output logic    new_scan_o,
    output logic    run_o,  // high whenever the data path holds a whole row

    output logic slice_o,
    output logic discard_o,
    input  logic sliced_i,
    input  logic whole_i,
    input  row_t sliced_rows_i,

    input  logic row_scored_i,  // row scored_rows_o has all its keys
    input  logic row_bad_i,
    output row_t scored_rows_o,
    input  logic lists_idle_i,

    output logic        reply_valid_o,
    input  logic        reply_ready_i,
    output logic [63:0] reply_status_o,
    output logic        reply_with_lists_o,
    output place_t      reply_last_place_o
);

  localparam logic [31:0] CodeOk = 0, CodeBadParams = 1, CodeCorruptInput = 2;

  typedef enum logic [2:0] {
    Idle,
    Check,
    Settle,   // until the scan before this one has left the data path and the lists
    Begin,
    Slice,
    Discard,
    Drain,
    Reply
  } state_e;

  function automatic logic in_range(logic [31:0] value, int limit);
    return value != '0 && (value >> $clog2(limit) == '0 || value == limit);
  endfunction

  state_e state_q;
  params_t params_q;
  logic can_start_q, suspended_q, failed_q, drained_q, has_bad_row_q, has_rows_q, corrupt;
  row_t bad_row_q;
  logic [13:0] last_byte_q;

  assign param_tready_o = state_q == Idle;
  assign new_scan_o = state_q == Begin;
  assign reply_valid_o = state_q == Reply;

  // The slicer's two commands are registers of their own, since much hangs on them.
  always_ff @(posedge clk_i) begin
    unique case (state_q)
      Idle:
      if (param_tvalid_i) begin
        params_q <= param_tdata_i;
        state_q <= !param_tdata_i.resume ? Check : suspended_q ? Slice : Discard;
        slice_o <= param_tdata_i.resume && suspended_q;
        discard_o <= param_tdata_i.resume && !suspended_q;
      end
      Check: state_q <= Settle;
      Settle:
      if (drained_q && reply_ready_i) begin
        state_q   <= can_start_q ? Begin : Discard;
        discard_o <= !can_start_q;
      end
      Begin: begin
        state_q <= Slice;
        slice_o <= 1'b1;
      end
      Slice, Discard:
      if (sliced_i) begin
        {slice_o, discard_o} <= '0;
        failed_q <= discard_o || !whole_i;
        suspended_q <= slice_o && whole_i && params_q.suspend;
        state_q <= params_q.suspend ? Reply : Drain;
      end
      Drain: if (drained_q) state_q <= Reply;
      Reply: if (reply_ready_i) state_q <= Idle;
    endcase
    if (!rst_ni) begin
      state_q <= Idle;
      {slice_o, discard_o, suspended_q} <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (state_q == Check) begin
      can_start_q <= in_range(params_q.dimension, MaxDimension) && in_range(params_q.k, MaxK) &&
                     in_range(params_q.queries, MaxQueries) && params_q.unknown_flags == '0 &&
                     params_q.metric != MetricReserved && !params_q.resume;
      last_byte_q <= 14'(params_q.dimension * ElementBytes - 1);
    end
    if (state_q == Settle && drained_q && reply_ready_i) begin
      layout_o <= '{
          dimension: params_q.dimension[12:0],
          row_headers: params_q.row_headers,
          last_beat: last_byte_q[13:6],
          last_beat_bytes: 7'(last_byte_q[5:0]) + 1'b1,
          last_query: query_t'(params_q.queries - 1)
      };
      metric_o <= params_q.metric;
      signed_o <= params_q.is_signed;
      last_place_o <= place_t'(params_q.k - 1);
    end
  end

  always_ff @(posedge clk_i) begin
    drained_q <= scored_rows_o == sliced_rows_i && lists_idle_i;
    run_o <= state_q != Idle || !drained_q;
    if (!rst_ni || new_scan_o) begin
      {scored_rows_o, has_bad_row_q, has_rows_q} <= '0;
    end else begin
      if (row_scored_i) begin
        scored_rows_o <= scored_rows_o + 1'b1;
        has_rows_q <= 1'b1;
        if (!has_rows_q) reply_last_place_o <= '0;
        else if (reply_last_place_o != last_place_o)
          reply_last_place_o <= reply_last_place_o + 1'b1;
      end
      if (row_bad_i && !has_bad_row_q) begin
        has_bad_row_q <= 1'b1;
        bad_row_q <= scored_rows_o;
      end
    end
  end

  assign corrupt = has_bad_row_q && !suspended_q;
  assign reply_with_lists_o = !failed_q && !suspended_q && !has_bad_row_q && has_rows_q;
  assign reply_status_o = failed_q ? {32'b0, CodeBadParams} :
                          corrupt  ? {bad_row_q, CodeCorruptInput} : {sliced_rows_i, CodeOk};

endmodule
