// The whole part of a square root, RootBits enabled clocks later: a stage for each of its bits.
(* keep_hierarchy *)
module knn_screen_root
  import knn_screen_pkg::*;
(
    input  logic                  clk_i,
    input  logic                  en_i,
    input  logic [2*RootBits-1:0] square_i,
    output logic [  RootBits-1:0] root_o
);

  // After stage i, the root has i + 1 bits and what is left over has i + 2. The next two digits are
  // held inverted, which keeps them out of a slow shift-register LUT.
  for (genvar i = 0; i < RootBits; i++) begin : g_stage
    logic [i:0] root_q;
    /* verilator lint_off UNUSEDSIGNAL */
    logic [i+1:0] rest_q;
    logic [2*RootBits-1:0] digits_q, digits;
    logic [1:0] inverted_q;
    logic [i+3:0] trial;
    logic [i+2:0] rest;
    /* verilator lint_on UNUSEDSIGNAL */
    logic [i:0] root;

    if (i == 0) begin : g_first
      assign digits = square_i;
      assign rest   = {1'b0, digits[2*RootBits-1-:2]};
      assign root   = '0;
    end else begin : g_later
      assign digits = g_stage[i-1].digits_q;
      assign rest   = {g_stage[i-1].rest_q, ~g_stage[i-1].inverted_q};
      assign root   = {1'b0, g_stage[i-1].root_q};
    end
    assign trial = {1'b0, rest} - {1'b0, root, 2'b01};

    always_ff @(posedge clk_i) begin
      if (en_i) begin
        root_q   <= (i + 1)'({root, !trial[i+3]});
        rest_q   <= trial[i+3] ? rest[i+1:0] : trial[i+1:0];
        digits_q <= digits << 2;
        inverted_q <= ~digits[2*RootBits-3-:2];
      end
    end
  end

  assign root_o = g_stage[RootBits-1].root_q;

endmodule
