// What NAND with dies has in the place of nand_planner. It stands on both sides of the mover and of
// the timers: it gives the mover transfers and slices of erases, gives the timers all else, and
// holds back the end of an erase until its slices are done.
module nand_dies
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic        on_i,
    input page_t       die_units_i,
    input layout_t     layout_i,
    input timing_t     timing_i,
    input dies_t       dies_i,
    input die_timing_t die_timing_i,

    input  logic     command_valid_i,
    output logic     command_ready_o,
    input  command_t command_i,

    output logic  move_valid_o,
    input  logic  move_ready_i,
    output move_t move_o,

    input logic wiped_i,
    input logic wipe_failed_i,

    output logic    ticket_valid_o,
    input  logic    ticket_ready_i,
    output ticket_t ticket_o,

    // Erases whose time is up, and those that have ended.
    input  logic   timed_valid_i,
    output logic   timed_ready_o,
    input  label_t timed_i,

    output logic   ended_valid_o,
    input  logic   ended_ready_i,
    output label_t ended_o,

    output logic busy_o
);

  logic work_valid, work_ready, erase_valid, slice_valid, slice_ready;
  logic planner_busy, deadlines_busy, eraser_busy;
  work_t work;
  wipe_t erase, slice;

  nand_die_planner u_planner (
      .clk_i,
      .rst_ni,
      .on_i,
      .die_units_i,
      .layout_i,
      .dies_i,
      .transfer_i   (timing_i.transfer),
      .command_valid_i,
      .command_ready_o,
      .command_i,
      .slice_valid_i(slice_valid),
      .slice_ready_o(slice_ready),
      .slice_i      (slice),
      .move_valid_o,
      .move_ready_i,
      .move_o,
      .work_valid_o (work_valid),
      .work_ready_i (work_ready),
      .work_o       (work),
      .erase_valid_o(erase_valid),
      .erase_o      (erase),
      .busy_o       (planner_busy)
  );

  nand_die_deadlines u_deadlines (
      .clk_i,
      .rst_ni,
      .timing_i,
      .die_timing_i,
      .work_valid_i(work_valid),
      .work_ready_o(work_ready),
      .work_i      (work),
      .ticket_valid_o,
      .ticket_ready_i,
      .ticket_o,
      .busy_o      (deadlines_busy)
  );

  nand_eraser u_eraser (
      .clk_i,
      .rst_ni,
      .on_i,
      .sense_bits_i (dies_i.sense_bits),
      .block_units_i(dies_i.block_units),
      .erase_valid_i(erase_valid),
      .erase_i      (erase),
      .slice_valid_o(slice_valid),
      .slice_ready_i(slice_ready),
      .slice_o      (slice),
      .wiped_i,
      .wipe_failed_i,
      .timed_valid_i,
      .timed_ready_o,
      .timed_i,
      .ended_valid_o,
      .ended_ready_i,
      .ended_o,
      .busy_o       (eraser_busy)
  );

  assign busy_o = planner_busy || deadlines_busy || eraser_busy;

endmodule
