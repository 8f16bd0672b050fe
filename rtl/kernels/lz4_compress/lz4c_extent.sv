// Finds the run of equal bytes around a candidate's lane, in three steps.
module lz4c_extent
  import lz4c_pkg::*;
(
    input  logic                 clk_i,
    input  logic                 step_i,
    input  candidate_t           candidate_i,
    input  window_index_t        window_i,     // the first of the span
    input  logic [SpanBytes-1:0] same_i,
    input  logic                 may_start_i,  // the end of the message is far enough away
    output match_t               match_o
);

  typedef struct packed {
    logic  whole;
    lane_t bytes;  // unless whole
  } run_t;

  function automatic run_t leading_run(logic [Lanes-1:0] same);
    run_t run = '{whole: &same, bytes: '1};
    for (int i = Lanes - 1; i >= 0; i--) if (!same[i]) run.bytes = lane_t'(i);
    return run;
  endfunction

  // Step 1: the run in each window of the reach, and the bytes that the match cannot go back over.
  run_t [ReachWindows:1] runs_q;
  logic [2*Lanes-2:0] barred_q;
  logic [1:0] allowed_q;
  position_t [1:0] offset_q;
  window_index_t [1:0] window_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      automatic logic [Lanes-1:0] before_lane = ~({Lanes{1'b1}} << candidate_i.lane);
      // A negative source is -15 to -1, and leaves that many bytes with no history to repeat.
      automatic logic [15:0] no_history = 16'hFFFF >> candidate_i.span_source[3:0];
      if (!candidate_i.span_source[16]) no_history = '0;

      runs_q[1] <= leading_run(same_i[Lanes+:Lanes] | before_lane);
      for (int w = 2; w <= ReachWindows; w++) runs_q[w] <= leading_run(same_i[Lanes*w+:Lanes]);
      barred_q <= 15'((~same_i[15:0] | no_history) & {before_lane, {Lanes{1'b1}}});

      allowed_q <= {allowed_q[0], candidate_i.found && may_start_i};
      offset_q <= {offset_q[0], {window_i, 3'd0} - candidate_i.span_source[15:0]};
      window_q <= {window_q[0], window_i};
    end
  end

  // Step 2: its two ends. Step 3: whether LZ4 can use it.
  logic [3:0] start_q;
  span_index_t stop_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      start_q <= '0;
      for (int i = 0; i < $bits(barred_q); i++) if (barred_q[i]) start_q <= 4'(i + 1);
      stop_q <= span_index_t'(SpanBytes);
      for (int w = ReachWindows; w >= 1; w--) begin
        if (!runs_q[w].whole) stop_q <= {3'(w), runs_q[w].bytes};
      end

      match_o <= '{
          usable: allowed_q[1] && stop_q - span_index_t'(MinMatch) >= span_index_t'(start_q),
          start: start_q,
          stop: stop_q,
          offset: offset_q[1],
          window: window_q[1]
      };
    end
  end

endmodule
