// Carries out a copy every clock, with no stalls: reads the match, puts it beside the literals, and
// writes both to the history and to the output. Three clocks lie between a read and its write.
//
// Each output lane picks its byte from any lane of the read. So a match that overlaps itself still
// gives 16 bytes a step: the lanes go round and round its first `period` bytes.
module lz4d_copier
  import lz4d_pkg::*;
(
    input  logic     clk_i,
    input  logic     rst_ni,
    input  logic     valid_i,
    input  copy_t    copy_i,
    output logic     valid_o,
    output written_t written_o
);

  typedef lane_t [15:0][Lanes-1:0] remainder_table_t;

  function automatic remainder_table_t remainders();
    remainder_table_t result;
    for (int period = 0; period < 16; period++) begin
      for (int index = 0; index < Lanes; index++) begin
        result[period][index] = lane_t'(period == 0 ? index : index % period);
      end
    end
    return result;
  endfunction

  localparam remainder_table_t Remainder = remainders();

  function automatic mask_t lanes_from(lane_t start, count_t count);
    return mask_t'(({2{lanes_below(count)}} << start) >> Lanes);
  endfunction

  // In two steps of four ways, each of which is one LUT a bit.
  function automatic lanes_t turned(lanes_t lanes, lane_t turn);
    lanes_t coarse = lanes_t'({2{lanes}} >> {turn[3:2], 5'b0});
    return lanes_t'({2{coarse}} >> {turn[1:0], 3'b0});
  endfunction

  logic [2:0] valid_q;

  // Clock 1: the read starts.
  copy_t asked_q;
  span_t read_span_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      asked_q <= copy_i;
      read_span_q <= span_from(copy_i.source);
    end
  end

  // Clock 2: the literals move to their output lanes.
  /* verilator lint_off UNUSEDSIGNAL */  // each clock uses up some fields
  copy_t reading_q, writing_q;
  /* verilator lint_on UNUSEDSIGNAL */
  lane_t [Lanes-1:0] match_index_q;

  always_ff @(posedge clk_i) begin
    if (valid_q[0]) begin
      reading_q <= asked_q;
      reading_q.lanes <= turned(asked_q.lanes, asked_q.literal_turn);
      for (int lane = 0; lane < Lanes; lane++) begin
        match_index_q[lane] <= Remainder[asked_q.period][lane_t'(lane)-asked_q.match_lane];
      end
    end
  end

  // Clock 3: the read arrives, and every lane knows what to take and where to put it.
  lane_t [Lanes-1:0] pick_q;
  mask_t is_literal_q, write_q;
  span_t write_span_q;

  always_ff @(posedge clk_i) begin
    if (valid_q[1]) begin
      writing_q <= reading_q;
      for (int lane = 0; lane < Lanes; lane++) begin
        pick_q[lane] <= reading_q.source[3:0] + match_index_q[lane];
      end
      is_literal_q <= lanes_from(reading_q.target[3:0], reading_q.literals);
      write_q <= lanes_from(reading_q.target[3:0], reading_q.bytes);
      write_span_q <= span_from(reading_q.target);
    end else begin
      write_q <= '0;
    end
  end

  // Clock 4: the write.
  lanes_t read_lanes, new_lanes;

  always_comb begin
    new_lanes = 'x;  // an idle kernel costs a simulator nothing
    if (valid_q[2]) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        new_lanes[lane] = is_literal_q[lane] ? writing_q.lanes[lane] : read_lanes[pick_q[lane]];
      end
    end
  end

  lz4d_history u_history (
      .clk_i,
      .read_i       (valid_q[0]),
      .read_span_i  (read_span_q),
      .read_lanes_o (read_lanes),
      .write_i      (write_q),
      .write_span_i (write_span_q),
      .write_lanes_i(new_lanes)
  );

  always_ff @(posedge clk_i) begin
    if (valid_q[2]) begin
      written_o <= '{
          lanes: new_lanes,
          mask: write_q,
          start: writing_q.target[3:0],
          fills_row: 5'(writing_q.target[3:0]) + writing_q.bytes >= 5'(Lanes),
          last: writing_q.last,
          code: writing_q.code
      };
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_q <= '0;
      valid_o <= 1'b0;
    end else begin
      valid_q <= {valid_q[1:0], valid_i};
      valid_o <= valid_q[2] && !writing_q.rehearsal;
    end
  end

endmodule
