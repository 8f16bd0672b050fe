// Compares each window's candidate with history over its whole span, and gives the exact match
// around it at age MatchAge.
//
// The way from choosing a candidate to knowing that it held to the end of its span is ReachWindows
// steps long. Such an offset therefore comes round just in time for the window where it left off,
// and takes the place of that window's own candidate: a match of any length costs no stall.
module lz4c_verifier
  import lz4c_pkg::*;
(
    input  logic       clk_i,
    input  logic       step_i,
    input  logic       live_i,
    input  window_t    window_i,
    input  candidate_t candidate_i,
    output match_t     match_o
);

  if (RamLatency + 2 != ReachWindows) begin : gen_bad_loop
    $error("a retry would not meet the window where its match left off");
  end

  // By age.
  window_t windows_q[1:CompareAge+1];
  candidate_t [CompareAge+1:CandidateAge+1] trial_q;
  logic [SpanBytes-1:0][7:0] history;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      windows_q[1] <= window_i;
      for (int age = 2; age <= CompareAge + 1; age++) windows_q[age] <= windows_q[age-1];
    end
  end

  lz4c_byte_ram #(
      .ReadBytes(SpanBytes)
  ) u_history (
      .clk_i,
      .write_i      (step_i && live_i),
      .write_index_i(window_i.index),
      .write_data_i (window_i.bytes),
      .enable_i     (step_i),
      .address_i    (trial_q[CandidateAge+1].span_source[15:0]),
      .data_o       (history)
  );

  // Whether the message goes on to byte i of the span at CompareAge.
  function automatic logic kept(int i);
    return windows_q[CompareAge+1-i/Lanes].kept[i%Lanes];
  endfunction

  // Age CompareAge + 1: which bytes of the span may be part of a match.
  logic [SpanBytes-1:0] same_q;
  logic may_start_q;
  window_index_t span_window_q;
  position_t onward_source_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      for (int i = 0; i < SpanBytes; i++) begin
        same_q[i] <= windows_q[CompareAge+1-i/Lanes].bytes[i%Lanes] == history[i] &&
            kept(i + LastLiterals);
      end
      may_start_q <= kept(2 * Lanes - 1 + LastMatchMargin - 1);
      span_window_q <= windows_q[CompareAge].index - 1'b1;
      onward_source_q <= trial_q[CompareAge].span_source[15:0] + position_t'(ReachWindows * Lanes);

      trial_q[CompareAge+1:CandidateAge+2] <= trial_q[CompareAge:CandidateAge+1];
      if (trial_q[CompareAge+1].found && &same_q[SpanBytes-1:2*Lanes]) begin
        trial_q[CandidateAge+1] <= '{found: 1'b1, lane: '0, span_source: 17'(onward_source_q)};
      end else begin
        trial_q[CandidateAge+1] <= candidate_i;
      end
    end
  end

  lz4c_extent u_extent (
      .clk_i,
      .step_i,
      .candidate_i(trial_q[CompareAge+1]),
      .window_i   (span_window_q),
      .same_i     (same_q),
      .may_start_i(may_start_q),
      .match_o
  );

endmodule
