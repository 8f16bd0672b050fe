// The two page registers of every plane, on chip: the pages in UltraRAM and the spares in block
// RAM. Takes a beat every clock, and gives one two enabled clocks after it was asked for.
module nand_registers
  import shell_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,

    input logic  store_i,
    input row_t  store_row_i,
    input beat_t store_data_i,

    input  logic  enable_i,
    input  row_t  load_row_i,
    input  logic  load_zeros_i,  // in place of the row
    output beat_t load_data_o
);

  localparam int Registers = 2 ** $bits(register_t);

  (* ram_style = "ultra" *) beat_t pages_q[Registers*PageBeats];
  (* ram_style = "block" *) beat_t spares_q[Registers*4];
  beat_t page_q, spare_q;
  logic in_spare_q, zeros_q;

  always_ff @(posedge clk_i) begin
    if (store_i && !store_row_i.in_spare) begin
      pages_q[{store_row_i.page_register, store_row_i.beat}] <= store_data_i;
    end
    if (enable_i) page_q <= pages_q[{load_row_i.page_register, load_row_i.beat}];
  end

  always_ff @(posedge clk_i) begin
    if (store_i && store_row_i.in_spare) begin
      spares_q[{store_row_i.page_register, store_row_i.beat[1:0]}] <= store_data_i;
    end
    if (enable_i) spare_q <= spares_q[{load_row_i.page_register, load_row_i.beat[1:0]}];
  end

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      in_spare_q <= load_row_i.in_spare;
      zeros_q <= load_zeros_i;
      load_data_o <= zeros_q ? '0 : in_spare_q ? spare_q : page_q;
    end
  end

endmodule
