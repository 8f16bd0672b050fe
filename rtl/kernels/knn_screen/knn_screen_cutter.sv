// Cuts a message into its bounds, its queries and its rows, a step every clock, each starting at
// byte 0. A row's header takes a clock of its own. Its outputs cannot be stalled: hold_i only stops
// new steps from starting.
module knn_screen_cutter
  import knn_screen_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         in_tvalid_i,
    output logic         in_tready_o,
    input  logic [511:0] in_tdata_i,
    input  logic [ 63:0] in_tkeep_i,
    input  logic         in_tlast_i,

    input  layout_t     layout_i,
    input  logic        begin_i,    // a pulse, once layout_i is steady
    input  logic        cut_i,      // this or discard_i stays high until done_o
    input  logic        discard_i,
    input  logic        hold_i,
    output logic        done_o,
    output logic        whole_o,    // with done_o: the message ended between two rows
    output logic [31:0] rows_o,

    output logic [255:0] piece_o,
    output tag_t         tag_o
);

  localparam logic [5:0] HeaderBytes = 4, QueryStepBytes = 16;

  typedef enum logic [1:0] {
    PartBound,
    PartVector,
    PartHeader,
    PartRow
  } part_e;

  // The waiting beat, and the one before it, whose last `left_q` bytes are not yet used.
  logic [511:0] newer_q, older_q;
  logic [6:0] newer_bytes_q, left_q;
  logic newer_valid_q, newer_last_q, newer_empty_q, saw_last_q, overrun_q;
  logic [5:0] start_q;

  // The next step.
  part_e part_q, part_d, row_start;
  step_t step_q, step_d;
  query_t query_q;
  logic [5:0] bytes_q, bytes_d;
  logic last_step_q, last_query, needs_beat, may_step, step, consume;

  assign row_start = layout_i.row_headers ? PartHeader : PartRow;
  assign needs_beat = 7'(bytes_q) > left_q;
  assign may_step = cut_i && !hold_i && !overrun_q;
  assign consume = newer_valid_q && (discard_i || may_step && needs_beat && !saw_last_q);
  assign step = may_step && (!needs_beat || newer_valid_q && !saw_last_q && !newer_empty_q);
  assign in_tready_o = !newer_valid_q || consume;

  assign done_o = discard_i ? newer_valid_q && newer_last_q : saw_last_q && (needs_beat || overrun_q);
  assign whole_o = !overrun_q && left_q == '0 && part_q == row_start && step_q == '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) newer_valid_q <= 1'b0;
    else if (in_tready_o) newer_valid_q <= in_tvalid_i;
    if (in_tvalid_i && in_tready_o) begin
      newer_q <= in_tdata_i;
      newer_bytes_q <= knn_pkg::kept_bytes(in_tkeep_i);
      newer_last_q <= in_tlast_i;
      newer_empty_q <= !in_tkeep_i[0];
    end
    if (consume) older_q <= newer_q;
  end

  // A step may run past the message's end. That is seen a clock later, and fails the message.
  always_ff @(posedge clk_i) begin
    if (!cut_i) begin
      {overrun_q, left_q, start_q, saw_last_q} <= '0;
    end else begin
      if (consume) saw_last_q <= newer_last_q;
      if (step) begin
        {overrun_q, left_q} <= needs_beat ? 8'(left_q) + 8'(newer_bytes_q) - 8'(bytes_q)
                                          : 8'(left_q) - 8'(bytes_q);
        start_q <= start_q + bytes_q;
      end
    end
  end

  // The size of a row's next step is worked out from this one's number, ahead of the adder.
  logic [5:0] first_bytes, next_bytes;
  step_t before_last_q, before_last_full_q;

  assign last_query = query_q == layout_i.last_query;
  assign first_bytes = layout_i.last_full_step == '0 ? layout_i.last_full_bytes : layout_i.step_bytes;
  assign next_bytes = step_q == before_last_full_q ? layout_i.last_full_bytes :
                      step_q >= layout_i.last_full_step ? '0 : layout_i.step_bytes;

  always_comb begin
    part_d  = part_q;
    step_d  = '0;
    bytes_d = QueryStepBytes;
    if (begin_i) begin
      part_d = PartBound;
    end else if (part_q == PartBound) begin
      if (last_query) part_d = PartVector;
    end else if (part_q == PartHeader) begin
      part_d  = PartRow;
      bytes_d = first_bytes;
    end else if (!last_step_q) begin
      step_d = step_q + 1'b1;
      if (part_q == PartRow) bytes_d = next_bytes;
    end else if (part_q == PartRow || last_query) begin
      part_d  = row_start;
      bytes_d = layout_i.row_headers ? HeaderBytes : first_bytes;
    end
  end

  always_ff @(posedge clk_i) begin
    before_last_q <= layout_i.last_step - 1'b1;
    before_last_full_q <= layout_i.last_full_step - 1'b1;
    if (begin_i || step) begin
      part_q <= part_d;
      step_q <= step_d;
      bytes_q <= bytes_d;
      last_step_q <= !begin_i && step_q == before_last_q;
    end
    if (begin_i) query_q <= '0;
    else if (step && (part_q == PartBound || last_step_q)) query_q <= last_query ? '0 : query_q + 1'b1;
    if (!rst_ni || begin_i) rows_o <= '0;
    else if (step && part_q == PartRow && last_step_q) rows_o <= rows_o + 1'b1;
  end

  tag_t tag;
  logic [255:0] unused_half;

  assign tag = '{
          bound: step && part_q == PartBound,
          vector: step && part_q == PartVector,
          header: step && part_q == PartHeader,
          row: step && part_q == PartRow,
          first: step_q == '0,
          last: step && part_q == PartRow && last_step_q,
          query: query_q,
          step: step_q
      };

  knn_aligner #(
      .SideBits($bits(tag_t))
  ) u_aligner (
      .clk_i,
      .rst_ni,
      .valid_i(step),
      .older_i(older_q),
      .newer_i(newer_q),
      .in_older_i(left_q != '0),
      .start_i(start_q),
      .bytes_i(7'(bytes_q)),
      .side_i(tag),
      .piece_o({unused_half, piece_o}),
      .side_o(tag_o)
  );

endmodule
