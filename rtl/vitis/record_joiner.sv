// Takes a record of 513 to 1,024 bits as two transfers, the low half first.
module record_joiner #(
    parameter int Bits = 704
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic         valid_i,
    output logic         ready_o,
    input  logic [511:0] data_i,

    output logic            valid_o,
    input  logic            ready_i,
    output logic [Bits-1:0] data_o
);

  logic second_q;
  logic [511:0] low_q;

  assign valid_o = valid_i && second_q;
  assign ready_o = ready_i || !second_q;
  assign data_o  = {data_i[Bits-513:0], low_q};

  always_ff @(posedge clk_i) begin
    if (!second_q) low_q <= data_i;
    if (!rst_ni) second_q <= 1'b0;
    else if (valid_i && ready_o) second_q <= !second_q;
  end

endmodule
