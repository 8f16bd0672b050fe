// Joins one AXI4 port of the design to the card memory of sim/rtl/card_bus.hpp.
module card_port #(
    parameter int Port = 0
) (
    input logic clk_i,
    input logic rst_ni,

    input logic        awvalid_i,
    input logic [63:0] awaddr_i,
    input logic [ 7:0] awlen_i,

    input logic         wvalid_i,
    input logic [511:0] wdata_i,
    input logic [ 63:0] wstrb_i,
    input logic         wlast_i,

    output logic       bvalid_o,
    input  logic       bready_i,
    output logic [1:0] bresp_o,

    input logic        arvalid_i,
    input logic [63:0] araddr_i,
    input logic [ 7:0] arlen_i,

    output logic         rvalid_o,
    input  logic         rready_i,
    output logic [511:0] rdata_o,
    output logic [  1:0] rresp_o,
    output logic         rlast_o
);

  import "DPI-C" function void omniflash_card_ar(int port, longint address, int beats);
  import "DPI-C" function void omniflash_card_aw(int port, longint address, int beats);
  import "DPI-C" function void omniflash_card_w(int port, bit [511:0] data, longint keep, bit last);
  // These two return valid, last and the response, in bits 3, 2 and 1:0.
  import "DPI-C" function byte omniflash_card_r(int port, output bit [511:0] data);
  import "DPI-C" function byte omniflash_card_b(int port);

  int reads_q, writes_q;  // bursts that are not yet answered
  logic wanted, clk, unused_last;

  assign wanted = arvalid_i || awvalid_i || wvalid_i || reads_q != 0 || writes_q != 0;

  unit_clock u_clock (
      .clk_i,
      .rst_ni,
      .wanted_i(wanted),
      .clk_o   (clk)
  );

  // The memory is always ready for an address and for write data.
  always @(posedge clk) begin
    if (!rst_ni) begin
      {reads_q, writes_q, rvalid_o, bvalid_o} <= '0;
    end else begin
      if (arvalid_i) omniflash_card_ar(Port, araddr_i, int'(arlen_i) + 1);
      if (awvalid_i) omniflash_card_aw(Port, awaddr_i, int'(awlen_i) + 1);
      if (wvalid_i) omniflash_card_w(Port, wdata_i, wstrb_i, wlast_i);
      reads_q  <= reads_q + int'(arvalid_i) - int'(rvalid_o && rready_i && rlast_o);
      writes_q <= writes_q + int'(awvalid_i) - int'(bvalid_o && bready_i);

      if (reads_q != 0 && (!rvalid_o || rready_i)) begin
        automatic bit [511:0] data;
        {rvalid_o, rlast_o, rresp_o} <= 4'(omniflash_card_r(Port, data));
        rdata_o <= data;
      end
      if (writes_q != 0 && (!bvalid_o || bready_i)) begin
        {bvalid_o, unused_last, bresp_o} <= 4'(omniflash_card_b(Port));
      end
    end
  end

endmodule
