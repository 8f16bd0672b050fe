// A queue at the end of stages that cannot stall. Their source starts an item only while room_o is
// high, and at most QueueDepth - QueueRoom items may be on their way, so each finds a place.
module lz4d_queue
  import lz4d_pkg::*;
#(
    parameter type payload_t = logic [7:0]
) (
    input  logic     clk_i,
    input  logic     rst_ni,
    output logic     room_o,
    input  logic     valid_i,
    input  payload_t data_i,
    output logic     valid_o,
    input  logic     ready_i,
    output payload_t data_o
);

  logic has_place;
  logic [$clog2(QueueDepth):0] count;

  omni_fifo #(
      .payload_t(payload_t),
      .Depth    (QueueDepth)
  ) u_fifo (
      .clk_i,
      .rst_ni,
      .valid_i,
      .ready_o(has_place),
      .data_i,
      .valid_o,
      .ready_i,
      .data_o,
      .count_o(count)
  );

  always_ff @(posedge clk_i) room_o <= has_place && int'(count) < QueueRoom;

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      loses_nothing : assert (!valid_i || has_place);
    end
  end
`endif

endmodule
