// Decides every line that ends in a beat, a beat every clock, and reports the beats in which any is
// selected. Four clocks, with no stalls.
(* keep_hierarchy *)
module grep_selector
  import grep_pkg::*;
(
    input  logic          clk_i,
    input  logic          rst_ni,
    input  logic          start_i,
    input  logic          invert_i,    // these two are steady during a message
    input  logic          counting_i,
    input  logic          valid_i,
    input  marks_t        marks_i,
    input  mask_t         found_i,
    output logic          valid_o,
    output event_t        event_o,
    output logic   [31:0] counted_o    // the status value, from the last event on
);

  // Carries each find up to the end of its line.
  function automatic mask_t spread(mask_t found, mask_t newlines);
    mask_t same_line = ~(newlines << 1);
    for (int reach = 1; reach < Lanes; reach *= 2) begin
      found |= found << reach & same_line;
      same_line &= same_line << reach;
    end
    return found;
  endfunction

  logic [2:0] valid_q;

  // Clock 1: what the beat alone says.
  marks_t marks_q;
  mask_t held_q, later_lines_q;
  logic has_newline_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      marks_q <= marks_i;
      held_q <= spread(found_i, marks_i.newlines);
      later_lines_q <= above_lowest(marks_i.newlines);
      has_newline_q <= marks_i.newlines != '0;
    end
  end

  // Clock 2: with the line that is open from earlier beats.
  logic open_holds_q, in_first_line_q, last_q;
  mask_t ends_q, selected_q, counted_q, final_newline_q;

  always_ff @(posedge clk_i) begin
    if (valid_q[0]) begin
      automatic mask_t holds = held_q | (open_holds_q ? ~later_lines_q : '0);
      automatic mask_t first_line = in_first_line_q ? marks_q.newlines & ~later_lines_q : '0;
      automatic mask_t chosen = marks_q.newlines & ~first_line & (invert_i ? ~holds : holds);
      ends_q <= marks_q.newlines | marks_q.text_end;
      selected_q <= first_line | marks_q.text_end | (counting_i ? '0 : chosen);
      counted_q <= counting_i ? chosen : marks_q.newlines;
      final_newline_q <= only_highest(marks_q.newlines);
      last_q <= marks_q.last;
      open_holds_q <= holds[Lanes-1] && !marks_q.newlines[Lanes-1];
      if (has_newline_q) in_first_line_q <= 1'b0;
    end
    if (start_i) {open_holds_q, in_first_line_q} <= 2'b01;
  end

  // Clocks 3 and 4: the counts.
  mask_t tallied_ends_q, tallied_selected_q;
  tallies_t tallies_q;
  logic [6:0] count_q;
  logic [5:0] final_lane_q;
  logic tallied_last_q, closes_line_q, counting_q;
  beat_number_t beat_q;
  event_t event_q;
  logic [31:0] open_line_q, before_q;

  always_ff @(posedge clk_i) begin
    if (valid_q[1]) begin
      {tallied_ends_q, tallied_selected_q, tallied_last_q} <= {ends_q, selected_q, last_q};
      tallies_q <= tally(counted_q);
      final_lane_q <= lane_of(final_newline_q);
      closes_line_q <= final_newline_q != '0;
    end
    if (valid_q[2]) begin
      event_q <= '{
          beat: beat_q,
          ends: tallied_ends_q,
          selected: tallied_selected_q,
          open_line: open_line_q,
          newlines: '0,
          last: tallied_last_q
      };
      count_q <= total(tallies_q);
      beat_q <= beat_q + 1'b1;
      if (closes_line_q) open_line_q <= {beat_q, final_lane_q} + 1'b1;
    end
    counting_q <= valid_q[2];
    if (counting_q) before_q <= before_q + 32'(count_q);
    if (start_i) {beat_q, open_line_q, before_q} <= '0;
  end

  always_comb begin
    event_o = event_q;
    event_o.newlines = before_q;
  end

  assign counted_o = before_q;

  always_ff @(posedge clk_i) begin
    valid_q <= {valid_q[1:0], valid_i};
    valid_o <= valid_q[2] && tallied_selected_q != '0;
    if (!rst_ni) {valid_q, valid_o} <= '0;
  end

endmodule
