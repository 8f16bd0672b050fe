`include "ports.svh"

`define FROM_HLS(number, name, record_t) \
  logic name``_tvalid, name``_tready; \
  record_t name``_tdata; \
  hls_stream #(number, 1'b1, record_t) u_``name ( \
      .clk_i, .rst_ni, .can_move_i(can_move_i[number]), .valid_i(1'b0), .data_i('0), \
      .valid_o(name``_tvalid), .ready_i(name``_tready), .data_o(name``_tdata));

`define TO_HLS(number, name, record_t) \
  logic name``_tvalid, name``_tready; \
  record_t name``_tdata; \
  assign name``_tready = can_move_i[number]; \
  hls_stream #(number, 1'b0, record_t) u_``name ( \
      .clk_i, .rst_ni, .can_move_i(can_move_i[number]), .valid_o(), .ready_i(1'b0), .data_o(), \
      .valid_i(name``_tvalid), .data_i(name``_tdata));

`define CARD_PORT(number, p) \
  logic p``_awvalid, p``_awid, p``_wvalid, p``_wlast, p``_bvalid, p``_bready; \
  logic p``_arvalid, p``_arid, p``_rvalid, p``_rready, p``_rlast; \
  logic p``_awready, p``_wready, p``_arready, p``_bid, p``_rid; \
  logic [1:0] p``_awburst, p``_arburst, p``_bresp, p``_rresp; \
  logic [2:0] p``_awsize, p``_arsize; \
  logic [7:0] p``_awlen, p``_arlen; \
  logic [63:0] p``_awaddr, p``_araddr, p``_wstrb; \
  logic [511:0] p``_wdata, p``_rdata; \
  assign {p``_awready, p``_wready, p``_arready, p``_bid, p``_rid} = 5'b11100; \
  card_port #(number) u_``p ( \
      .clk_i, .rst_ni, \
      .awvalid_i(p``_awvalid), .awaddr_i(p``_awaddr), .awlen_i(p``_awlen), \
      .wvalid_i(p``_wvalid), .wdata_i(p``_wdata), .wstrb_i(p``_wstrb), .wlast_i(p``_wlast), \
      .bvalid_o(p``_bvalid), .bready_i(p``_bready), .bresp_o(p``_bresp), \
      .arvalid_i(p``_arvalid), .araddr_i(p``_araddr), .arlen_i(p``_arlen), \
      .rvalid_o(p``_rvalid), .rready_i(p``_rready), .rdata_o(p``_rdata), .rresp_o(p``_rresp), \
      .rlast_o(p``_rlast));

// The card that `--backend rtl` simulates: omniflash_top, with the HLS blocks on its streams and
// card memory on its AXI4 ports, both over DPI.
module omniflash_sim
  import abi_pkg::*;
#(
    parameter bit          HasFlash = 1'b1,
    parameter logic [31:0] Kernels  = 32'b11_1111_1110
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic [63:0] now_i,
    output logic        idle_o,
    output logic        waking_o,
    output logic [31:0] wake_at_o,

    `AXI_LITE_PORTS,
    output logic                  interrupt_o,
    output logic [QueuePairs-1:0] pending_o,

    input logic [11:0] can_move_i
);

  `TO_HLS(0, m_axis_fetched, fetched_command_t)
  `FROM_HLS(1, s_axis_finished, finished_command_t)
  `FROM_HLS(2, s_axis_job, job_t)
  `TO_HLS(3, m_axis_job_done, job_done_t)
  `FROM_HLS(4, s_axis_page_job, job_t)
  `TO_HLS(5, m_axis_page_job_done, job_done_t)
  `FROM_HLS(6, s_axis_flash, flash_op_t)
  `TO_HLS(7, m_axis_flash_done, flash_done_t)
  `FROM_HLS(8, s_axis_dispatch_memory, memory_request_t)
  `TO_HLS(9, m_axis_dispatch_memory_done, memory_response_t)
  `FROM_HLS(10, s_axis_ftl_memory, memory_request_t)
  `TO_HLS(11, m_axis_ftl_memory_done, memory_response_t)

  `CARD_PORT(0, m_axi_queue)
  `CARD_PORT(1, m_axi_data)
  `CARD_PORT(2, m_axi_page)
  `CARD_PORT(3, m_axi_nand)
  `CARD_PORT(4, m_axi_dispatch)
  `CARD_PORT(5, m_axi_ftl)

  omniflash_top #(
      .HasFlash(HasFlash),
      .Kernels (Kernels)
  ) u_top (
      .*
  );

endmodule
