// Delays a tag by Depth enabled clocks. Only `last` can cause a result, so only it is reset.
module knn_f32_tag_delay
  import knn_pkg::*;
#(
    parameter int Depth = 2
) (
    input  logic clk_i,
    input  logic rst_ni,
    input  logic en_i,
    input  tag_t tag_i,
    output tag_t tag_o
);

  knn_valid_delay #(
      .Depth(Depth)
  ) u_last (
      .*,
      .valid_i(tag_i.last),
      .valid_o(tag_o.last)
  );

  knn_delay #(
      .Width($bits(tag_t) - 1),
      .Depth(Depth)
  ) u_rest (
      .*,
      .data_i({tag_i.valid, tag_i.beat, tag_i.query}),
      .data_o({tag_o.valid, tag_o.beat, tag_o.query})
  );

endmodule
