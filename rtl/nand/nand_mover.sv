// Does the emulated NAND's moves in card memory, in order and back to back: a page and then its
// spare, or zeros over a block's spares. A move's ticket comes out once its bytes are in memory,
// marked if the bus failed or if an unloaded page does not match its spare's CRC.
module nand_mover
  import abi_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic [3:0] block_bits_i,

    input  logic  move_valid_i,
    output logic  move_ready_o,
    input  move_t move_i,

    output logic    ticket_valid_o,
    input  logic    ticket_ready_i,
    output ticket_t ticket_o,

    output logic busy_o,

    axi_if.reader reads,
    axi_if.writer writes
);

  localparam int InFlight = 4;

  // One message to the writer.
  typedef struct packed {
    beat_address_t target;
    logic          zeros;
    logic          is_page;
    logic          checked;
  } leg_t;

  typedef struct packed {
    ticket_t    ticket;
    logic [1:0] legs;
    logic       checked;
  } pending_t;

  // Issuing a move's legs: its page if it has one, and then the rest.
  logic page_issued_q, page_now, checked, can_issue, span_ready, leg_room, pending_room;
  logic [1:0] legs;

  assign page_now = move_i.copies_page && !page_issued_q;
  assign checked = move_i.ticket.label.kind == FlashUnload;
  assign legs = 2'(move_i.copies_page) + 2'(move_i.copies_spare || move_i.clears_spares);
  assign can_issue = move_valid_i && span_ready && leg_room && pending_room;
  assign move_ready_o = can_issue && !page_now;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) page_issued_q <= 1'b0;
    else if (can_issue) page_issued_q <= page_now;
  end

  logic read_valid, read_ready, read_last, read_error;
  beat_t read_data;

  axi_reader u_reader (
      .clk_i,
      .rst_ni,
      .span_valid_i  (can_issue && move_i.copies_spare),
      .span_ready_o  (span_ready),
      .span_address_i({page_now ? move_i.from_page : move_i.from_spare, 6'b0}),
      .span_bytes_i  (page_now ? PageBytes : SpareBeats * 64),
      .span_last_i   (1'b1),
      .out_valid_o   (read_valid),
      .out_ready_i   (read_ready),
      .out_data_o    (read_data),
      .out_first_o   (),
      .out_bytes_o   (),
      .out_last_o    (read_last),
      .out_error_o   (read_error),
      .bus           (reads)
  );

  logic queued_valid, queued_ready, leg_valid, write_valid, write_ready, write_last, wrote;
  leg_t queued, leg;

  omni_fifo #(
      .payload_t(leg_t),
      .Depth    (InFlight)
  ) u_legs (
      .clk_i,
      .rst_ni,
      .valid_i(can_issue && legs != '0),
      .ready_o(leg_room),
      .data_i ({
        page_now ? move_i.to_page : move_i.to_spare, move_i.clears_spares, page_now, checked
      }),
      .valid_o(queued_valid),
      .ready_i(queued_ready),
      .data_o (queued),
      .count_o()
  );

  omni_stage #(
      .payload_t(leg_t)
  ) u_leg (
      .clk_i,
      .rst_ni,
      .valid_i(queued_valid),
      .ready_o(queued_ready),
      .data_i (queued),
      .valid_o(leg_valid),
      .ready_i(wrote && write_last),
      .data_o (leg)
  );

  // Writing the legs. A block has at least one page, so at least three beats of zeros.
  logic [16:0] zeros_left_q;
  logic first_beat_q, last_zero_q, written_valid, written_ready, written_error;

  assign write_valid = leg_valid && (leg.zeros || read_valid);
  assign write_last = leg.zeros ? last_zero_q : read_last;
  assign read_ready = leg_valid && !leg.zeros && write_ready;
  assign wrote = write_valid && write_ready;

  always_ff @(posedge clk_i) begin
    if (wrote) begin
      first_beat_q <= write_last;
      zeros_left_q <= first_beat_q ? 17'(SpareBeats) << block_bits_i : zeros_left_q - 1'b1;
      last_zero_q  <= leg.zeros && !first_beat_q && zeros_left_q == 17'd3;
    end
    if (!rst_ni) {first_beat_q, last_zero_q} <= 2'b10;
  end

  axi_writer u_writer (
      .clk_i,
      .rst_ni,
      .in_valid_i  (write_valid),
      .in_ready_o  (write_ready),
      .in_address_i(leg.target),
      .in_data_i   (leg.zeros ? '0 : read_data),
      .in_keep_i   ('1),
      .in_last_i   (write_last),
      .in_empty_i  (1'b0),
      .in_error_i  (!leg.zeros && read_error),
      .done_valid_o(written_valid),
      .done_ready_i(written_ready),
      .done_error_o(written_error),
      .bus         (writes)
  );

  logic verdict_valid, verdict_ready, intact;

  nand_page_checker #(
      .Verdicts(InFlight)
  ) u_checker (
      .clk_i,
      .rst_ni,
      .page_valid_i (wrote && leg.checked && leg.is_page),
      .spare_valid_i(wrote && leg.checked && !leg.is_page && first_beat_q),
      .data_i       (read_data),
      .last_i       (read_last),
      .valid_o      (verdict_valid),
      .ready_i      (verdict_ready),
      .intact_o     (intact)
  );

  // Retiring the moves.
  logic pending_valid, failed_q, retire;
  logic [1:0] legs_written_q;
  pending_t pending;

  omni_fifo #(
      .payload_t(pending_t),
      .Depth    (InFlight)
  ) u_pending (
      .clk_i,
      .rst_ni,
      .valid_i(move_ready_o),
      .ready_o(pending_room),
      .data_i ({move_i.ticket, legs, checked}),
      .valid_o(pending_valid),
      .ready_i(retire),
      .data_o (pending),
      .count_o()
  );

  assign written_ready = pending_valid && legs_written_q != pending.legs;
  assign retire = pending_valid && legs_written_q == pending.legs && !ticket_valid_o &&
      (!pending.checked || verdict_valid);
  assign verdict_ready = retire && pending.checked;
  assign busy_o = pending_valid || ticket_valid_o;

  always_ff @(posedge clk_i) begin
    if (ticket_ready_i) ticket_valid_o <= 1'b0;
    if (written_valid && written_ready) begin
      legs_written_q <= legs_written_q + 1'b1;
      failed_q <= failed_q || written_error;
    end
    if (retire) begin
      ticket_valid_o <= 1'b1;
      ticket_o <= pending.ticket;
      ticket_o.label.status <= failed_q ? FlashFailed :
          pending.checked && !intact ? FlashBadCrc : FlashOk;
      {legs_written_q, failed_q} <= '0;
    end
    if (!rst_ni) {legs_written_q, failed_q, ticket_valid_o} <= '0;
  end

endmodule
