// The sum of eight products, five enabled clocks after their operands.
(* keep_hierarchy *)
module knn_u8_dot8
  import knn_u8_pkg::*;
(
    input  logic                               clk_i,
    input  logic                               en_i,
    input  logic        [ 7:0][ValueBits-1:0] a_i,
    input  logic        [ 7:0][ValueBits-1:0] b_i,
    output logic signed [19:0]                 sum_o
);

  // Two registers after each multiplier, as a DSP has. No product of two bytes needs an 18th bit.
  for (genvar i = 0; i < 8; i++) begin : g_product
    logic signed [16:0] product_q, product_qq;
    always_ff @(posedge clk_i) begin
      if (en_i) begin
        product_qq <= product_q;
        product_q  <= 17'($signed(a_i[i])) * 17'($signed(b_i[i]));
      end
    end
  end

  for (genvar i = 0; i < 4; i++) begin : g_pair
    logic signed [17:0] sum_q;
    always_ff @(posedge clk_i) begin
      if (en_i) sum_q <= 18'(g_product[2*i].product_qq) + 18'(g_product[2*i+1].product_qq);
    end
  end

  logic signed [18:0] low_q, high_q;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      sum_o  <= 20'(low_q) + 20'(high_q);
      low_q  <= 19'(g_pair[0].sum_q) + 19'(g_pair[1].sum_q);
      high_q <= 19'(g_pair[2].sum_q) + 19'(g_pair[3].sum_q);
    end
  end

endmodule
