// The channel controllers and the NAND that they drive.
module nand_subsystem
  import abi_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input instant_t    now_i,
    input geometry_t   geometry_i,
    input layout_t     layout_i,
    input timing_t     timing_i,
    input dies_t       dies_i,
    input die_timing_t die_timing_i,

    input  logic      op_valid_i,
    output logic      op_ready_o,
    input  flash_op_t op_i,

    output logic        done_valid_o,
    input  logic        done_ready_i,
    output flash_done_t done_o,

    output logic     waking_o,
    output instant_t wake_at_o,
    output logic     busy_o,

    axi_if.reader reads,
    axi_if.writer writes
);

  logic command_valid, command_ready, ended_valid, ended_ready;
  logic controller_clk, controller_busy, controller_wanted, emulator_busy;
  logic report_valid, report_ready;
  command_t command;
  label_t ended;
  report_t report;
  unloaded_t unloaded;

  assign controller_wanted = controller_busy || (op_valid_i && op_ready_o) || ended_valid;
  assign busy_o = controller_wanted || emulator_busy || done_valid_o;

  unit_clock u_controller_clock (
      .clk_i,
      .rst_ni,
      .wanted_i(controller_wanted),
      .clk_o   (controller_clk)
  );

  nand_controller u_controller (
      .clk_i          (controller_clk),
      .rst_ni,
      .now_i,
      .geometry_i,
      .dies_i,
      .op_valid_i,
      .op_ready_o,
      .op_i,
      .report_valid_o (report_valid),
      .report_ready_i (report_ready),
      .report_o       (report),
      .command_valid_o(command_valid),
      .command_ready_i(command_ready),
      .command_o      (command),
      .ended_valid_i  (ended_valid),
      .ended_ready_o  (ended_ready),
      .ended_i        (ended),
      .busy_o         (controller_busy)
  );

  nand_emulator u_emulator (
      .clk_i,
      .rst_ni,
      .now_i,
      .geometry_i,
      .layout_i,
      .timing_i,
      .dies_i,
      .die_timing_i,
      .command_valid_i(command_valid),
      .command_ready_o(command_ready),
      .command_i      (command),
      .ended_valid_o  (ended_valid),
      .ended_ready_i  (ended_ready),
      .ended_o        (ended),
      .unloaded_o     (unloaded),
      .waking_o,
      .wake_at_o,
      .busy_o         (emulator_busy),
      .reads,
      .writes
  );

  nand_reporter u_reporter (
      .clk_i,
      .rst_ni,
      .unloaded_i    (unloaded),
      .report_valid_i(report_valid),
      .report_ready_o(report_ready),
      .report_i      (report),
      .done_valid_o,
      .done_ready_i,
      .done_o
  );

endmodule
