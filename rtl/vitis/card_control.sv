// The registers of driver/abi/xclbin.hpp, and the time. It only watches the AXI-Lite bus: the
// register block answers these writes as it does any to an address that it lacks, and takes no
// second address or word before it has one of each.
module card_control #(
    parameter int ClockMhz = 300
) (
    input logic clk_i,
    input logic rst_ni,

    input logic        address_taken_i,
    input logic [12:0] address_i,
    input logic        data_taken_i,
    input logic [31:0] data_i,

    output logic [63:0] card_base_o,
    output logic [63:0] nand_base_o,
    output logic        run_o,
    output logic [63:0] now_o         // nanoseconds since reset
);

  localparam int FirstBase = 'h800;
  localparam int Run = 'h810;

  logic has_address_q, has_data_q, writing;
  logic [12:0] address_q;
  logic [31:0] data_q;
  logic [2*64-1:0] bases_q;

  assign writing = has_address_q && has_data_q;
  assign {nand_base_o, card_base_o} = bases_q;

  always_ff @(posedge clk_i) begin
    if (address_taken_i) address_q <= address_i;
    if (data_taken_i) data_q <= data_i;
    has_address_q <= rst_ni && (address_taken_i || (has_address_q && !writing));
    has_data_q <= rst_ni && (data_taken_i || (has_data_q && !writing));

    for (int word = 0; word < 4; word++) begin
      if (!rst_ni) bases_q[32*word+:32] <= '0;
      else if (writing && address_q == 13'(FirstBase + 4 * word)) bases_q[32*word+:32] <= data_q;
    end
    if (!rst_ni) run_o <= 1'b0;
    else if (writing && address_q == 13'(Run)) run_o <= data_q[0];
  end

  // A clock lasts a whole number of nanoseconds, and a remainder in units of 1/ClockMhz.
  localparam int Whole = 1000 / ClockMhz;
  localparam int Remainder = 1000 % ClockMhz;

  logic [10:0] fraction_q;
  logic carry;
  assign carry = fraction_q >= 11'(ClockMhz - Remainder);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      fraction_q <= '0;
      now_o <= '0;
    end else begin
      fraction_q <= fraction_q + (carry ? 11'(Remainder - ClockMhz) : 11'(Remainder));
      now_o <= now_o + (carry ? 64'(Whole + 1) : 64'(Whole));
    end
  end

endmodule
