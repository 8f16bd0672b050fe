// Joins slots into strings, for the lanes that lie a whole number of slots apart. A slot that
// continues another counts only if that one counted 8 bytes earlier. Two clocks.
(* keep_hierarchy *)
module grep_chain
  import grep_pkg::*;
(
    input  logic         clk_i,
    input  logic         start_i,
    input  slots_t       starting_i,
    input  slots_t       ending_i,
    input  logic         valid_i,
    input  slots_t [7:0] hits_i,
    output logic   [7:0] found_o
);

  slots_t [7:0] matched_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      automatic slots_t matched = matched_q[7];
      for (int step = 0; step < 8; step++) begin
        matched = hits_i[step] & (starting_i | matched << 1);
        matched_q[step] <= matched;
      end
    end
    if (start_i) matched_q[7] <= '1;
    for (int step = 0; step < 8; step++) found_o[step] <= (matched_q[step] & ending_i) != '0;
  end

endmodule
