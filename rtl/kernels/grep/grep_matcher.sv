// Finds the lanes in which a string ends. Takes a beat every clock, and answers three clocks later.
// Anything may come before a message's text, since its first line is selected in any case.
module grep_matcher
  import grep_pkg::*;
(
    input  logic         clk_i,
    input  logic         start_i,
    input  slots_t       starting_i,  // these two are steady during a message
    input  slots_t       ending_i,
    input  logic         write_i,
    input  logic [  3:0] nibble_i,
    input  row_t         row_i,
    input  logic         valid_i,
    input  logic [511:0] data_i,
    output mask_t        found_o
);

  localparam int Behind = SlotCells - 1;

  row_t halves[Lanes];
  slots_t hits[Lanes];
  logic hits_valid_q;

  always_ff @(posedge clk_i) hits_valid_q <= valid_i;

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_lanes
    row_t seen;

    grep_lookup u_lookup (
        .clk_i,
        .write_i,
        .nibble_i,
        .row_i,
        .byte_i  (data_i[8*lane+:8]),
        .halves_o(halves[lane])
    );

    for (genvar index = 0; index < SlotCells; index++) begin : gen_cells
      localparam int From = (lane + index - Behind + Lanes) % Lanes;

      if (lane + index >= Behind) begin : gen_this_beat
        assign {seen.low[index], seen.high[index]} = {
          halves[From].low[index], halves[From].high[index]
        };
      end else begin : gen_beat_before
        slots_t accepted_q;

        always_ff @(posedge clk_i) begin
          if (valid_i) accepted_q <= halves[From].low[index] & halves[From].high[index];
          if (start_i) accepted_q <= '1;
        end

        assign {seen.low[index], seen.high[index]} = {2{accepted_q}};
      end
    end

    grep_cells u_cells (
        .clk_i,
        .halves_i(seen),
        .hit_o   (hits[lane])
    );
  end

  for (genvar first = 0; first < SlotCells; first++) begin : gen_chains
    slots_t [7:0] own_hits;
    logic   [7:0] found;

    for (genvar step = 0; step < 8; step++) begin : gen_steps
      assign own_hits[step] = hits[first+SlotCells*step];
      assign found_o[first+SlotCells*step] = found[step];
    end

    grep_chain u_chain (
        .clk_i,
        .start_i,
        .starting_i,
        .ending_i,
        .valid_i(hits_valid_q),
        .hits_i (own_hits),
        .found_o(found)
    );
  end

endmodule
