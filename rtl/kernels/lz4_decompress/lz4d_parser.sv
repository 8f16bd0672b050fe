// Finds where sequences start. A sequence with up to 12 literals and one length byte is one bite,
// and takes one clock. Longer ones take a bite for each further length byte and each 16 literals.
//
// Each token's place depends on the one before, and that loop sets the clock. So as a row comes in,
// every lane works out where the next token would be if its own byte were one, and the loop is left
// with one multiplexer. The loop does not look for the block's end either: it runs on to the end of
// the last row, and lz4d_fields drops the bites that start too late.
module lz4d_parser
  import lz4d_pkg::*;
(
    input  logic  clk_i,
    input  logic  rst_ni,
    input  logic  valid_i,
    output logic  ready_o,
    input  row_t  row_i,
    input  logic  room_i,   // a bite may start
    output logic  valid_o,
    output bite_t bite_o
);

  // With more, the token, the offset and a length byte would not fit in the same bite.
  localparam logic [3:0] ShortRun = 12;
  localparam logic [3:0] NibbleGoesOn = 15;
  localparam logic [7:0] ByteGoesOn = 255;

  typedef enum logic [2:0] {
    Token,      // or one more length byte of the match before
    RunLength,  // a length byte of a run of literals
    Fifteen,    // the literals that the token counted
    Bulk,       // 16 of those that the length bytes counted
    Rest        // fewer than 16, then the match if it fits
  } state_e;

  function automatic count_t tail_bytes(logic [3:0] literals, logic [3:0] match_nibble);
    if (literals > ShortRun) return count_t'(literals);
    return count_t'(literals) + (match_nibble == NibbleGoesOn ? 5'd3 : 5'd2);
  endfunction

  function automatic count_t token_bytes(logic [7:0] token);
    return token[7:4] == NibbleGoesOn ? 5'd1 : 5'd1 + tail_bytes(token[7:4], token[3:0]);
  endfunction

  // A bite starts in row_q, and may end in `ahead`.
  row_t row_q, ahead;
  logic row_valid_q, ahead_valid, load;
  logic [Lanes-1:0][4:0] finish_if_token_q;
  mask_t follows_255_q;

  omni_stage #(
      .payload_t(row_t)
  ) u_ahead (
      .clk_i,
      .rst_ni,
      .valid_i,
      .ready_o,
      .data_i (row_i),
      .valid_o(ahead_valid),
      .ready_i(load),
      .data_o (ahead)
  );

  always_ff @(posedge clk_i) begin
    if (load && ahead_valid) begin
      row_q <= ahead;
      for (int lane = 0; lane < Lanes; lane++) begin
        automatic logic [7:0] earlier = lane == 0 ? row_q.lanes[Lanes-1] : ahead.lanes[4'(lane-1)];
        finish_if_token_q[lane] <= 5'(lane) + token_bytes(ahead.lanes[lane]);
        follows_255_q[lane] <= earlier == ByteGoesOn;
      end
    end
  end

  state_e state_q;
  lane_t start_q;
  count_t stride_q;  // the length of this bite, unless it has a token
  logic after_length_byte_q;
  logic fresh_q;  // the clock between two blocks, which keeps the restart out of the loop
  logic [3:0] match_nibble_q;
  logic [22:0] run_q;  // literals still to come, beyond the token's 15

  logic go, extends_match, has_token, block_done;
  logic [7:0] first_byte;
  logic [4:0] finish;

  assign go = room_i && !fresh_q && row_valid_q && (ahead_valid || row_q.last);
  assign first_byte = row_q.lanes[start_q];
  assign extends_match = after_length_byte_q && follows_255_q[start_q];
  assign has_token = state_q == Token && !extends_match;
  assign finish = has_token ? finish_if_token_q[start_q] : 5'(start_q) + stride_q;
  assign load = !row_valid_q || (go && finish[4]);
  assign block_done = go && finish[4] && row_q.last;

  // The literals of this bite if a match may follow them, and that match.
  logic [3:0] tail_literals, match_nibble;
  logic in_long_run, is_tail, has_match;

  assign in_long_run = state_q == Fifteen || state_q == Bulk;
  assign is_tail = state_q == Rest || (has_token && first_byte[7:4] != NibbleGoesOn);
  assign tail_literals = state_q == Rest ? run_q[3:0] : first_byte[7:4];
  assign match_nibble = state_q == Rest ? match_nibble_q : first_byte[3:0];
  assign has_match = is_tail && tail_literals <= ShortRun;

  state_e state_d;
  count_t stride_d;

  always_comb begin
    state_d  = Token;
    stride_d = 1;
    if (state_q == RunLength) begin
      state_d  = first_byte == ByteGoesOn ? RunLength : Fifteen;
      stride_d = first_byte == ByteGoesOn ? 1 : 15;
    end else if (in_long_run) begin
      if (run_q[21:5] != '0 || (state_q == Fifteen && run_q[4])) begin
        state_d  = Bulk;
        stride_d = 16;
      end else begin
        state_d  = Rest;
        stride_d = tail_bytes(run_q[3:0], match_nibble_q);
      end
    end else if (is_tail && !has_match) begin
      state_d  = Rest;
      stride_d = tail_bytes('0, match_nibble);
    end else if (has_token && !is_tail) begin
      state_d = RunLength;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      row_valid_q <= 1'b0;
      fresh_q <= 1'b1;
      valid_o <= 1'b0;
    end else begin
      if (load) row_valid_q <= ahead_valid;
      fresh_q <= block_done;
      valid_o <= go;
    end
  end

  always_ff @(posedge clk_i) begin
    if (fresh_q) begin
      state_q <= Token;
      start_q <= '0;
      after_length_byte_q <= 1'b0;
    end else if (go) begin
      state_q <= state_d;
      start_q <= finish[3:0];
      after_length_byte_q <= extends_match || (has_match && match_nibble == NibbleGoesOn);
    end
    if (go) begin
      stride_q <= stride_d;
      if (state_q == Token) match_nibble_q <= first_byte[3:0];
      if (state_q == Token || state_q == Rest) run_q <= '0;
      else if (state_q != Fifteen) run_q <= run_q + (state_q == Bulk ? -23'd16 : 23'(first_byte));
    end
  end

  always_ff @(posedge clk_i) begin
    if (go) begin
      bite_o <= '{
          lanes: join_rows(row_q.lanes, ahead.lanes, start_q),
          start: start_q,
          finish: finish,
          block_end: row_q.last ? 6'(row_q.last_bytes) : {!ahead.last, 1'b1, ahead.last_bytes},
          has_token: has_token,
          literals: is_tail ? count_t'(tail_literals) : in_long_run ? stride_q : '0,
          has_match: has_match,
          match_nibble: match_nibble,
          extends_match: extends_match,
          run_too_long: state_q != Token && run_q[22],
          limit: row_q.limit
      };
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && go) begin
      bite_fits_the_lanes : assert (finish - 5'(start_q) inside {[1 : 16]});
    end
  end
`endif

endmodule
