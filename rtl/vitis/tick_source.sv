// Always offers a Tick of driver/abi/xclbin.hpp, and holds it steady until it is taken.
module tick_source (
    input logic clk_i,
    input logic rst_ni,

    input logic [63:0] now_i,
    input logic        run_i,
    input logic        idle_i,
    input logic        waking_i,

    output logic        valid_o,
    input  logic        ready_i,
    output logic [79:0] data_o
);

  always_ff @(posedge clk_i) begin
    valid_o <= rst_ni;
    if (!valid_o || ready_i) data_o <= {8'(idle_i && !waking_i), 8'(run_i), now_i};
  end

endmodule
