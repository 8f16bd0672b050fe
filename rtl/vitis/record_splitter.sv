// Sends a record of 513 to 1,024 bits as two transfers, the low half first.
module record_splitter #(
    parameter int Bits = 640
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic            valid_i,
    output logic            ready_o,
    input  logic [Bits-1:0] data_i,

    output logic         valid_o,
    input  logic         ready_i,
    output logic [511:0] data_o
);

  logic second_q;

  assign valid_o = valid_i;
  assign ready_o = ready_i && second_q;
  assign data_o  = second_q ? 512'(data_i[Bits-1:512]) : data_i[511:0];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) second_q <= 1'b0;
    else if (valid_i && ready_i) second_q <= !second_q;
  end

endmodule
