// Gives each step its addresses, and holds it until the bytes that it reads are in the history.
//
// The copier writes a step's bytes in time for a step that starts three clocks later. Whether a
// step reads what the two before it write depends only on sizes and offsets, so that is worked out
// ahead, and the decision to start is a single gate. A match that reads its own step's literals
// goes through twice: a rehearsal first puts them in the history.
module lz4d_scheduler
  import lz4d_pkg::*;
(
    input  logic  clk_i,
    input  logic  rst_ni,
    input  logic  valid_i,
    output logic  ready_o,
    input  step_t step_i,
    input  logic  room_i,   // a copy may start
    output logic  valid_o,
    output copy_t copy_o
);

  typedef logic [5:0] reach_t;

  // Clock 1: the target, and the bytes from each of the two steps before to the end of this one.
  logic placed_valid_q;
  step_t placed_q;
  address_t position_q, target_q, distance_q;
  reach_t reach_one_q, reach_two_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      position_q <= '0;
      placed_q.bytes <= '0;
      reach_one_q <= '0;
    end else if (valid_i && ready_o) begin
      position_q <= step_i.last ? '0 : position_q + address_t'(step_i.bytes);
      placed_q.bytes <= step_i.bytes;
      reach_one_q <= reach_t'(step_i.bytes) + reach_t'(placed_q.bytes);
    end
    if (valid_i && ready_o) begin
      placed_q.lanes <= step_i.lanes;
      placed_q.literal_lane <= step_i.literal_lane;
      placed_q.literals <= step_i.literals;
      placed_q.offset <= step_i.offset;
      placed_q.last <= step_i.last;
      placed_q.code <= step_i.code;
      target_q <= position_q;
      distance_q <= step_i.offset - address_t'(step_i.literals);
      reach_two_q <= reach_t'(step_i.bytes) + reach_one_q;
    end
  end

  // Clock 2: the source, and whom it waits for.
  logic waiting_q, needs_previous_q, needs_second_q;
  logic [1:0] started_q;  // on each of the last two clocks
  logic near, blocked;
  reach_t near_offset;

  assign near = placed_q.bytes != placed_q.literals && placed_q.offset[15:6] == '0;
  assign near_offset = placed_q.offset[5:0];
  assign blocked = needs_previous_q ? started_q != '0 : needs_second_q && started_q == '1;
  assign valid_o = waiting_q && room_i && (copy_o.rehearsal || !blocked);
  assign ready_o = !waiting_q || (valid_o && !copy_o.rehearsal);

  always_ff @(posedge clk_i) begin
    if (placed_valid_q && ready_o) begin
      copy_o <= '{
          lanes: placed_q.lanes,
          literal_turn: placed_q.literal_lane - target_q[3:0],
          literals: placed_q.literals,
          bytes: placed_q.bytes,
          target: target_q,
          source: target_q - distance_q,
          match_lane: target_q[3:0] + placed_q.literals[3:0],
          period: placed_q.offset[15:4] == '0 ? placed_q.offset[3:0] : '0,
          rehearsal: near && placed_q.literals != '0 && near_offset < reach_t'(placed_q.bytes),
          last: placed_q.last,
          code: placed_q.code
      };
      needs_previous_q <= near && near_offset < reach_one_q;
      needs_second_q <= near && near_offset < reach_two_q;
    end else if (valid_o) begin
      copy_o.rehearsal <= 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      placed_valid_q <= 1'b0;
      waiting_q <= 1'b0;
      started_q <= '0;
    end else begin
      if (ready_o) begin
        placed_valid_q <= valid_i;
        waiting_q <= placed_valid_q;
      end
      started_q <= {started_q[0], valid_o};
    end
  end

`ifndef SYNTHESIS
  logic [22:0] produced_q, before_q;  // the addresses wrap, and these do not

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      produced_q <= '0;
    end else if (valid_i && ready_o) begin
      produced_q <= step_i.last ? '0 : produced_q + 23'(step_i.bytes);
      before_q   <= produced_q;
    end
    if (rst_ni && placed_valid_q && placed_q.bytes != placed_q.literals) begin
      reads_only_this_block :
      assert (placed_q.offset != '0 &&
              23'(placed_q.offset) <= before_q + 23'(placed_q.literals));
    end
  end
`endif

endmodule
