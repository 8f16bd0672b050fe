// What passes between the stages of the LZ4 decompressor.
//
// Bytes travel in 16 lanes, and a byte's lane is its position modulo 16: in the block up to the
// copier, and in the output from there on. So any 16 bytes in a row fit, with no shifting.
package lz4d_pkg;

  localparam int Lanes = 16;

  typedef logic [Lanes-1:0][7:0] lanes_t;
  typedef logic [Lanes-1:0] mask_t;
  typedef logic [3:0] lane_t;
  typedef logic [4:0] count_t;  // 0 to 16 bytes
  typedef logic [8:0] length_t;  // of a match, up to its first length byte
  typedef logic [15:0] address_t;

  // Both queues let their source start an item while they hold fewer than QueueRoom. What is then
  // on its way always fits, so the stages in between never stall.
  localparam int QueueDepth = 32;
  localparam int QueueRoom = 24;

  typedef enum logic [1:0] {
    CodeOk             = 0,
    CodeBadParams      = 1,
    CodeCorruptInput   = 2,
    CodeOutputTooLarge = 3
  } code_e;

  typedef struct packed {
    logic        illegal;
    logic [22:0] bytes;
  } limit_t;

  // Sixteen bytes of a block. Its last row holds 0 to 15, so the end always lies inside a row.
  typedef struct packed {
    lanes_t lanes;
    logic   last;
    lane_t  last_bytes;
    limit_t limit;
  } row_t;

  // What the parser takes in one clock: at most 16 bytes, which may be a whole sequence. Positions
  // count from the start of the row that holds the first byte.
  typedef struct packed {
    lanes_t     lanes;
    lane_t      start;
    logic [4:0] finish;
    logic [5:0] block_end;     // 32 or more if it is not in sight
    logic       has_token;
    count_t     literals;
    logic       has_match;     // an offset follows the literals, and perhaps one length byte
    logic [3:0] match_nibble;
    logic       extends_match; // the bite is one more length byte of the match before
    logic       run_too_long;
    limit_t     limit;
  } bite_t;

  // Literals, then a match; either may be empty.
  typedef struct packed {
    lanes_t   lanes;
    lane_t    literal_lane;
    count_t   literals;
    address_t offset;
    logic     extends_match;
    logic     last;
  } piece_t;

  // A bite with its fields picked out.
  typedef struct packed {
    piece_t  piece;
    length_t match;
    logic    malformed;
    limit_t  limit;
  } sequence_t;

  // A sequence that is safe to carry out.
  typedef struct packed {
    piece_t  piece;
    count_t  first_bytes;  // the literals, and as much of the match as fits beside them
    length_t later_bytes;
    logic    has_later_steps;
    code_e   code;
  } command_t;

  // At most 16 bytes of output. A message's last step is empty.
  typedef struct packed {
    lanes_t   lanes;
    lane_t    literal_lane;
    count_t   literals;
    count_t   bytes;
    address_t offset;
    logic     last;
    code_e    code;
  } step_t;

  // A step with its addresses.
  typedef struct packed {
    lanes_t   lanes;
    lane_t    literal_turn;  // from a literal's output lane to its lane in `lanes`
    count_t   literals;
    count_t   bytes;
    address_t target;
    address_t source;
    lane_t    match_lane;
    lane_t    period;        // the offset if it is below 16, or else 0
    logic     rehearsal;     // only puts the literals in the history, for the match to read
    logic     last;
    code_e    code;
  } copy_t;

  // What a copy added to the output.
  typedef struct packed {
    lanes_t lanes;
    mask_t  mask;
    lane_t  start;
    logic   fills_row;
    logic   last;
    code_e  code;
  } written_t;

  // Where the 16 bytes from an address lie: in `row`, but for the lanes that wrap into the next.
  typedef struct packed {
    logic [11:0] row;
    logic [11:0] next_row;
    mask_t       wraps;
  } span_t;

  function automatic mask_t lanes_below(count_t count);
    return ~(mask_t'('1) << count);
  endfunction

  function automatic span_t span_from(address_t address);
    return '{address[15:4], address[15:4] + 1'b1, lanes_below(count_t'(address[3:0]))};
  endfunction

  // The 16 bytes from lane `start` of the row `first`, which run on into the row `second`.
  function automatic lanes_t join_rows(lanes_t first, lanes_t second, lane_t start);
    mask_t  wraps = lanes_below(count_t'(start));
    lanes_t joined;
    for (int lane = 0; lane < Lanes; lane++) begin
      joined[lane] = wraps[lane] ? second[lane] : first[lane];
    end
    return joined;
  endfunction

endpackage
