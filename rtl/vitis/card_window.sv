// Turns a card address into a bus address. Bases lie on page boundaries, so a burst that keeps
// within a page still does. With HasNand, the 2^40 bytes from kNandWindow on have their own buffer.
module card_window #(
    parameter bit HasNand = 1'b0
) (
    input  logic [63:0] card_base_i,
    input  logic [63:0] nand_base_i,
    input  logic [63:0] address_i,
    output logic [63:0] address_o
);

  localparam int NandWindowBit = 40;

  logic in_nand, unused;
  logic [63:12] base, page;

  assign in_nand = HasNand && address_i[63:NandWindowBit] == 1;
  assign base = in_nand ? nand_base_i[63:12] : card_base_i[63:12];
  assign page = in_nand ? 52'(address_i[NandWindowBit-1:12]) : address_i[63:12];
  assign address_o = {base + page, address_i[11:0]};
  assign unused = ^{card_base_i[11:0], nand_base_i[11:0]};

endmodule
