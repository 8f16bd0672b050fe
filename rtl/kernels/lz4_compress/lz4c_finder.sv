// Proposes one candidate for each window, at age CandidateAge. Every lane hashes its five bytes,
// every bank serves the last lane that asks for it, and the banks' bids meet in a knockout.
//
// A message sees only entries of its own epoch. Each step between two messages empties a row of
// every bank, and there are enough of them to empty all rows before an epoch comes round again.
module lz4c_finder
  import lz4c_pkg::*;
(
    input  logic                  clk_i,
    input  logic                  rst_ni,
    input  logic                  step_i,
    input  logic [6:2]            live_i,      // by age
    input  window_index_t         index_i,
    input  logic [Lanes-1:0][7:0] bytes_i,
    output candidate_t            candidate_o
);

  localparam int EpochBits = 5;
  localparam int Rounds = $clog2(Banks);

  // Messages are at least MatchAge steps apart.
  if (MatchAge * 2 ** EpochBits < BankRows) begin : gen_too_few_epochs
    $error("an entry could outlive a round of epochs");
  end

  typedef struct packed {
    row_t              row;
    logic [Rounds-1:0] bank;
  } hash_t;

  // Each bit is the XOR of at most six of the 40 bits, which is one LUT.
  function automatic hash_t hash(logic [8*HashedBytes-1:0] key);
    return $bits(hash_t)'(key ^ key >> 7 ^ key >> 13 ^ key >> 18 ^ key >> 24 ^ key >> 29);
  endfunction

  logic [EpochBits-1:0] epoch_q;
  row_t clear_row_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      epoch_q <= '0;
      clear_row_q <= '0;
    end else if (step_i) begin
      // The message's last window is leaving the banks' comparison.
      if (live_i[6] && !live_i[5]) epoch_q <= epoch_q + 1'b1;
      if (!live_i[2]) clear_row_q <= clear_row_q + 1'b1;
    end
  end

  logic [Lanes-1:0][7:0] bytes_q;  // age 1
  hash_t [Lanes-1:0] hashes_q;  // age 2
  row_t [Lanes-1:0] rows_q;  // age 3
  logic [3*Lanes-1:0][1:0] sketches_q;  // age 3, then the two windows that follow it
  window_index_t [4:1] index_q;

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      automatic logic [2*Lanes-1:0][7:0] bytes = {bytes_i, bytes_q};
      for (int i = 0; i < Lanes; i++) begin
        automatic logic [3:0][1:0] pairs = bytes_i[i];
        hashes_q[i] <= hash(bytes[i+:HashedBytes]);
        rows_q[i] <= live_i[2] ? hashes_q[i].row : clear_row_q;
        sketches_q[2*Lanes+i] <= pairs[0] ^ pairs[1] ^ pairs[2] ^ pairs[3];
      end
      sketches_q[2*Lanes-1:0] <= sketches_q[3*Lanes-1:Lanes];
      index_q <= {index_q[3:1], index_i};
      bytes_q <= bytes_i;
    end
  end

  // A binary heap: the banks bid at its leaves, at age 8, and node n takes the best of 2n and 2n+1.
  bid_t bids[1:2*Banks-1];

  for (genvar b = 0; b < Banks; b++) begin : gen_bank
    logic granted_q;  // age 3
    lane_t winner_q;
    logic asked_q;  // age 4
    lane_t lane_q;
    row_t row_q;
    sketch_t sketch_q;

    always_ff @(posedge clk_i) begin
      if (step_i) begin
        automatic logic [Lanes+SketchBytes-1:0][1:0] shifted = sketches_q;
        granted_q <= 1'b0;
        winner_q  <= '0;
        for (int i = 0; i < Lanes; i++) begin
          if (hashes_q[i].bank == b) {granted_q, winner_q} <= {1'b1, lane_t'(i)};
        end
        if (winner_q[2]) shifted >>= 8;
        asked_q <= granted_q && live_i[3];
        lane_q <= winner_q;
        row_q <= rows_q[winner_q];
        sketch_q <= shifted[5'(winner_q[1:0])+:SketchBytes];
      end
    end

    lz4c_bank #(
        .EpochBits(EpochBits)
    ) u_bank (
        .clk_i,
        .step_i,
        .epoch_i (epoch_q),
        .asked_i (asked_q),
        .clear_i (!live_i[4]),
        .row_i   (row_q),
        .window_i(index_q[4]),
        .lane_i  (lane_q),
        .sketch_i(sketch_q),
        .bid_o   (bids[Banks+b])
    );
  end

  for (genvar n = 1; n < Banks; n++) begin : gen_knockout
    bid_t best_q;
    always_ff @(posedge clk_i) begin
      if (step_i) best_q <= bids[2*n].rank > bids[2*n+1].rank ? bids[2*n] : bids[2*n+1];
    end
    assign bids[n] = best_q;
  end

  always_ff @(posedge clk_i) begin
    if (step_i) begin
      candidate_o.found <= bids[1].rank.length != '0;
      candidate_o.lane <= bids[1].rank.lane;
      candidate_o.span_source <= 17'(bids[1].source) - 17'({1'b1, bids[1].rank.lane});
    end
  end

endmodule
