// One AXI4 port on card memory: 64-byte beats, incrementing bursts and a single ID.
interface axi_if;
  logic awvalid, awready;
  shell_pkg::address_t awaddr;
  logic [7:0] awlen;

  logic wvalid, wready, wlast;
  shell_pkg::beat_t wdata;
  logic [63:0] wstrb;

  logic bvalid, bready;
  logic [1:0] bresp;

  logic arvalid, arready;
  shell_pkg::address_t araddr;
  logic [7:0] arlen;

  logic rvalid, rready, rlast;
  shell_pkg::beat_t rdata;
  logic [1:0] rresp;

  logic awid, arid;
  logic [2:0] awsize, arsize;
  logic [1:0] awburst, arburst;
  assign {awid, awsize, awburst} = {1'b0, 3'd6, 2'b01};
  assign {arid, arsize, arburst} = {1'b0, 3'd6, 2'b01};
  /* verilator lint_off UNUSEDSIGNAL */  // with one ID, answers come in order
  logic bid, rid;
  /* verilator lint_on UNUSEDSIGNAL */

  modport reader(output arvalid, araddr, arlen, rready, input arready, rvalid, rdata, rresp, rlast);
  modport writer(
      output awvalid, awaddr, awlen, wvalid, wdata, wstrb, wlast, bready,
      input awready, wready, bvalid, bresp
  );
endinterface
