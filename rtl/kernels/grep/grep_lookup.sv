// One lane's copy of the table, in LUT RAM. Says at once which cells accept each half of a byte.
(* keep_hierarchy *)
module grep_lookup
  import grep_pkg::*;
(
    input  logic       clk_i,
    input  logic       write_i,
    input  logic [3:0] nibble_i,
    input  row_t       row_i,
    input  logic [7:0] byte_i,
    output row_t       halves_o
);

  logic [$bits(cells_t)-1:0] low_q[16], high_q[16];

  always_ff @(posedge clk_i) begin
    if (write_i) begin
      low_q[nibble_i]  <= row_i.low;
      high_q[nibble_i] <= row_i.high;
    end
  end

  assign halves_o = '{high: high_q[byte_i[7:4]], low: low_q[byte_i[3:0]]};

endmodule
