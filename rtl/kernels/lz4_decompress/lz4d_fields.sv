// Picks the offset and the match length out of each bite, and finds the bite in which the block
// ends: exactly one does. Drops those after it. Two clocks, with no stalls.
module lz4d_fields
  import lz4d_pkg::*;
(
    input  logic      clk_i,
    input  logic      rst_ni,
    input  logic      valid_i,
    input  bite_t     bite_i,
    output logic      valid_o,
    output sequence_t sequence_o
);

  localparam length_t MinMatch = 4;
  localparam length_t LongMatch = MinMatch + 15;

  // Clock 1: the three bytes after the literals.
  logic valid_q, last_q, ends_at_match_q;
  lane_t literal_lane_q;
  logic [2:0][7:0] tail_q;
  /* verilator lint_off UNUSEDSIGNAL */  // its positions have served
  bite_t bite_q;
  /* verilator lint_on UNUSEDSIGNAL */

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      automatic logic [4:0] tail = 5'(bite_i.start) + bite_i.literals + 5'(bite_i.has_token);
      for (int i = 0; i < 3; i++) begin
        automatic lanes_t shifted = lanes_t'({bite_i.lanes, bite_i.lanes} >> (8 * i));
        tail_q[i] <= shifted[tail[3:0]];
      end
      bite_q <= bite_i;
      literal_lane_q <= bite_i.start + lane_t'(bite_i.has_token);
      last_q <= 6'(bite_i.finish) > bite_i.block_end;
      // The one proper end: after a run of literals, where an offset would be.
      ends_at_match_q <= bite_i.has_match && 6'(tail) == bite_i.block_end;
    end
  end

  // Clock 2: the length.
  always_ff @(posedge clk_i) begin
    if (valid_q) begin
      sequence_o.piece.lanes <= bite_q.lanes;
      sequence_o.piece.literal_lane <= literal_lane_q;
      sequence_o.piece.literals <= bite_q.literals;
      sequence_o.piece.extends_match <= bite_q.extends_match;
      sequence_o.piece.last <= last_q;
      if (!bite_q.extends_match) sequence_o.piece.offset <= tail_q[1:0];
      sequence_o.malformed <= bite_q.run_too_long || (last_q && !ends_at_match_q);
      sequence_o.limit <= bite_q.limit;

      if (last_q || !(bite_q.has_match || bite_q.extends_match)) sequence_o.match <= '0;
      else if (bite_q.extends_match) sequence_o.match <= length_t'(tail_q[0]);
      else if (bite_q.match_nibble == '1) sequence_o.match <= LongMatch + length_t'(tail_q[2]);
      else sequence_o.match <= MinMatch + length_t'(bite_q.match_nibble);
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_q <= 1'b0;
      valid_o <= 1'b0;
    end else begin
      valid_q <= valid_i && 6'(bite_i.start) <= bite_i.block_end;
      valid_o <= valid_q;
    end
  end

endmodule
