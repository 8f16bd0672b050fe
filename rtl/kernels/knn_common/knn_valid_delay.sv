// Delays a valid bit by Depth enabled clocks, at least two. Reset empties it.
module knn_valid_delay #(
    parameter int Depth = 2
) (
    input  logic clk_i,
    input  logic rst_ni,
    input  logic en_i,
    input  logic valid_i,
    output logic valid_o
);

  logic [Depth-1:0] valid_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) valid_q <= '0;
    else if (en_i) valid_q <= {valid_q[Depth-2:0], valid_i};
  end

  assign valid_o = valid_q[Depth-1];

endmodule
