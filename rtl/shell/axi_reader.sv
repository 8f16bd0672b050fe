// Reads spans of card memory in order, at any byte alignment. Bursts end at 4 KiB boundaries, and
// up to Bursts of them are in flight. Each output beat is a bus beat, unshifted, with the place and
// number of its bytes that belong to the span.
module axi_reader
  import shell_pkg::*;
#(
    parameter int Bursts = 8
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic            span_valid_i,
    output logic            span_ready_o,
    input  address_t        span_address_i,
    input  logic     [31:0] span_bytes_i,    // never zero
    input  logic            span_last_i,     // its final beat has out_last_o

    output logic        out_valid_o,
    input  logic        out_ready_i,
    output beat_t       out_data_o,
    output logic  [5:0] out_first_o,
    output logic  [6:0] out_bytes_o,
    output logic        out_last_o,
    output logic        out_error_o,

    axi_if.reader bus
);

  typedef struct packed {
    logic [5:0] first_byte;  // of the burst's first beat
    logic [5:0] final_byte;  // of its final beat
    logic       last;
  } burst_t;

  typedef struct packed {
    logic       error;
    logic       last;
    logic [6:0] bytes;
    logic [5:0] first;
    beat_t      data;
  } piece_t;

  logic splitting_q, span_last_q;
  logic [31:0] page_q;
  logic [11:0] start_q;
  logic [32:0] reach_q;  // the span's final byte, counted from the start of page_q

  logic issue, final_page, burst_room, burst_valid;
  logic [11:0] stop;
  burst_t burst;

  assign span_ready_o = !splitting_q;
  assign final_page = reach_q[32:12] == '0;
  assign stop = final_page ? reach_q[11:0] : '1;
  assign issue = splitting_q && !bus.arvalid && burst_room;

  always_ff @(posedge clk_i) begin
    if (bus.arready) bus.arvalid <= 1'b0;
    if (issue) begin
      bus.arvalid <= 1'b1;
      bus.araddr <= {page_q, start_q[11:6], 6'b0};
      bus.arlen <= {2'b0, stop[11:6] - start_q[11:6]};
      splitting_q <= !final_page;
      page_q <= page_q + 1'b1;
      start_q <= '0;
      reach_q[32:12] <= reach_q[32:12] - 1'b1;
    end else if (span_valid_i && span_ready_o) begin
      splitting_q <= 1'b1;
      {page_q, start_q} <= span_address_i;
      reach_q <= 33'(span_bytes_i) + 33'(span_address_i[11:0]) - 1'b1;
      span_last_q <= span_last_i;
    end
    if (!rst_ni) begin
      splitting_q <= 1'b0;
      bus.arvalid <= 1'b0;
    end
  end

  logic received, piece_room;
  assign bus.rready = piece_room && burst_valid;
  assign received   = bus.rvalid && bus.rready;

  omni_fifo #(
      .payload_t(burst_t),
      .Depth(Bursts)
  ) u_bursts (
      .clk_i,
      .rst_ni,
      .valid_i (issue),
      .ready_o (burst_room),
      .data_i  ({start_q[5:0], stop[5:0], final_page && span_last_q}),
      .valid_o(burst_valid),
      .ready_i(received && bus.rlast),
      .data_o (burst),
      .count_o()
  );

  logic burst_begins_q;
  always_ff @(posedge clk_i) begin
    if (!rst_ni) burst_begins_q <= 1'b1;
    else if (received) burst_begins_q <= bus.rlast;
  end

  logic [5:0] first_byte, final_byte;
  logic [6:0] bytes;
  assign first_byte = burst_begins_q ? burst.first_byte : '0;
  assign final_byte = bus.rlast ? burst.final_byte : '1;
  assign bytes = 7'(final_byte) - 7'(first_byte) + 1'b1;

  piece_t piece;
  assign {out_error_o, out_last_o, out_bytes_o, out_first_o} = piece[$bits(piece)-1:$bits(beat_t)];
  assign out_data_o = piece.data;

  omni_slice #(
      .payload_t(piece_t)
  ) u_pieces (
      .clk_i,
      .rst_ni,
      .valid_i (bus.rvalid && burst_valid),
      .ready_o (piece_room),
      .data_i  ({bus.rresp != '0, bus.rlast && burst.last, bytes, first_byte, bus.rdata}),
      .valid_o(out_valid_o),
      .ready_i(out_ready_i),
      .data_o (piece)
  );

endmodule
