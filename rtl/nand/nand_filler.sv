// The first half of the mover: reads a page and its spare from card memory into a page register, a
// beat every clock and with no gap between pages. Every move passes through, in order, and is
// marked as failed if the bus failed one of its beats.
module nand_filler
  import abi_pkg::*;
  import shell_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic  move_valid_i,
    output logic  move_ready_o,
    input  move_t move_i,

    output logic   filled_valid_o,
    input  logic   filled_ready_i,
    output drain_t filled_o,

    output logic  store_o,
    output row_t  store_row_o,
    output beat_t store_data_o,

    output logic busy_o,

    axi_if.reader bus
);

  typedef struct packed {
    logic   fills;
    drain_t drain;
  } asked_t;

  // Asking for the page, and then the spare.
  logic page_asked_q, page_now, can_ask, span_ready, room;

  assign page_now = move_i.fills && !page_asked_q;
  assign can_ask = move_valid_i && span_ready && room;
  assign move_ready_o = can_ask && !page_now;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) page_asked_q <= 1'b0;
    else if (can_ask) page_asked_q <= page_now;
  end

  logic read_valid, read_ready, read_last, read_error;

  axi_reader #(
      .Bursts(2 * MovesInFlight)
  ) u_reader (
      .clk_i,
      .rst_ni,
      .span_valid_i  (can_ask && move_i.fills),
      .span_ready_o  (span_ready),
      .span_address_i({page_now ? move_i.from_page : move_i.from_spare, 6'b0}),
      .span_bytes_i  (page_now ? PageBytes : SpareBeats * 64),
      .span_last_i   (!page_now),
      .out_valid_o   (read_valid),
      .out_ready_i   (read_ready),
      .out_data_o    (store_data_o),
      .out_first_o   (),
      .out_bytes_o   (),
      .out_last_o    (read_last),
      .out_error_o   (read_error),
      .bus
  );

  // Storing what comes.
  logic asked_valid, failed_q;
  logic [6:0] beat_q;  // the spare's follow the page's
  asked_t asked;

  omni_fifo #(
      .payload_t(asked_t),
      .Depth    (MovesInFlight)
  ) u_asked (
      .clk_i,
      .rst_ni,
      .valid_i(move_ready_o),
      .ready_o(room),
      .data_i ({move_i.fills, move_i.drain}),
      .valid_o(asked_valid),
      .ready_i(filled_valid_o && filled_ready_i),
      .data_o (asked),
      .count_o()
  );

  assign read_ready = asked_valid && asked.fills && filled_ready_i;
  assign store_o = read_valid && read_ready;
  assign store_row_o = {register_of(asked.drain.ticket.label), beat_q};
  assign filled_valid_o = asked_valid && (!asked.fills || (read_valid && read_last));
  assign busy_o = asked_valid;

  always_comb begin
    filled_o = asked.drain;
    if (asked.fills && (failed_q || read_error)) filled_o.ticket.label.status = FlashFailed;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || (store_o && read_last)) begin
      {beat_q, failed_q} <= '0;
    end else if (store_o) begin
      beat_q   <= beat_q + 1'b1;
      failed_q <= failed_q || read_error;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && store_o) begin
      ends_with_the_spare : assert (read_last == (beat_q == 7'(PageBeats + SpareBeats - 1)));
    end
  end
`endif

endmodule
