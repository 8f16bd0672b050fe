// One bank of the hash table. Each step it may swap an entry for a new one, and four steps later it
// bids with the old. The RAM reads before it writes, so every window sees all those before it.
(* keep_hierarchy *)
module lz4c_bank
  import lz4c_pkg::*;
#(
    parameter int EpochBits = 5
) (
    input  logic                 clk_i,
    input  logic                 step_i,
    input  logic [EpochBits-1:0] epoch_i,   // steady while a message's windows are here
    input  logic                 asked_i,   // swap the entry at row_i
    input  logic                 clear_i,   // or else empty it
    input  row_t                 row_i,
    input  window_index_t        window_i,
    input  lane_t                lane_i,
    input  sketch_t              sketch_i,
    output bid_t                 bid_o
);

  typedef struct packed {
    logic                 used;
    logic [EpochBits-1:0] epoch;
    position_t            position;
    sketch_t              sketch;
  } entry_t;

  typedef struct packed {
    logic    asked;
    lane_t   lane;
    sketch_t sketch;
  } request_t;

  logic [$bits(entry_t)-1:0] entries_q[BankRows];
  entry_t read_q, old_q;
  request_t reading_q, request_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      read_q <= entries_q[row_i];
      if (asked_i || clear_i) entries_q[row_i] <= {asked_i, epoch_i, window_i, lane_i, sketch_i};
      reading_q <= '{asked: asked_i, lane: lane_i, sketch: sketch_i};
      old_q <= read_q;
      request_q <= reading_q;
    end
  end

  logic hit_q;
  logic [SketchBytes-1:0] differs_q;
  lane_t lane_q;
  position_t source_q;

  function automatic logic [4:0] common_bytes(logic [SketchBytes-1:0] differs);
    logic [4:0] bytes = 5'(SketchBytes);
    for (int i = SketchBytes - 1; i >= 0; i--) if (differs[i]) bytes = 5'(i);
    return bytes;
  endfunction

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      hit_q <= request_q.asked && old_q.used && old_q.epoch == epoch_i;
      for (int i = 0; i < SketchBytes; i++) differs_q[i] <= old_q.sketch[i] != request_q.sketch[i];
      lane_q <= request_q.lane;
      source_q <= old_q.position;

      bid_o.rank.length <= hit_q && differs_q[HashedBytes-1:0] == '0 ? common_bytes(differs_q) : '0;
      bid_o.rank.lane <= lane_q;
      bid_o.source <= source_q;
    end
  end

endmodule
