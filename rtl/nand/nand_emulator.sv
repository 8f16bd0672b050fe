// NAND flash, emulated in card memory with programmable timing. A command's bytes move at once, and
// it ends when its time is up. Page registers are real copies, on chip, so one still holds what was
// sensed after its block is erased.
module nand_emulator
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input instant_t now_i,
    input plane_t   last_plane_i,
    input layout_t  layout_i,
    input timing_t  timing_i,

    input  logic     command_valid_i,
    output logic     command_ready_o,
    input  command_t command_i,

    output logic   ended_valid_o,
    input  logic   ended_ready_i,
    output label_t ended_o,

    output unloaded_t unloaded_o,

    output logic     waking_o,
    output instant_t wake_at_o,
    output logic     busy_o,

    axi_if.reader reads,
    axi_if.writer writes
);

  logic move_valid, move_ready, ticket_valid, ticket_ready, planner_busy, mover_busy, timers_busy;
  move_t move;
  ticket_t ticket;

  logic planner_clk, mover_clk, timers_clk;

  unit_clock u_planner_clock (
      .clk_i,
      .rst_ni,
      .wanted_i(planner_busy || command_valid_i),
      .clk_o   (planner_clk)
  );

  unit_clock u_mover_clock (
      .clk_i,
      .rst_ni,
      .wanted_i(mover_busy || move_valid),
      .clk_o   (mover_clk)
  );

  unit_clock u_timers_clock (
      .clk_i,
      .rst_ni,
      .wanted_i(timers_busy || ticket_valid),
      .clk_o   (timers_clk)
  );

  nand_planner u_planner (
      .clk_i       (planner_clk),
      .rst_ni,
      .layout_i,
      .timing_i,
      .command_valid_i,
      .command_ready_o,
      .command_i,
      .move_valid_o(move_valid),
      .move_ready_i(move_ready),
      .move_o      (move),
      .busy_o      (planner_busy)
  );

  nand_mover u_mover (
      .clk_i(mover_clk),
      .rst_ni,
      .block_bits_i  (layout_i.block_bits),
      .move_valid_i  (move_valid),
      .move_ready_o  (move_ready),
      .move_i        (move),
      .unloaded_o,
      .ticket_valid_o(ticket_valid),
      .ticket_ready_i(ticket_ready),
      .ticket_o      (ticket),
      .busy_o        (mover_busy),
      .reads,
      .writes
  );

  nand_timers u_timers (
      .clk_i(timers_clk),
      .rst_ni,
      .now_i,
      .last_plane_i,
      .ticket_valid_i(ticket_valid),
      .ticket_ready_o(ticket_ready),
      .ticket_i      (ticket),
      .ended_valid_o,
      .ended_ready_i,
      .ended_o,
      .waking_o,
      .wake_at_o,
      .busy_o        (timers_busy)
  );

  assign busy_o = planner_busy || mover_busy || timers_busy;

endmodule
