`include "ports.svh"

// The drive's RTL: everything but dispatch and the FTL, which are HLS blocks at the far end of the
// streams. A stream's tdata is a record of driver/abi. Each unit has its own AXI4 port on card
// memory. With HasFlash clear, which is the SmartSSD's build, the FTL's memory port, its lane and
// the NAND are left out and their pins are tied off.
module omniflash_top
  import abi_pkg::*;
#(
    parameter bit          HasFlash = 1'b1,
    parameter logic [31:0] Kernels  = 32'b11_1111_1110  // a bit for each KernelId
) (
    input logic clk_i,
    input logic rst_ni,

    // The time in nanoseconds. While idle_o, nothing changes until a pin does or, with waking_o,
    // until the time's low bits reach wake_at_o. A simulator may jump straight there.
    input  logic [63:0] now_i,
    output logic        idle_o,
    output logic        waking_o,
    output logic [31:0] wake_at_o,

    `AXI_LITE_PORTS,
    output logic                  interrupt_o,
    output logic [QueuePairs-1:0] pending_o,    // the completion queues that hold entries

    // Dispatch.
    `STREAM_OUT_PORTS(m_axis_fetched, fetched_command_t),
    `STREAM_IN_PORTS(s_axis_finished, finished_command_t),
    `STREAM_IN_PORTS(s_axis_job, job_t),
    `STREAM_OUT_PORTS(m_axis_job_done, job_done_t),
    `STREAM_IN_PORTS(s_axis_dispatch_memory, memory_request_t),
    `STREAM_OUT_PORTS(m_axis_dispatch_memory_done, memory_response_t),

    // The FTL.
    `STREAM_IN_PORTS(s_axis_page_job, job_t),
    `STREAM_OUT_PORTS(m_axis_page_job_done, job_done_t),
    `STREAM_IN_PORTS(s_axis_flash, flash_op_t),
    `STREAM_OUT_PORTS(m_axis_flash_done, flash_done_t),
    `STREAM_IN_PORTS(s_axis_ftl_memory, memory_request_t),
    `STREAM_OUT_PORTS(m_axis_ftl_memory_done, memory_response_t),

    `AXI_PORTS(m_axi_queue),
    `AXI_PORTS(m_axi_data),
    `AXI_PORTS(m_axi_page),
    `AXI_PORTS(m_axi_nand),
    `AXI_PORTS(m_axi_dispatch),
    `AXI_PORTS(m_axi_ftl)
);

  `AXI_BUS(queue_bus, m_axi_queue)
  `AXI_BUS(data_bus, m_axi_data)
  `AXI_BUS(page_bus, m_axi_page)
  `AXI_BUS(nand_bus, m_axi_nand)
  `AXI_BUS(dispatch_bus, m_axi_dispatch)
  `AXI_BUS(ftl_bus, m_axi_ftl)

  logic [63:0] now_q;
  logic [QueuePairs-1:0] pending;
  logic host_clk, data_clk, dispatch_clk;
  logic host_busy, data_busy, dispatch_busy, page_busy, nand_busy, ftl_busy, busy, quiet_q;
  nand_pkg::geometry_t geometry;
  nand_pkg::layout_t layout;
  nand_pkg::timing_t timing;
  nand_pkg::dies_t dies;
  nand_pkg::die_timing_t die_timing;

  assign busy = host_busy || data_busy || dispatch_busy || page_busy || nand_busy || ftl_busy;

  always_ff @(posedge clk_i) begin
    now_q <= now_i;
    pending_o <= pending;
    interrupt_o <= pending != '0;
    quiet_q <= rst_ni && !busy;
    idle_o <= quiet_q && !busy;
  end

  unit_clock u_host_clock (
      .clk_i,
      .rst_ni,
      .wanted_i(host_busy),
      .clk_o   (host_clk)
  );

  host_interface #(
      .HasFlash(HasFlash)
  ) u_host (
      .clk_i           (host_clk),
      .now_i           (now_q),
      .pending_o       (pending),
      .geometry_o      (geometry),
      .layout_o        (layout),
      .timing_o        (timing),
      .dies_o          (dies),
      .die_timing_o    (die_timing),
      .fetched_valid_o (m_axis_fetched_tvalid),
      .fetched_ready_i (m_axis_fetched_tready),
      .fetched_o       (m_axis_fetched_tdata),
      .finished_valid_i(s_axis_finished_tvalid),
      .finished_ready_o(s_axis_finished_tready),
      .finished_i      (s_axis_finished_tdata),
      .busy_o          (host_busy),
      .reads           (queue_bus),
      .writes          (queue_bus),
      .*
  );

  unit_clock u_data_clock (
      .clk_i,
      .rst_ni,
      .wanted_i(data_busy),
      .clk_o   (data_clk)
  );

  compute_lanes #(
      .Kernels(Kernels)
  ) u_compute_lanes (
      .clk_i       (data_clk),
      .rst_ni,
      .now_i       (now_q[31:0]),
      .job_valid_i (s_axis_job_tvalid),
      .job_ready_o (s_axis_job_tready),
      .job_i       (s_axis_job_tdata),
      .done_valid_o(m_axis_job_done_tvalid),
      .done_ready_i(m_axis_job_done_tready),
      .done_o      (m_axis_job_done_tdata),
      .busy_o      (data_busy),
      .reads       (data_bus),
      .writes      (data_bus)
  );

  unit_clock u_dispatch_clock (
      .clk_i,
      .rst_ni,
      .wanted_i(dispatch_busy),
      .clk_o   (dispatch_clk)
  );

  memory_port u_dispatch_memory (
      .clk_i           (dispatch_clk),
      .rst_ni,
      .request_valid_i (s_axis_dispatch_memory_tvalid),
      .request_ready_o (s_axis_dispatch_memory_tready),
      .request_i       (s_axis_dispatch_memory_tdata),
      .response_valid_o(m_axis_dispatch_memory_done_tvalid),
      .response_ready_i(m_axis_dispatch_memory_done_tready),
      .response_o      (m_axis_dispatch_memory_done_tdata),
      .busy_o          (dispatch_busy),
      .reads           (dispatch_bus),
      .writes          (dispatch_bus)
  );

  if (HasFlash) begin : gen_flash
    logic ftl_clk, page_clk;

    unit_clock u_ftl_clock (
        .clk_i,
        .rst_ni,
        .wanted_i(ftl_busy),
        .clk_o   (ftl_clk)
    );

    memory_port u_ftl_memory (
        .clk_i           (ftl_clk),
        .rst_ni,
        .request_valid_i (s_axis_ftl_memory_tvalid),
        .request_ready_o (s_axis_ftl_memory_tready),
        .request_i       (s_axis_ftl_memory_tdata),
        .response_valid_o(m_axis_ftl_memory_done_tvalid),
        .response_ready_i(m_axis_ftl_memory_done_tready),
        .response_o      (m_axis_ftl_memory_done_tdata),
        .busy_o          (ftl_busy),
        .reads           (ftl_bus),
        .writes          (ftl_bus)
    );

    unit_clock u_page_clock (
        .clk_i,
        .rst_ni,
        .wanted_i(page_busy),
        .clk_o   (page_clk)
    );

    data_lane #(
        .Kernels  (1 << KernelRain),
        .PagesOnly(1'b1)
    ) u_page_lane (
        .clk_i       (page_clk),
        .rst_ni,
        .now_i       (now_q[31:0]),
        .job_valid_i (s_axis_page_job_tvalid),
        .job_ready_o (s_axis_page_job_tready),
        .job_i       (s_axis_page_job_tdata),
        .done_valid_o(m_axis_page_job_done_tvalid),
        .done_ready_i(m_axis_page_job_done_tready),
        .done_o      (m_axis_page_job_done_tdata),
        .busy_o      (page_busy),
        .reads       (page_bus),
        .writes      (page_bus)
    );

    nand_subsystem u_nand (
        .clk_i,
        .rst_ni,
        .now_i       (now_q[31:0]),
        .geometry_i  (geometry),
        .layout_i    (layout),
        .timing_i    (timing),
        .dies_i      (dies),
        .die_timing_i(die_timing),
        .op_valid_i  (s_axis_flash_tvalid),
        .op_ready_o  (s_axis_flash_tready),
        .op_i        (s_axis_flash_tdata),
        .done_valid_o(m_axis_flash_done_tvalid),
        .done_ready_i(m_axis_flash_done_tready),
        .done_o      (m_axis_flash_done_tdata),
        .waking_o,
        .wake_at_o,
        .busy_o      (nand_busy),
        .reads       (nand_bus),
        .writes      (nand_bus)
    );
  end else begin : gen_no_flash
    logic unused;
    assign unused = ^{
      s_axis_ftl_memory_tvalid, s_axis_ftl_memory_tdata, m_axis_ftl_memory_done_tready,
      s_axis_page_job_tvalid, s_axis_page_job_tdata, m_axis_page_job_done_tready,
      s_axis_flash_tvalid, s_axis_flash_tdata, m_axis_flash_done_tready, geometry, layout, timing,
      dies, die_timing
    };
    assign {ftl_busy, page_busy, nand_busy, waking_o, wake_at_o} = '0;
    assign {s_axis_ftl_memory_tready, m_axis_ftl_memory_done_tvalid} = '0;
    assign m_axis_ftl_memory_done_tdata = '0;
    assign {s_axis_page_job_tready, m_axis_page_job_done_tvalid, m_axis_page_job_done_tdata} = '0;
    assign {s_axis_flash_tready, m_axis_flash_done_tvalid, m_axis_flash_done_tdata} = '0;

    axi_tie_off u_no_ftl (
        .reads (ftl_bus),
        .writes(ftl_bus)
    );

    axi_tie_off u_no_pages (
        .reads (page_bus),
        .writes(page_bus)
    );

    axi_tie_off u_no_nand (
        .reads (nand_bus),
        .writes(nand_bus)
    );
  end

endmodule
