// Drops a candidate that is no better than the worst of its query's full list, in two enabled
// clocks. A bound that is out of date only lets more through, since bounds never loosen in a scan.
module knn_sieve
  import knn_pkg::*;
#(
    parameter int KeyBits = 64
) (
    input logic clk_i,
    input logic rst_ni,
    input logic en_i,

    input logic                      valid_i,
    input logic signed [KeyBits-1:0] key_i,
    input row_t                      row_i,
    input query_t                    query_i,
    input logic                      bounded_i,
    input logic signed [KeyBits-1:0] bound_i,

    output logic                      valid_o,
    output logic signed [KeyBits-1:0] key_o,
    output row_t                      row_o,
    output query_t                    query_o,
    output logic                      busy_o
);

  logic valid_q, valid_qq, bounded_q, bounded_qq, better_q;
  logic signed [KeyBits-1:0] key_q, bound_q;
  row_t row_q;
  query_t query_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) {valid_qq, valid_q} <= '0;
    else if (en_i) {valid_qq, valid_q} <= {valid_q, valid_i};
    if (en_i && valid_q) begin
      key_o <= key_q;
      row_o <= row_q;
      query_o <= query_q;
      bounded_qq <= bounded_q;
      better_q <= key_q < bound_q;
    end
    if (en_i && valid_i) begin
      key_q <= key_i;
      row_q <= row_i;
      query_q <= query_i;
      bounded_q <= bounded_i;
      bound_q <= bound_i;
    end
  end

  assign valid_o = valid_qq && (better_q || !bounded_qq);
  assign busy_o  = valid_q || valid_qq;

endmodule
