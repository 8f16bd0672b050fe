// NAND flash, emulated in card memory with programmable timing. A command's bytes move at once, and
// it ends when its time is up. Commands wait in a queue with the time of their issue, so waiting
// there does not make them end later.
//
// Without dies, page registers are real copies, on chip, so one still holds what was sensed after
// its block is erased. With dies they only stage a transfer.
module nand_emulator
  import abi_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input instant_t    now_i,
    /* verilator lint_off UNUSEDSIGNAL */  // commands come with their channels
    input geometry_t   geometry_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input layout_t     layout_i,
    input timing_t     timing_i,
    input dies_t       dies_i,
    input die_timing_t die_timing_i,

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

  logic waiting, planner_ready, dies_ready, planner_busy, dies_busy, mover_busy, timers_busy;
  logic plane_move_valid, die_move_valid, move_ready;
  logic moved_valid, die_ticket_valid, ticket_ready;
  logic timed_valid, timed_ready, erased_valid;
  command_t next;
  move_t plane_move, die_move;
  ticket_t moved, die_ticket;
  label_t timed, erased;

  // A slice of an erase needs no timer, and the erase itself may have to wait for its slices.
  logic is_slice, awaits_slices, move_valid, ticket_valid, wiped;

  assign is_slice = dies_i.on && moved.label.kind == FlashErase;
  assign awaits_slices = dies_i.on && timed.kind == FlashErase && timed.status == FlashOk;
  assign move_valid = plane_move_valid || die_move_valid;
  assign wiped = moved_valid && is_slice;
  assign ticket_valid = die_ticket_valid || (moved_valid && !is_slice);
  assign ended_valid_o = erased_valid || (timed_valid && !awaits_slices);
  assign ended_o = erased_valid ? erased : timed;

  logic planner_clk, dies_clk, mover_clk, timers_clk;

  unit_clock u_planner_clock (
      .clk_i,
      .rst_ni,
      .wanted_i(planner_busy || waiting || command_valid_i),
      .clk_o   (planner_clk)
  );

  unit_clock u_dies_clock (
      .clk_i,
      .rst_ni,
      .wanted_i(dies_busy || (dies_i.on && (waiting || timed_valid))),
      .clk_o   (dies_clk)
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

  omni_fifo #(
      .payload_t(command_t),
      .Depth    (32)
  ) u_commands (
      .clk_i  (planner_clk),
      .rst_ni,
      .valid_i(command_valid_i),
      .ready_o(command_ready_o),
      .data_i (command_i),
      .valid_o(waiting),
      .ready_i(dies_i.on ? dies_ready : planner_ready),
      .data_o (next),
      .count_o()
  );

  nand_planner u_planner (
      .clk_i          (planner_clk),
      .rst_ni,
      .layout_i,
      .timing_i,
      .command_valid_i(waiting && !dies_i.on),
      .command_ready_o(planner_ready),
      .command_i      (next),
      .move_valid_o   (plane_move_valid),
      .move_ready_i   (move_ready),
      .move_o         (plane_move),
      .busy_o         (planner_busy)
  );

  nand_dies u_dies (
      .clk_i          (dies_clk),
      .rst_ni,
      .on_i           (geometry_i.on && dies_i.on),
      .die_units_i    (geometry_i.plane_pages),
      .layout_i,
      .timing_i,
      .dies_i,
      .die_timing_i,
      .command_valid_i(waiting),
      .command_ready_o(dies_ready),
      .command_i      (next),
      .move_valid_o   (die_move_valid),
      .move_ready_i   (move_ready),
      .move_o         (die_move),
      .wiped_i        (wiped),
      .wipe_failed_i  (moved.label.status != FlashOk),
      .ticket_valid_o (die_ticket_valid),
      .ticket_ready_i (ticket_ready),
      .ticket_o       (die_ticket),
      .timed_valid_i  (timed_valid && awaits_slices),
      .timed_ready_o  (timed_ready),
      .timed_i        (timed),
      .ended_valid_o  (erased_valid),
      .ended_ready_i,
      .ended_o        (erased),
      .busy_o         (dies_busy)
  );

  nand_mover u_mover (
      .clk_i(mover_clk),
      .rst_ni,
      .block_bits_i  (dies_i.on ? 4'(dies_i.sense_bits) : layout_i.block_bits),
      .move_valid_i  (move_valid),
      .move_ready_o  (move_ready),
      .move_i        (dies_i.on ? die_move : plane_move),
      .unloaded_o,
      .ticket_valid_o(moved_valid),
      .ticket_ready_i(is_slice || (ticket_ready && !die_ticket_valid)),
      .ticket_o      (moved),
      .busy_o        (mover_busy),
      .reads,
      .writes
  );

  nand_timers u_timers (
      .clk_i(timers_clk),
      .rst_ni,
      .now_i,
      .last_plane_i  (plane_t'(geometry_i.planes - 1'b1)),
      .ticket_valid_i(ticket_valid),
      .ticket_ready_o(ticket_ready),
      .ticket_i      (die_ticket_valid ? die_ticket : moved),
      .ended_valid_o (timed_valid),
      .ended_ready_i (awaits_slices ? timed_ready : ended_ready_i && !erased_valid),
      .ended_o       (timed),
      .waking_o,
      .wake_at_o,
      .busy_o        (timers_busy)
  );

  assign busy_o = waiting || planner_busy || dies_busy || mover_busy || timers_busy;

endmodule
