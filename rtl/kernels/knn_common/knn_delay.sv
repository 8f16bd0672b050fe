// Delays a value by Depth enabled clocks. It has no reset, so it maps to shift-register LUTs.
module knn_delay #(
    parameter int Width = 1,
    parameter int Depth = 1
) (
    input  logic             clk_i,
    input  logic             en_i,
    input  logic [Width-1:0] data_i,
    output logic [Width-1:0] data_o
);

  for (genvar i = 0; i < Depth; i++) begin : g_stage
    logic [Width-1:0] data_q;
    if (i == 0) begin : g_first
      always_ff @(posedge clk_i) if (en_i) data_q <= data_i;
    end else begin : g_later
      always_ff @(posedge clk_i) if (en_i) data_q <= g_stage[i-1].data_q;
    end
  end

  assign data_o = g_stage[Depth-1].data_q;

endmodule
