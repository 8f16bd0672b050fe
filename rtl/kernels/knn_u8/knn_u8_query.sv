// Holds one query, and gives the addressed beat of it a clock later.
(* keep_hierarchy *)
module knn_u8_query
  import knn_u8_pkg::*;
(
    input  logic          clk_i,
    input  logic          en_i,
    input  logic          load_i,
    input  logic    [5:0] load_beat_i,
    input  values_t       values_i,
    input  logic    [5:0] beat_i,
    output values_t       values_o
);

  (* ram_style = "distributed" *) logic [$bits(values_t)-1:0] beats[64];

  always_ff @(posedge clk_i) begin
    if (en_i) values_o <= beats[beat_i];
    if (load_i) beats[load_beat_i] <= values_i;
  end

endmodule
