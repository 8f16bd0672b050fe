// Cuts each message into windows and steps the matcher. Within a message every step brings a live
// window, so what the matcher finds cannot depend on gaps or stalls. After a message, and after
// reset, it steps with empty windows until the matcher has drained.
//
// A message may enter while the one before is still being emitted. It then stays below that one's
// unread literals, with which it shares a RAM.
module lz4c_feeder
  import lz4c_pkg::*;
(
    input  logic         clk_i,
    input  logic         rst_ni,
    input  logic         param_valid_i,
    output logic         param_ready_o,
    input  logic         in_valid_i,
    output logic         in_ready_o,
    input  logic [511:0] in_data_i,
    input  logic [63:0]  in_keep_i,
    input  logic         in_last_i,
    // To the matcher. size_o and too_long_o are final once the last live window has left.
    output logic         step_o,
    output logic         live_o,
    output window_t      window_o,
    output count_t       size_o,
    output logic         too_long_o,
    input  logic         matched_i,      // the matcher has given a message's last sequence
    // From the emitter.
    input  logic         room_i,         // for the sequences of a few more steps
    input  beat_index_t  unread_i,       // it needs no literal below this beat
    input  logic         emitted_i       // it has read a message's last literal
);

  typedef enum logic [1:0] {
    Wipe,
    Idle,
    Feed,
    Drain
  } state_e;

  // Each empty step clears a row of the hash table, once the first has reached it.
  localparam int WipeSteps = BankRows + Lanes;

  state_e state_q;
  logic [$clog2(WipeSteps)-1:0] wiped_q;
  logic older_q;  // the message before is still in the emitter
  logic may_take_q, took_last_q;
  logic [10:0] beats_q;

  logic beat_valid_q;
  logic [7:0][63:0] beat_q;
  logic [7:0][Lanes-1:0] keep_q;
  window_index_t index_q;

  logic sends, ends_beat, takes, full;

  assign sends = beat_valid_q && room_i;
  assign ends_beat = sends && index_q[2:0] == '1;
  assign param_ready_o = state_q == Idle;
  assign in_ready_o = state_q == Feed && !took_last_q && may_take_q && (!beat_valid_q || ends_beat);
  assign takes = in_valid_i && in_ready_o;
  assign full = beats_q[10];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      state_q <= Wipe;
      wiped_q <= '0;
      older_q <= 1'b0;
      beat_valid_q <= 1'b0;
    end else begin
      unique case (state_q)
        Wipe: begin
          wiped_q <= wiped_q + 1'b1;
          if (wiped_q == $bits(wiped_q)'(WipeSteps)) state_q <= Idle;
        end
        Idle:  if (param_valid_i) state_q <= Feed;
        Feed:  if (took_last_q && !beat_valid_q) state_q <= Drain;
        Drain: if (matched_i) state_q <= Idle;
      endcase
      older_q <= matched_i || (older_q && !emitted_i);
      beat_valid_q <= takes ? !full : beat_valid_q && !ends_beat;
    end
  end

  always_ff @(posedge clk_i) begin
    // This is a clock old, but a beat takes eight to send.
    may_take_q <= !older_q || beats_q < 11'(unread_i);
    if (takes) begin
      beat_q <= in_data_i;
      keep_q <= in_keep_i;
      took_last_q <= in_last_i;
      if (!full) beats_q <= beats_q + 1'b1;
      else if (in_keep_i[0]) too_long_o <= 1'b1;
    end
    if (sends) index_q <= index_q + 1'b1;
    if (state_q == Idle) begin
      may_take_q <= 1'b0;
      took_last_q <= 1'b0;
      too_long_o <= 1'b0;
      beats_q <= '0;
      index_q <= '0;
    end
  end

  // Two registers to the matcher: the first picks the window, and the second zeroes its padding.
  logic step_q, live_q;
  window_t picked_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {step_q, live_q, step_o, live_o} <= '0;
    end else begin
      step_q <= sends || state_q == Wipe || (state_q == Drain && room_i && !older_q);
      live_q <= sends;
      step_o <= step_q;
      live_o <= live_q;
    end
  end

  always_ff @(posedge clk_i) begin
    picked_q.index <= index_q;
    picked_q.kept  <= sends ? keep_q[index_q[2:0]] : '0;
    picked_q.bytes <= beat_q[index_q[2:0]];
    if (step_q) begin
      window_o.index <= picked_q.index;
      window_o.kept  <= picked_q.kept;
      for (int i = 0; i < Lanes; i++) begin
        window_o.bytes[i] <= picked_q.kept[i] ? picked_q.bytes[i] : '0;
      end
    end
  end

  // The size is one more than the position of the last byte that is kept.
  always_ff @(posedge clk_i) begin
    if (state_q == Idle) begin
      size_o <= '0;
    end else if (picked_q.kept[Lanes-1]) begin
      size_o <= {14'(picked_q.index) + 1'b1, 3'd0};
    end else if (picked_q.kept[0]) begin
      size_o[2:0] <= 3'($countones(picked_q.kept[Lanes-2:0]));
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      emits_one_message_at_a_time : assert (!(matched_i && older_q));
      finishes_only_while_draining : assert (!matched_i || state_q == Drain);
    end
  end
`endif

endmodule
