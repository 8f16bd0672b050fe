// Moves the emulated NAND's bytes between card memory and the page registers, which are on chip, so
// a page crosses the bus once on its way into the NAND's register and once on its way out. A sense
// or a load fills a register; an unload or a program drains one; a copyback does both, as does
// each transfer of a die. One move fills while an earlier one drains, and tickets come out in the
// order of the moves.
module nand_mover
  import shell_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic [3:0] block_bits_i,

    input  logic  move_valid_i,
    output logic  move_ready_o,
    input  move_t move_i,

    output unloaded_t unloaded_o,

    output logic    ticket_valid_o,
    input  logic    ticket_ready_i,
    output ticket_t ticket_o,

    output logic busy_o,

    axi_if.reader reads,
    axi_if.writer writes
);

  logic filled_valid, filled_ready, drain_valid, drain_ready, filler_busy, drainer_busy;
  logic store, enable, load_zeros;
  drain_t filled, drain;
  row_t store_row, load_row;
  beat_t store_data, load_data;

  nand_filler u_filler (
      .clk_i,
      .rst_ni,
      .move_valid_i,
      .move_ready_o,
      .move_i,
      .filled_valid_o(filled_valid),
      .filled_ready_i(filled_ready),
      .filled_o      (filled),
      .store_o       (store),
      .store_row_o   (store_row),
      .store_data_o  (store_data),
      .busy_o        (filler_busy),
      .bus           (reads)
  );

  omni_fifo #(
      .payload_t(drain_t),
      .Depth    (MovesInFlight)
  ) u_filled (
      .clk_i,
      .rst_ni,
      .valid_i(filled_valid),
      .ready_o(filled_ready),
      .data_i (filled),
      .valid_o(drain_valid),
      .ready_i(drain_ready),
      .data_o (drain),
      .count_o()
  );

  nand_registers u_registers (
      .clk_i,
      .store_i     (store),
      .store_row_i (store_row),
      .store_data_i(store_data),
      .enable_i    (enable),
      .load_row_i  (load_row),
      .load_zeros_i(load_zeros),
      .load_data_o (load_data)
  );

  nand_drainer u_drainer (
      .clk_i,
      .rst_ni,
      .block_bits_i,
      .drain_valid_i(drain_valid),
      .drain_ready_o(drain_ready),
      .drain_i      (drain),
      .enable_o     (enable),
      .load_row_o   (load_row),
      .load_zeros_o (load_zeros),
      .load_data_i  (load_data),
      .unloaded_o,
      .ticket_valid_o,
      .ticket_ready_i,
      .ticket_o,
      .busy_o       (drainer_busy),
      .bus          (writes)
  );

  assign busy_o = filler_busy || drain_valid || drainer_busy;

endmodule
