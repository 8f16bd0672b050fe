// Writes messages of any length to card memory, a beat every clock, and reports each once the bus
// has acknowledged all of it. A burst ends at a 1 KiB boundary and is announced only when all its
// beats are here, so a stalled source never holds the bus's write channel.
module axi_writer
  import shell_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         in_valid_i,
    output logic         in_ready_o,
    input  logic  [43:6] in_address_i,  // read with a message's first beat
    input  beat_t        in_data_i,
    input  logic  [63:0] in_keep_i,
    input  logic         in_last_i,
    input  logic         in_empty_i,    // only with in_last_i: this beat is not written

    output logic done_valid_o,
    input  logic done_ready_i,
    output logic done_error_o,

    axi_if.writer bus
);

  typedef struct packed {
    logic last;
    logic empty;  // the message ended with nothing left to write, so the bus will not answer
  } receipt_t;

  typedef struct packed {
    receipt_t    receipt;
    logic [3:0]  length;
    logic [43:6] address;
  } burst_t;

  // Collecting beats into bursts.
  logic fresh_q;
  logic [43:6] address_q;
  logic [3:0] beats_q, place_q;

  logic beat_room, burst_room, accepted, closes;
  logic [3:0] place;
  burst_t collected;

  assign in_ready_o = beat_room && burst_room;
  assign accepted = in_valid_i && in_ready_o;
  assign place = fresh_q ? in_address_i[9:6] : place_q;
  assign closes = in_last_i || place == '1;
  assign collected = '{
          receipt: '{last: in_last_i, empty: in_empty_i && beats_q == '0},
          length: beats_q - 4'(in_empty_i),
          address: fresh_q ? in_address_i : address_q
      };

  always_ff @(posedge clk_i) begin
    if (accepted) begin
      fresh_q   <= in_last_i;
      place_q   <= place + 1'b1;
      beats_q   <= closes ? '0 : beats_q + 1'b1;
      address_q <= closes ? {collected.address[43:10] + 1'b1, 4'b0} : collected.address;
    end
    if (!rst_ni) begin
      fresh_q <= 1'b1;
      beats_q <= '0;
    end
  end

  logic beat_valid, burst_valid, length_room, length_valid, receipt_room, receipt_valid;
  logic announce, sent, settled;
  logic [3:0] length, sent_q;
  burst_t   burst;
  receipt_t receipt;

  omni_fifo #(
      .payload_t(logic [575:0]),
      .Depth(32)
  ) u_beats (
      .clk_i,
      .rst_ni,
      .valid_i (accepted && !in_empty_i),
      .ready_o (beat_room),
      .data_i  ({in_keep_i, in_data_i}),
      .valid_o(beat_valid),
      .ready_i(sent),
      .data_o ({bus.wstrb, bus.wdata}),
      .count_o()
  );

  omni_fifo #(
      .payload_t(burst_t),
      .Depth(4)
  ) u_bursts (
      .clk_i,
      .rst_ni,
      .valid_i (accepted && closes),
      .ready_o (burst_room),
      .data_i  (collected),
      .valid_o(burst_valid),
      .ready_i(announce),
      .data_o (burst),
      .count_o()
  );

  // The address channel.
  assign announce = burst_valid && !bus.awvalid && length_room && receipt_room;

  always_ff @(posedge clk_i) begin
    if (bus.awready) bus.awvalid <= 1'b0;
    if (announce) begin
      bus.awvalid <= !burst.receipt.empty;
      bus.awaddr  <= {burst.address, 6'b0};
      bus.awlen   <= 8'(burst.length);
    end
    if (!rst_ni) bus.awvalid <= 1'b0;
  end

  // The data channel.
  omni_slice #(
      .payload_t(logic [3:0])
  ) u_lengths (
      .clk_i,
      .rst_ni,
      .valid_i (announce && !burst.receipt.empty),
      .ready_o (length_room),
      .data_i  (burst.length),
      .valid_o(length_valid),
      .ready_i(sent && bus.wlast),
      .data_o (length)
  );

  assign bus.wvalid = length_valid && beat_valid;
  assign bus.wlast = sent_q == length;
  assign sent = bus.wvalid && bus.wready;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) sent_q <= '0;
    else if (sent) sent_q <= bus.wlast ? '0 : sent_q + 1'b1;
  end

  // The response channel.
  omni_fifo #(
      .payload_t(receipt_t),
      .Depth(32)
  ) u_receipts (
      .clk_i,
      .rst_ni,
      .valid_i (announce),
      .ready_o (receipt_room),
      .data_i  (burst.receipt),
      .valid_o(receipt_valid),
      .ready_i(settled),
      .data_o (receipt),
      .count_o()
  );

  assign bus.bready = receipt_valid && !done_valid_o && !receipt.empty;
  assign settled = receipt_valid && !done_valid_o && (receipt.empty || bus.bvalid);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || (done_valid_o && done_ready_i)) begin
      done_valid_o <= 1'b0;
      done_error_o <= 1'b0;
    end else if (settled) begin
      done_valid_o <= receipt.last;
      done_error_o <= done_error_o || (!receipt.empty && bus.bresp != '0);
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (accepted) only_a_last_beat_is_empty : assert (!in_empty_i || in_last_i);
      if (length_valid) announced_burst_has_its_beats : assert (beat_valid);
    end
  end
`endif

endmodule
