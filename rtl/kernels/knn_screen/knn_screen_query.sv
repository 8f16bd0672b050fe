// Holds one query in block RAM, and gives the addressed step of it two enabled clocks later.
(* keep_hierarchy *)
module knn_screen_query
  import knn_screen_pkg::*;
(
    input  logic    clk_i,
    input  logic    en_i,
    input  logic    load_i,
    input  step_t   load_step_i,
    input  values_t values_i,
    input  step_t   step_i,
    output values_t values_o
);

  (* ram_style = "block", no_rw_check *) logic [$bits(values_t)-1:0] steps[MaxDimension/Lanes];
  values_t read_q;

  always_ff @(posedge clk_i) begin
    if (en_i) values_o <= read_q;
    if (en_i) read_q <= steps[step_i];
    if (load_i) steps[load_step_i] <= values_i;
  end

endmodule
