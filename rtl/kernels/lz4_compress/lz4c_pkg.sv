// The types and constants of the LZ4 compressor. hls/kernels/lz4_compress is the same algorithm in
// C++, and docs/reference/lz4-compress.md describes it.
//
// The matcher's stages move in lock step, a window for each step. A window's age is the number of
// steps since it entered, and a register is said to have the age of the window that it describes.
package lz4c_pkg;

  localparam int Lanes = 8;  // the bytes of a window
  localparam int Banks = 16;
  localparam int BankRows = 512;
  localparam int HashedBytes = 5;
  localparam int SketchBytes = 16;

  // A span is what a candidate is compared over: the window behind its own, then ReachWindows.
  localparam int ReachWindows = 6;
  localparam int SpanBytes = Lanes * (1 + ReachWindows);

  localparam int MinMatch = 4;
  localparam int LastLiterals = 5;
  localparam int LastMatchMargin = 12;

  localparam int RamLatency = 4;  // of lz4c_byte_ram
  localparam int CandidateAge = 13;
  localparam int CompareAge = CandidateAge + 1 + RamLatency;
  localparam int MatchAge = CompareAge + 4;

  // The most literals that the emitter copies in a clock.
  localparam int CopyBytes = 32;
  // A byte of a token or a length, the literals, an offset and a byte of a length.
  localparam int ChunkBytes = 1 + CopyBytes + 3;

  typedef logic [15:0] position_t;
  typedef logic [16:0] count_t;  // 0 to 65,536
  typedef logic [12:0] window_index_t;
  typedef logic [9:0] beat_index_t;
  typedef logic [2:0] lane_t;
  typedef logic [5:0] span_index_t;
  typedef logic [$clog2(BankRows)-1:0] row_t;
  typedef logic [SketchBytes-1:0][1:0] sketch_t;

  // Bytes past the end of the message are zero and not kept.
  typedef struct packed {
    window_index_t         index;
    logic [Lanes-1:0]      kept;
    logic [Lanes-1:0][7:0] bytes;
  } window_t;

  // A bank's answer to a lane. The highest rank wins the window.
  typedef struct packed {
    logic [4:0] length;  // by the sketches; 0 if the bank has nothing
    lane_t      lane;
  } rank_t;

  typedef struct packed {
    rank_t     rank;
    position_t source;
  } bid_t;

  typedef struct packed {
    logic        found;
    lane_t       lane;
    logic [16:0] span_source;  // what the span's first byte is compared with; may be negative
  } candidate_t;

  // The bytes of the span from start up to stop repeat those offset before them.
  typedef struct packed {
    logic          usable;  // long enough, and far enough from the end, to be a new match
    logic [3:0]    start;
    span_index_t   stop;
    position_t     offset;
    window_index_t window;  // the first of the span
  } match_t;

  // An LZ4 sequence. A block's last has literals only.
  typedef struct packed {
    position_t first_literal;
    count_t    literals;
    position_t length_code;    // the match's length less MinMatch
    position_t offset;
    logic      last;
    logic      too_long;       // with last: the message was cut short
  } sequence_t;

  // One clock's worth of a block: a head byte, literals and a tail, each of which may be absent.
  typedef struct packed {
    logic            has_head;
    logic [7:0]      head;
    logic [5:0]      body_bytes;  // the head and the literals
    logic [1:0]      tail_bytes;
    logic [2:0][7:0] tail;
    logic            closes;      // has no bytes, and ends the block
    logic            too_long;
  } piece_t;

  // A piece with its bytes in place.
  typedef struct packed {
    logic [ChunkBytes-1:0][7:0] bytes;
    logic [5:0]                 count;
    logic                       closes;
    logic                       too_long;
  } chunk_t;

  // Turns a ring of 64 bytes towards byte 0 by `times` * `bytes`, where `bytes` is a constant of
  // either sign. That is one LUT for each bit.
  function automatic logic [511:0] turn(logic [511:0] ring, logic [1:0] times, int bytes);
    logic [1023:0] twice = {ring, ring};
    if (times[1]) return times[0] ? twice[8*(3*bytes&63)+:512] : twice[8*(2*bytes&63)+:512];
    return times[0] ? twice[8*(bytes&63)+:512] : ring;
  endfunction

endpackage
