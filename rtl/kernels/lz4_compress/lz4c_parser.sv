// Chooses, from each window's overlapping matches, those that the block will use, and gives them as
// sequences: at most one for each step. It holds the latest choice back, since the next match may
// lengthen it or prove better.
module lz4c_parser
  import lz4c_pkg::*;
(
    input  logic      clk_i,
    input  logic      rst_ni,
    input  logic      step_i,
    input  logic      live_i,
    input  match_t    match_i,
    input  count_t    size_i,
    input  logic      too_long_i,
    output logic      valid_o,
    output sequence_t sequence_o
);

  localparam int SequenceBytes = 3;  // a token and an offset

  // The same byte's index in the next window's span, or 0 once it has dropped out.
  function automatic span_index_t aged(span_index_t index);
    return index[5:3] == '0 ? '0 : {index[5:3] - 1'b1, index[2:0]};
  endfunction

  function automatic logic [3:0] later(logic [3:0] left, logic [3:0] right);
    return left > right ? left : right;
  endfunction

  // A table, since an adder would be slower.
  function automatic logic [3:0] next_rival(logic [3:0] start);
    logic [3:0] rival = '0;
    for (int i = Lanes - SequenceBytes; i < 2 * Lanes; i++) begin
      if (start == 4'(i)) rival = 4'(i + SequenceBytes - Lanes);
    end
    return rival;
  endfunction

  // Step 1 decides. Its loop sees only indices into the current span, which keeps it short.
  logic held_q;
  logic open_q;  // the held match ran to the end of its span
  span_index_t cover_q;  // where the held match ends
  logic [3:0] rival_q;  // a match that starts below this makes the held one not worth a sequence
  logic [3:0] anchor_q;  // where the last final match ends

  logic prolongs, rivals, replaces, follows;
  logic [3:0] start_replacing, start_following;

  // The verifier has retried the held match's own offset.
  assign prolongs = open_q && cover_q == span_index_t'(Lanes);
  assign rivals = match_i.start < rival_q;
  assign replaces = match_i.usable && rivals && match_i.stop > cover_q;
  // A match that is held through this whole window leaves the choice to the next one.
  assign follows = match_i.usable && cover_q[5:4] == '0 &&
      match_i.stop >= span_index_t'(cover_q[3:0]) + span_index_t'(MinMatch);
  assign start_replacing = later(match_i.start, anchor_q);
  assign start_following = later(match_i.start, cover_q[3:0]);

  logic retires_q, starts_q, stops_q, closes_q, was_live_q;
  logic [3:0] start_q;
  span_index_t stop_q;
  position_t offset_q;
  window_index_t window_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      automatic logic starts = !prolongs && (replaces || follows);
      automatic logic stops = prolongs || starts;
      automatic logic expires = cover_q == '0 || !live_i;

      held_q <= starts || (held_q && !expires);
      cover_q <= aged(stops ? match_i.stop : cover_q);
      if (stops) open_q <= match_i.stop == span_index_t'(SpanBytes);
      if (!starts) rival_q <= 4'(aged({2'd0, rival_q}));
      else rival_q <= rivals ? next_rival(start_replacing) : next_rival(start_following);
      anchor_q <= 4'(aged({2'd0, starts && !rivals ? cover_q[3:0] : anchor_q}));

      retires_q <= held_q && (expires || (starts && !replaces));
      starts_q <= starts;
      stops_q <= stops;
      start_q <= rivals ? start_replacing : start_following;
      stop_q <= match_i.stop;
      offset_q <= match_i.offset;
      window_q <= match_i.window;
      was_live_q <= live_i;
      closes_q <= was_live_q && !live_i;
      if (!live_i) {held_q, open_q, cover_q, rival_q, anchor_q, starts_q, stops_q} <= '0;
    end
    if (!rst_ni) {held_q, retires_q, closes_q, was_live_q} <= '0;
  end

  // Step 2 carries the decision out on whole positions. The closing literals follow a step after
  // the last match, as those of a match that starts at the end of the message.
  count_t held_start_q;
  position_t held_end_q, held_offset_q, first_literal_q;
  logic last_q;

  function automatic position_t position(span_index_t index);
    return {window_q + window_index_t'(index[5:3]), index[2:0]};
  endfunction

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      sequence_o <= '{
          first_literal: first_literal_q,
          literals: held_start_q - count_t'(first_literal_q),
          length_code: last_q ? '0 : held_end_q - held_start_q[15:0] - position_t'(MinMatch),
          offset: held_offset_q,
          last: last_q,
          too_long: too_long_i
      };
      if (retires_q) first_literal_q <= held_end_q;
      if (last_q) first_literal_q <= '0;
      if (stops_q) held_end_q <= position(stop_q);
      if (starts_q) begin
        held_start_q  <= count_t'(position(span_index_t'(start_q)));
        held_offset_q <= offset_q;
      end
      if (closes_q) held_start_q <= size_i;
      last_q <= closes_q;
    end
    valid_o <= step_i && (retires_q || last_q);
    if (!rst_ni) {first_literal_q, last_q, valid_o} <= '0;
  end

endmodule
