// Says which slots have all their cells accept the 8 bytes that end in one lane.
(* keep_hierarchy *)
module grep_cells
  import grep_pkg::*;
(
    input  logic   clk_i,
    input  row_t   halves_i,  // each cell's, for the byte that it looks at
    output slots_t hit_o
);

  always_ff @(posedge clk_i) begin
    automatic slots_t hit = '1;
    for (int index = 0; index < SlotCells; index++) hit &= halves_i.low[index] & halves_i.high[index];
    hit_o <= hit;
  end

endmodule
