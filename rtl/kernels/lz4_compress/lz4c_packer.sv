// Packs chunks into full beats, a chunk every clock. A closing chunk sends what is left, which may
// be nothing, as the last beat, and the status follows once that beat has been taken.
module lz4c_packer
  import lz4c_pkg::*;
(
    input  logic         clk_i,
    input  logic         rst_ni,
    output logic         advance_o,       // the whole emitter moves; one gate from registers
    input  logic         valid_i,
    input  chunk_t       chunk_i,
    output logic         out_valid_o,
    input  logic         out_ready_i,
    output logic [511:0] out_data_o,
    output logic [63:0]  out_keep_o,
    output logic         out_last_o,
    output logic         status_valid_o,
    input  logic         status_ready_i,
    output logic [63:0]  status_o
);

  localparam logic [31:0] CodeOk = 0;
  localparam logic [31:0] CodeBadParams = 1;

  typedef struct packed {
    logic [63:0][7:0] bytes;
    logic [63:0]      keep;
    logic             last;
  } beat_t;

  // What becomes of a chunk, worked out from the length of the block before it.
  typedef struct packed {
    count_t at;
    logic   fills;     // it completes a beat
    logic   closes;
    logic   too_long;
  } place_t;

  // Two clocks turn the chunk to its place in a beat. What does not fit wraps round to the front.
  count_t length_q;
  logic [1:0] valid_q;
  place_t [1:0] places_q;
  logic [511:0] nudged_q;
  logic [63:0][7:0] placed_q;
  logic [63:0] earlier_q;  // the bytes of the beat that came before this chunk

  always_ff @(posedge clk_i) begin
    if (advance_o && valid_i) begin
      places_q[0] <= '{
          at: length_q,
          fills: 7'(length_q[5:0]) + 7'(chunk_i.count) >= 7'd64,
          closes: chunk_i.closes,
          too_long: chunk_i.too_long
      };
      length_q <= chunk_i.closes ? '0 : length_q + count_t'(chunk_i.count);
      nudged_q <= turn(turn(512'(chunk_i.bytes), length_q[1:0], -1), length_q[3:2], -4);
    end
    if (advance_o && valid_q[0]) begin
      places_q[1] <= places_q[0];
      placed_q <= turn(nudged_q, places_q[0].at[5:4], -16);
      earlier_q <= ~({64{1'b1}} << places_q[0].at[5:0]);
    end
    if (advance_o) valid_q <= {valid_q[0], valid_i};
    if (!rst_ni) {length_q, valid_q} <= '0;
  end

  logic [63:0][7:0] partial_q;
  logic beat_valid_q, beat_ready;
  beat_t beat_q;
  logic closing_q;  // from a closing chunk until its status is taken

  assign advance_o = beat_ready && !closing_q;

  always_ff @(posedge clk_i) begin
    if (advance_o && valid_q[1]) begin
      for (int i = 0; i < 64; i++) begin
        beat_q.bytes[i] <= earlier_q[i] ? partial_q[i] : placed_q[i];
        if (!earlier_q[i] || places_q[1].fills) partial_q[i] <= placed_q[i];
      end
      beat_q.keep <= places_q[1].closes ? earlier_q : '1;
      beat_q.last <= places_q[1].closes;
      status_o <= places_q[1].too_long ? {32'd0, CodeBadParams} : {32'(places_q[1].at), CodeOk};
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {beat_valid_q, closing_q, status_valid_o} <= '0;
    end else begin
      if (beat_ready) beat_valid_q <= 1'b0;
      if (advance_o && valid_q[1]) begin
        beat_valid_q <= places_q[1].fills || places_q[1].closes;
        closing_q <= places_q[1].closes;
      end
      if (out_valid_o && out_ready_i && out_last_o) status_valid_o <= 1'b1;
      if (status_valid_o && status_ready_i) {closing_q, status_valid_o} <= '0;
    end
  end

  omni_skid #(
      .payload_t(beat_t)
  ) u_output (
      .clk_i,
      .rst_ni,
      .valid_i(beat_valid_q),
      .ready_o(beat_ready),
      .data_i (beat_q),
      .valid_o(out_valid_o),
      .ready_i(out_ready_i),
      .data_o ({out_data_o, out_keep_o, out_last_o})
  );

endmodule
