// Cuts each sequence into pieces, one for each clock with advance_i high. A sequence of under 15
// literals and a match of under 274 bytes is a single piece. A longer one takes a piece more for
// each further byte of a length and for each CopyBytes literals.
module lz4c_sequencer
  import lz4c_pkg::*;
(
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        advance_i,
    input  logic        valid_i,
    output logic        ready_o,
    input  sequence_t   sequence_i,
    output logic        valid_o,
    output piece_t      piece_o,
    output position_t   address_o,   // where the piece's body would start in the message
    output beat_index_t unread_o     // neither this piece nor a later one reads below this beat
);

  localparam count_t NibbleMax = 15;
  localparam count_t ByteMax = 255;

  typedef enum logic [2:0] {
    Idle,
    Token,
    LiteralLength,
    Literals,
    MatchLength,
    Close
  } state_e;

  state_e state_q;
  sequence_t todo_q;  // its literals are those still to copy
  position_t rest_q;  // of the length that is being written

  // Comparisons are made a clock ahead, to keep them out of the loop.
  logic length_ends_q;  // no byte of the length follows this piece's head
  logic literals_end_q;  // fewer than CopyBytes are left
  logic code_spills_q;  // the match's length does not fit the token
  logic code_spills_twice_q;  // nor one more byte

  logic copies, has_tail, finishes;

  assign copies = length_ends_q && state_q inside {Token, LiteralLength, Literals};
  assign has_tail = copies && literals_end_q && !todo_q.last;
  assign finishes = state_q inside {Idle, Close} || (has_tail && !code_spills_twice_q) ||
      (state_q == MatchLength && length_ends_q);
  assign ready_o = advance_i && finishes;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      state_q <= Idle;
    end else if (advance_i) begin
      if (finishes) state_q <= valid_i ? Token : Idle;
      else if (copies) state_q <= !literals_end_q ? Literals : todo_q.last ? Close : MatchLength;
      else if (state_q == Token) state_q <= LiteralLength;
    end
  end

  always_ff @(posedge clk_i) begin
    if (advance_i) begin
      if (finishes) begin
        todo_q <= sequence_i;
        length_ends_q <= sequence_i.literals < NibbleMax;
        literals_end_q <= sequence_i.literals < count_t'(CopyBytes);
        code_spills_q <= count_t'(sequence_i.length_code) >= NibbleMax;
        code_spills_twice_q <= count_t'(sequence_i.length_code) >= NibbleMax + ByteMax;
      end else if (copies && !literals_end_q) begin
        todo_q.first_literal <= todo_q.first_literal + position_t'(CopyBytes);
        todo_q.literals <= todo_q.literals - count_t'(CopyBytes);
        literals_end_q <= todo_q.literals < count_t'(2 * CopyBytes);
      end else if (copies) begin
        length_ends_q <= count_t'(todo_q.length_code) < NibbleMax + 2 * ByteMax;
      end else if (state_q == Token) begin
        length_ends_q <= todo_q.literals < NibbleMax + ByteMax;
      end else begin
        length_ends_q <= count_t'(rest_q) < 2 * ByteMax;
      end

      if (length_ends_q) rest_q <= todo_q.length_code - position_t'(NibbleMax + ByteMax);
      else if (state_q == Token) rest_q <= position_t'(todo_q.literals - NibbleMax);
      else rest_q <= rest_q - position_t'(ByteMax);
    end
  end

  always_ff @(posedge clk_i) begin
    if (advance_i && state_q != Idle) begin
      automatic logic has_head = state_q inside {Token, LiteralLength, MatchLength};
      automatic logic [5:0] literals = literals_end_q ? 6'(todo_q.literals[4:0]) : 6'(CopyBytes);
      piece_o.has_head <= has_head;
      if (state_q == Token) begin
        piece_o.head[7:4] <= length_ends_q ? todo_q.literals[3:0] : '1;
        piece_o.head[3:0] <= code_spills_q ? '1 : todo_q.length_code[3:0];
      end else begin
        piece_o.head <= length_ends_q ? rest_q[7:0] : '1;
      end
      piece_o.body_bytes <= copies ? literals + 6'(has_head) : 6'(has_head);
      piece_o.tail_bytes <= has_tail ? {1'b1, code_spills_q} : '0;
      piece_o.tail[1:0] <= todo_q.offset;
      piece_o.tail[2] <= code_spills_twice_q ? '1 : todo_q.length_code[7:0] - 8'(NibbleMax);
      piece_o.closes <= state_q == Close;
      piece_o.too_long <= todo_q.too_long;
      address_o <= has_head ? todo_q.first_literal - 1'b1 : todo_q.first_literal;
      unread_o <= state_q == Close ? '0 : todo_q.first_literal[15:6];
    end
    if (advance_i) valid_o <= state_q != Idle;
    if (!rst_ni) {valid_o, unread_o} <= '0;
  end

endmodule
