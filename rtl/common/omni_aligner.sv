// Packs runs of bytes, each anywhere in its beat, into a message with no gaps that starts at byte
// lead_i of its first beat. Takes a beat every clock, but for one clock after a message whose last
// run spills into a further beat. Only a message's last beat can be empty.
module omni_aligner (
    input logic clk_i,
    input logic rst_ni,

    input logic [5:0] lead_i,  // read with a message's first run

    input  logic         in_valid_i,
    output logic         in_ready_o,
    input  logic [511:0] in_data_i,
    input  logic [  5:0] in_first_i,
    input  logic [  6:0] in_bytes_i,
    input  logic         in_last_i,

    output logic         out_valid_o,
    input  logic         out_ready_i,
    output logic [511:0] out_data_o,
    output logic [ 63:0] out_keep_o,
    output logic         out_last_o,
    output logic         out_empty_o
);

  typedef logic [511:0] beat_t;

  // Where a run lands in the beat that is being built.
  typedef struct packed {
    logic [5:0] lead;   // the beat's first kept byte
    logic [5:0] start;
    logic       fills;  // the run reaches the end of the beat
    logic [5:0] stop;   // where the next run starts, in this beat or the next
    logic       last;
  } landing_t;

  function automatic beat_t rotate_down(beat_t data, logic [5:0] bytes);
    return beat_t'({data, data} >> {bytes, 3'b0});
  endfunction

  function automatic logic [63:0] keep_first(logic [6:0] bytes);
    return ~({64{1'b1}} << bytes);
  endfunction

  logic advance, spilled_q;
  assign advance = !out_valid_o || out_ready_i;
  assign in_ready_o = advance && !spilled_q;

  // Stage 1 places the run, and stage 2 turns it to that place.
  logic fresh_q, placed_valid_q, turned_valid_q;
  logic [5:0] turn_q;
  landing_t placed_q, turned_q;
  beat_t placed_data_q, turned_data_q;

  logic [5:0] start;
  assign start = fresh_q ? lead_i : placed_q.stop;

  always_ff @(posedge clk_i) begin
    if (in_ready_o) begin
      turned_valid_q <= placed_valid_q;
      placed_valid_q <= in_valid_i;
      if (placed_valid_q) begin
        turned_q <= placed_q;
        turned_data_q <= rotate_down(placed_data_q, turn_q);
      end
      if (in_valid_i) begin
        fresh_q <= in_last_i;
        turn_q <= in_first_i - start;
        placed_data_q <= in_data_i;
        placed_q.lead <= fresh_q ? lead_i : placed_q.fills ? '0 : placed_q.lead;
        placed_q.start <= start;
        {placed_q.fills, placed_q.stop} <= 7'(start) + in_bytes_i;
        placed_q.last <= in_last_i;
      end
    end
    if (!rst_ni) begin
      fresh_q <= 1'b1;
      placed_valid_q <= 1'b0;
      turned_valid_q <= 1'b0;
    end
  end

  // Stage 3 joins it to the bytes that are held.
  beat_t held_q;
  logic [5:0] held_bytes_q;

  logic spills;
  assign spills = turned_q.fills && turned_q.stop != '0;

  always_ff @(posedge clk_i) begin
    if (advance) begin
      out_valid_o <= 1'b0;
      if (spilled_q) begin
        spilled_q   <= 1'b0;
        out_valid_o <= 1'b1;
        out_data_o  <= held_q;
        out_keep_o  <= keep_first(7'(held_bytes_q));
        out_last_o  <= 1'b1;
      end else if (turned_valid_q) begin
        automatic beat_t arriving = {512{1'b1}} << {turned_q.start, 3'b0};
        automatic beat_t joined = held_q & ~arriving | turned_data_q & arriving;
        held_q <= turned_q.fills ? turned_data_q : joined;
        held_bytes_q <= turned_q.stop;
        spilled_q <= turned_q.last && spills;
        out_valid_o <= turned_q.fills || turned_q.last;
        out_data_o <= joined;
        out_keep_o <= keep_first({turned_q.fills, turned_q.stop}) & ~keep_first(7'(turned_q.lead));
        out_last_o <= turned_q.last && !spills;
        out_empty_o <= !turned_q.fills && turned_q.stop == turned_q.lead;
      end
    end
    if (!rst_ni) begin
      spilled_q   <= 1'b0;
      out_valid_o <= 1'b0;
    end
  end

endmodule
