// The dot product of two vectors that come eight values a clock. It is complete DotLatency enabled
// clocks after their last step. add_i and restart_i come DotLatency - 1 clocks after their step.
(* keep_hierarchy *)
module knn_screen_dot
  import knn_screen_pkg::*;
(
    input  logic    clk_i,
    input  logic    en_i,
    input  values_t a_i,
    input  values_t b_i,
    input  logic    add_i,
    input  logic    restart_i,
    output sum_t    dot_o
);

  // Two registers after each multiplier, as a DSP has. No value of a row is -32768, so a product
  // needs 31 bits.
  for (genvar i = 0; i < Lanes; i++) begin : g_product
    logic signed [30:0] product_q, product_qq;
    always_ff @(posedge clk_i) begin
      if (en_i) begin
        product_qq <= product_q;
        product_q  <= 31'($signed(a_i[i])) * 31'($signed(b_i[i]));
      end
    end
  end

  for (genvar i = 0; i < Lanes / 2; i++) begin : g_pair
    logic signed [31:0] sum_q;
    always_ff @(posedge clk_i) begin
      if (en_i) sum_q <= 32'(g_product[2*i].product_qq) + 32'(g_product[2*i+1].product_qq);
    end
  end

  logic signed [32:0] low_q, high_q;
  logic signed [33:0] sum_q;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      if (add_i) dot_o <= (restart_i ? '0 : dot_o) + SumBits'(sum_q);
      sum_q  <= 34'(low_q) + 34'(high_q);
      low_q  <= 33'(g_pair[0].sum_q) + 33'(g_pair[1].sum_q);
      high_q <= 33'(g_pair[2].sum_q) + 33'(g_pair[3].sum_q);
    end
  end

endmodule
