// Turns windows into LZ4 sequences. It takes a window and gives at most one sequence for each step,
// whatever the data, and has no way to stall but to be given no step.
module lz4c_matcher
  import lz4c_pkg::*;
(
    input  logic      clk_i,
    input  logic      rst_ni,
    input  logic      step_i,
    input  logic      live_i,      // the window belongs to a message
    input  window_t   window_i,
    input  count_t    size_i,
    input  logic      too_long_i,
    output logic      valid_o,
    output sequence_t sequence_o
);

  logic [MatchAge:1] live_q;  // by age
  candidate_t candidate;
  match_t match;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) live_q <= '0;
    else if (step_i) live_q <= {live_q[MatchAge-1:1], live_i};
  end

  lz4c_finder u_finder (
      .clk_i,
      .rst_ni,
      .step_i,
      .live_i     (live_q[6:2]),
      .index_i    (window_i.index),
      .bytes_i    (window_i.bytes),
      .candidate_o(candidate)
  );

  lz4c_verifier u_verifier (
      .clk_i,
      .step_i,
      .live_i,
      .window_i,
      .candidate_i(candidate),
      .match_o    (match)
  );

  lz4c_parser u_parser (
      .clk_i,
      .rst_ni,
      .step_i,
      .live_i (live_q[MatchAge]),
      .match_i(match),
      .size_i,
      .too_long_i,
      .valid_o,
      .sequence_o
  );

endmodule
