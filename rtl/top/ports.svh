// The top's pins, under the names from which Vitis and cocotbext-axi infer a bus.

`define AXI_LITE_PORTS \
    input  logic        s_axil_awvalid, \
    output logic        s_axil_awready, \
    input  logic [12:0] s_axil_awaddr, \
    input  logic [ 2:0] s_axil_awprot, \
    input  logic        s_axil_wvalid, \
    output logic        s_axil_wready, \
    input  logic [31:0] s_axil_wdata, \
    input  logic [ 3:0] s_axil_wstrb, \
    output logic        s_axil_bvalid, \
    input  logic        s_axil_bready, \
    output logic [ 1:0] s_axil_bresp, \
    input  logic        s_axil_arvalid, \
    output logic        s_axil_arready, \
    input  logic [12:0] s_axil_araddr, \
    input  logic [ 2:0] s_axil_arprot, \
    output logic        s_axil_rvalid, \
    input  logic        s_axil_rready, \
    output logic [31:0] s_axil_rdata, \
    output logic [ 1:0] s_axil_rresp

`define STREAM_IN_PORTS(name, payload_t) \
    input  logic     name``_tvalid, \
    output logic     name``_tready, \
    input  payload_t name``_tdata

`define STREAM_OUT_PORTS(name, payload_t) \
    output logic     name``_tvalid, \
    input  logic     name``_tready, \
    output payload_t name``_tdata

`define AXI_PORTS(name) \
    output logic         name``_awvalid, \
    input  logic         name``_awready, \
    output logic         name``_awid, \
    output logic [ 63:0] name``_awaddr, \
    output logic [  7:0] name``_awlen, \
    output logic [  2:0] name``_awsize, \
    output logic [  1:0] name``_awburst, \
    output logic         name``_wvalid, \
    input  logic         name``_wready, \
    output logic [511:0] name``_wdata, \
    output logic [ 63:0] name``_wstrb, \
    output logic         name``_wlast, \
    input  logic         name``_bvalid, \
    output logic         name``_bready, \
    input  logic         name``_bid, \
    input  logic [  1:0] name``_bresp, \
    output logic         name``_arvalid, \
    input  logic         name``_arready, \
    output logic         name``_arid, \
    output logic [ 63:0] name``_araddr, \
    output logic [  7:0] name``_arlen, \
    output logic [  2:0] name``_arsize, \
    output logic [  1:0] name``_arburst, \
    input  logic         name``_rvalid, \
    output logic         name``_rready, \
    input  logic         name``_rid, \
    input  logic [511:0] name``_rdata, \
    input  logic [  1:0] name``_rresp, \
    input  logic         name``_rlast

// Declares the axi_if `bus` and joins it to the pins of AXI_PORTS(name).
`define AXI_BUS(bus, name) \
  axi_if bus (); \
  assign {bus.bid, bus.rid} = {name``_bid, name``_rid}; \
  assign {name``_awid, name``_awsize, name``_awburst} = {bus.awid, bus.awsize, bus.awburst}; \
  assign {name``_arid, name``_arsize, name``_arburst} = {bus.arid, bus.arsize, bus.arburst}; \
  assign name``_awvalid = bus.awvalid; \
  assign bus.awready = name``_awready; \
  assign name``_awaddr = 64'(bus.awaddr); \
  assign name``_awlen = bus.awlen; \
  assign name``_wvalid = bus.wvalid; \
  assign bus.wready = name``_wready; \
  assign name``_wdata = bus.wdata; \
  assign name``_wstrb = bus.wstrb; \
  assign name``_wlast = bus.wlast; \
  assign bus.bvalid = name``_bvalid; \
  assign name``_bready = bus.bready; \
  assign bus.bresp = name``_bresp; \
  assign name``_arvalid = bus.arvalid; \
  assign bus.arready = name``_arready; \
  assign name``_araddr = 64'(bus.araddr); \
  assign name``_arlen = bus.arlen; \
  assign bus.rvalid = name``_rvalid; \
  assign name``_rready = bus.rready; \
  assign bus.rdata = name``_rdata; \
  assign bus.rresp = name``_rresp; \
  assign bus.rlast = name``_rlast;
