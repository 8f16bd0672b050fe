// The second half of the mover: writes a page register to card memory, or zeros over a block's
// spares, a beat every clock. Every move passes through, in order. Its ticket comes out once its
// bytes are in memory, marked if the bus failed or an unloaded page does not match its spare's CRC.
module nand_drainer
  import abi_pkg::*;
  import shell_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic [3:0] block_bits_i,

    input  logic   drain_valid_i,
    output logic   drain_ready_o,
    input  drain_t drain_i,

    output logic  enable_o,
    output row_t  load_row_o,
    output logic  load_zeros_o,
    input  beat_t load_data_i,

    output unloaded_t unloaded_o,

    output logic    ticket_valid_o,
    input  logic    ticket_ready_i,
    output ticket_t ticket_o,

    output logic busy_o,

    axi_if.writer bus
);

  // What goes beside a beat on its way out of the registers. A leg is one message to the writer.
  typedef struct packed {
    logic          valid;
    beat_address_t target;
    logic          ends_leg;
    logic          is_checked_page;
    logic          is_header;
    logic          is_checked_header;
    channel_t      channel;
  } escort_t;

  typedef struct packed {
    ticket_t    ticket;
    logic [1:0] legs;
  } pending_t;

  // Walking a move's legs: its page if it has one, and then the rest.
  logic active_q, takes, pending_room, ends_leg;
  logic [16:0] beats_left_q;
  logic [1:0] legs;
  beat_address_t target_q, to_spare_q;
  flash_op_kind_e kind_q;
  channel_t channel_q;
  escort_t asked_q, loaded_q;

  assign drain_ready_o = !active_q && pending_room;
  assign takes = drain_valid_i && drain_ready_o;
  assign legs = 2'(drain_i.writes_page) + 2'(drain_i.writes_spare);
  assign ends_leg = beats_left_q == 17'd1;
  assign load_zeros_o = kind_q == FlashErase;

  always_ff @(posedge clk_i) begin
    if (enable_o) begin
      automatic logic at_header = load_row_o.in_spare && load_row_o.beat == '0;
      asked_q <= '{
          valid: active_q,
          target: target_q,
          ends_leg: ends_leg,
          is_checked_page: kind_q == FlashUnload && !load_row_o.in_spare,
          is_header: is_unload(kind_q) && at_header,
          is_checked_header: kind_q == FlashUnload && at_header,
          channel: channel_q
      };
      loaded_q <= asked_q;
    end

    if (!active_q) begin
      active_q <= takes && drain_i.writes_spare;
      kind_q <= drain_i.ticket.label.kind;
      channel_q <= drain_i.ticket.label.channel;
      load_row_o <= {register_of(drain_i.ticket.label), !drain_i.writes_page, 6'b0};
      target_q <= drain_i.writes_page ? drain_i.to_page : drain_i.to_spare;
      to_spare_q <= drain_i.to_spare;
      if (drain_i.ticket.label.kind == FlashErase) beats_left_q <= 17'(SpareBeats) << block_bits_i;
      else beats_left_q <= drain_i.writes_page ? 17'(PageBeats) : 17'(SpareBeats);
    end else if (enable_o) begin
      load_row_o.beat <= load_row_o.beat + 1'b1;
      beats_left_q <= beats_left_q - 1'b1;
      if (ends_leg) begin
        active_q <= !load_row_o.in_spare;
        load_row_o.in_spare <= 1'b1;
        target_q <= to_spare_q;
        beats_left_q <= 17'(SpareBeats);
      end
    end

    if (!rst_ni) {active_q, asked_q.valid, loaded_q.valid} <= '0;
  end

  // Writing them.
  logic wrote, written_valid, written_ready, written_error;

  assign wrote = loaded_q.valid && enable_o;
  assign unloaded_o = '{
          valid: wrote && loaded_q.is_header,
          channel: loaded_q.channel,
          header: load_data_i[$bits(spare_header_t)-1:0]
      };

  axi_writer u_writer (
      .clk_i,
      .rst_ni,
      .in_valid_i  (loaded_q.valid),
      .in_ready_o  (enable_o),
      .in_address_i(loaded_q.target),
      .in_data_i   (load_data_i),
      .in_keep_i   ('1),
      .in_last_i   (loaded_q.ends_leg),
      .in_empty_i  (1'b0),
      .done_valid_o(written_valid),
      .done_ready_i(written_ready),
      .done_error_o(written_error),
      .bus
  );

  logic verdict_valid, verdict_ready, intact;

  nand_page_checker #(
      .Verdicts(MovesInFlight)
  ) u_checker (
      .clk_i,
      .rst_ni,
      .page_valid_i (wrote && loaded_q.is_checked_page),
      .spare_valid_i(wrote && loaded_q.is_checked_header),
      .data_i       (load_data_i),
      .last_i       (loaded_q.ends_leg),
      .valid_o      (verdict_valid),
      .ready_i      (verdict_ready),
      .intact_o     (intact)
  );

  // Retiring the moves.
  logic pending_valid, checked, was_filled, failed_q, retire;
  logic [1:0] legs_written_q;
  pending_t pending;

  omni_fifo #(
      .payload_t(pending_t),
      .Depth    (MovesInFlight)
  ) u_pending (
      .clk_i,
      .rst_ni,
      .valid_i(takes),
      .ready_o(pending_room),
      .data_i ({drain_i.ticket, legs}),
      .valid_o(pending_valid),
      .ready_i(retire),
      .data_o (pending),
      .count_o()
  );

  assign checked = pending.ticket.label.kind == FlashUnload;
  assign was_filled = pending.ticket.label.status == FlashOk;
  assign written_ready = pending_valid && legs_written_q != pending.legs;
  assign retire = pending_valid && legs_written_q == pending.legs && !ticket_valid_o &&
      (!checked || verdict_valid);
  assign verdict_ready = retire && checked;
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
      if (failed_q) ticket_o.label.status <= FlashFailed;
      else if (checked && !intact && was_filled) ticket_o.label.status <= FlashBadCrc;
      {legs_written_q, failed_q} <= '0;
    end
    if (!rst_ni) {legs_written_q, failed_q, ticket_valid_o} <= '0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (takes) page_comes_with_its_spare : assert (!drain_i.writes_page || drain_i.writes_spare);
      if (written_valid || verdict_valid) outcome_belongs_to_a_move : assert (pending_valid);
    end
  end
`endif

endmodule
