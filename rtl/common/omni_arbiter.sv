// Merges streams in round-robin order, an item every clock, with no delay. A waiting input is
// served before any other is served twice. An offered item stays offered until it is taken.
module omni_arbiter #(
    parameter type         payload_t = logic [7:0],
    parameter int unsigned Inputs    = 2
) (
    input  logic                          clk_i,
    input  logic                          rst_ni,
    input  logic     [        Inputs-1:0] valid_i,
    output logic     [        Inputs-1:0] ready_o,
    input  payload_t [        Inputs-1:0] data_i,
    output logic                          valid_o,
    input  logic                          ready_i,
    output payload_t                      data_o,
    output logic     [$clog2(Inputs)-1:0] index_o
);

  if (Inputs < 2) begin : gen_bad_inputs
    $error("Inputs must be 2 or more");
  end

  // The inputs whose turn has yet to come in this round.
  logic [Inputs-1:0] due_q, candidates;

  assign candidates = (valid_i & due_q) != '0 ? valid_i & due_q : valid_i;

  always_comb begin
    index_o = '0;
    for (int i = Inputs - 1; i >= 0; i--) begin
      if (candidates[i]) index_o = $bits(index_o)'(i);
    end
  end

  assign valid_o = valid_i != '0;
  assign data_o  = data_i[index_o];
  assign ready_o = Inputs'(valid_o && ready_i) << index_o;

  // A stalled winner stays first in line, so the offer cannot change.
  always_ff @(posedge clk_i) begin
    if (!rst_ni) due_q <= '1;
    else if (valid_o) due_q <= {{(Inputs - 1) {1'b1}}, !ready_i} << index_o;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      winner_has_asked : assert (!valid_o || valid_i[index_o]);
      takes_at_most_one : assert ((ready_o & (ready_o - 1'b1)) == '0);
    end
  end
`endif

endmodule
