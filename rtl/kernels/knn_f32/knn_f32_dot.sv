// The dot product of two vectors that come 16 values a clock, with several queries interleaved, in
// the order of knn_beat_sum and KnnPairwiseSum (driver/abi/knn_key.hpp). No sum is fed back, so it
// takes a piece every enabled clock at any length. tag_o.last marks a result.
(* keep_hierarchy *)
module knn_f32_dot
  import knn_pkg::*;
  import knn_f32_pkg::*;
(
    input  logic    clk_i,
    input  logic    rst_ni,
    input  logic    en_i,
    input  tag_t    tag_i,
    input  floats_t a_i,
    input  floats_t b_i,
    output tag_t    tag_o,
    output float_t  dot_o
);

  localparam int Levels = $clog2(MaxDimension / Lanes);

  // Nodes Lanes and up are the products. Each level below adds the two halves of the one above.
  for (genvar n = 1; n < 2 * Lanes; n++) begin : g_node
    localparam int Width = 2 ** ($clog2(n + 1) - 1);
    float_t value;
    if (n >= Lanes) begin : g_product
      knn_f32_multiply u_multiply (
          .*,
          .a_i(a_i[n-Lanes]),
          .b_i(b_i[n-Lanes]),
          .product_o(value)
      );
    end else begin : g_sum
      knn_f32_add u_add (
          .*,
          .a_i  (g_node[n+Width].value),
          .b_i  (g_node[n+2*Width].value),
          .sum_o(value)
      );
    end
  end

  for (genvar level = 0; level <= Levels; level++) begin : g_level
    tag_t   tag;
    float_t sum;
    if (level == 0) begin : g_beat
      assign sum = g_node[1].value;
      knn_f32_tag_delay #(
          .Depth(MultiplyLatency + $clog2(Lanes) * AddLatency)
      ) u_tag (
          .*,
          .tag_o(tag)
      );
    end else begin : g_pair
      knn_f32_pair u_pair (
          .*,
          .tag_i  (g_level[level-1].tag),
          .value_i(g_level[level-1].sum),
          .tag_o  (tag),
          .sum_o  (sum)
      );
    end
  end

  assign tag_o = g_level[Levels].tag;
  assign dot_o = g_level[Levels].sum;

endmodule
