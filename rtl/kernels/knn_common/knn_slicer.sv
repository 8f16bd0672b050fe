// Cuts a message into its queries and rows, a piece of up to 64 bytes every clock, each starting at
// byte 0. A row's header takes a clock of its own. With Replay, each piece of a row is given once
// for each query. Its outputs cannot be stalled: hold_i only stops new pieces from starting.
module knn_slicer
  import knn_pkg::*;
#(
    parameter bit Replay = 1'b0
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic         in_tvalid_i,
    output logic         in_tready_o,
    input  logic [511:0] in_tdata_i,
    input  logic [ 63:0] in_tkeep_i,
    input  logic         in_tlast_i,

    input  layout_t layout_i,
    input  logic    new_scan_i,  // a pulse, once layout_i is steady: the queries come next
    input  logic    slice_i,     // this or discard_i stays high until done_o
    input  logic    discard_i,
    input  logic    hold_i,
    output logic    done_o,
    output logic    whole_o,     // with done_o: the message ended between two rows
    output row_t    rows_o,

    output logic [511:0] piece_o,
    output logic         load_o,       // the piece is beat tag_o.beat of query tag_o.query
    output tag_t         tag_o,
    output logic         bad_header_o  // of the row that tag_o belongs to
);

  localparam logic [6:0] HeaderBytes = 4;

  typedef enum logic [1:0] {
    PartQuery,
    PartHeader,
    PartRow
  } part_e;

  // The waiting beat, and the one before it, whose last `left_q` bytes are not yet used.
  logic [511:0] newer_q, older_q;
  logic [6:0] newer_bytes_q, left_q;
  logic newer_valid_q, newer_last_q, newer_empty_q, saw_last_q, overrun_q;
  logic [5:0] start_q;

  // The next piece.
  part_e part_q, part_d, row_start;
  logic [7:0] beat_q, beat_d;
  logic [6:0] bytes_q;
  logic last_beat_q, last_beat_d;
  query_t query_q;

  logic needs_beat, may_step, step, consume, replaying;
  tag_t tag, replay_q;

  assign row_start = layout_i.row_headers ? PartHeader : PartRow;
  assign replaying = Replay && replay_q.valid;
  assign needs_beat = bytes_q > left_q;
  assign may_step = slice_i && !hold_i && !replaying && !overrun_q;
  assign consume = newer_valid_q && (discard_i || may_step && needs_beat && !saw_last_q);
  assign step = may_step && (!needs_beat || newer_valid_q && !saw_last_q && !newer_empty_q);
  assign in_tready_o = !newer_valid_q || consume;

  assign done_o = discard_i ? newer_valid_q && newer_last_q
                            : saw_last_q && !replaying && (needs_beat || overrun_q);
  assign whole_o = !overrun_q && left_q == '0 && part_q == row_start && beat_q == '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) newer_valid_q <= 1'b0;
    else if (in_tready_o) newer_valid_q <= in_tvalid_i;
    if (in_tvalid_i && in_tready_o) begin
      newer_q <= in_tdata_i;
      newer_bytes_q <= kept_bytes(in_tkeep_i);
      newer_last_q <= in_tlast_i;
      newer_empty_q <= !in_tkeep_i[0];
    end
    if (consume) older_q <= newer_q;
  end

  // A piece may run past the message's end. That is seen a clock later, and fails the message.
  always_ff @(posedge clk_i) begin
    if (!slice_i) begin
      {overrun_q, left_q, start_q, saw_last_q} <= '0;
    end else begin
      if (consume) saw_last_q <= newer_last_q;
      if (step) begin
        {overrun_q, left_q} <= needs_beat ? 8'(left_q) + 8'(newer_bytes_q) - 8'(bytes_q)
                                          : 8'(left_q) - 8'(bytes_q);
        start_q <= start_q + bytes_q[5:0];
      end
    end
  end

  always_comb begin
    part_d = part_q;
    beat_d = '0;
    last_beat_d = layout_i.last_beat == '0;
    if (new_scan_i) begin
      part_d = PartQuery;
    end else if (part_q == PartHeader) begin
      part_d = PartRow;
    end else if (!last_beat_q) begin
      beat_d = beat_q + 1'b1;
      last_beat_d = beat_q == layout_i.last_beat - 1'b1;
    end else if (part_q == PartRow || query_q == layout_i.last_query) begin
      part_d = row_start;
    end
  end

  always_ff @(posedge clk_i) begin
    if (new_scan_i || step) begin
      part_q <= part_d;
      beat_q <= beat_d;
      last_beat_q <= last_beat_d;
      bytes_q <= part_d == PartHeader ? HeaderBytes :
                 last_beat_d ? layout_i.last_beat_bytes : 7'd64;
    end
    if (new_scan_i) query_q <= '0;
    else if (step && last_beat_q) query_q <= query_q + 1'b1;
    if (!rst_ni || new_scan_i) rows_o <= '0;
    else if (step && part_q == PartRow && last_beat_q) rows_o <= rows_o + 1'b1;
  end

  always_comb begin
    tag.valid = step && part_q == PartRow;
    tag.last  = tag.valid && last_beat_q;
    tag.beat  = beat_q;
    tag.query = part_q == PartQuery ? query_q : '0;
    if (replaying) tag = replay_q;
  end

  always_ff @(posedge clk_i) begin
    replay_q <= tag;
    replay_q.query <= tag.query + 1'b1;
    replay_q.valid <= rst_ni && tag.valid && tag.query != layout_i.last_query;
  end

  logic is_header;

  knn_aligner #(
      .SideBits($bits(tag_t) + 2)
  ) u_aligner (
      .clk_i,
      .rst_ni,
      .valid_i(step),
      .older_i(older_q),
      .newer_i(newer_q),
      .in_older_i(left_q != '0),
      .start_i(start_q),
      .bytes_i(bytes_q),
      .side_i({step && part_q == PartQuery, step && part_q == PartHeader, tag}),
      .piece_o,
      .side_o({load_o, is_header, tag_o})
  );

  always_ff @(posedge clk_i) begin
    if (!layout_i.row_headers) bad_header_o <= 1'b0;
    else if (is_header) bad_header_o <= piece_o[31:0] != 32'(layout_i.dimension);
  end

endmodule
