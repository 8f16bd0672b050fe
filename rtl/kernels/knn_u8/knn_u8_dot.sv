// The dot product of two vectors that come 64 values a clock. It is complete DotLatency enabled
// clocks after their last piece. add_i and restart_i come DotLatency - 1 clocks after their piece.
(* keep_hierarchy *)
module knn_u8_dot
  import knn_u8_pkg::*;
(
    input  logic    clk_i,
    input  logic    en_i,
    input  values_t a_i,
    input  values_t b_i,
    input  logic    add_i,
    input  logic    restart_i,
    output sum_t    dot_o
);

  for (genvar i = 0; i < 8; i++) begin : g_eighth
    logic signed [19:0] sum;
    knn_u8_dot8 u_dot8 (
        .clk_i,
        .en_i,
        .a_i  (a_i[8*i+:8]),
        .b_i  (b_i[8*i+:8]),
        .sum_o(sum)
    );
  end

  for (genvar i = 0; i < 4; i++) begin : g_quarter
    logic signed [20:0] sum_q;
    always_ff @(posedge clk_i) if (en_i) sum_q <= 21'(g_eighth[2*i].sum) + 21'(g_eighth[2*i+1].sum);
  end

  logic signed [21:0] low_q, high_q;
  logic signed [22:0] sum_q;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      if (add_i) dot_o <= (restart_i ? '0 : dot_o) + SumBits'(sum_q);
      sum_q  <= 23'(low_q) + 23'(high_q);
      low_q  <= 22'(g_quarter[0].sum_q) + 22'(g_quarter[1].sum_q);
      high_q <= 22'(g_quarter[2].sum_q) + 22'(g_quarter[3].sum_q);
    end
  end

endmodule
