// Works out the place and the number of each selected line of a beat, in six clocks a line.
(* keep_hierarchy *)
module grep_picker
  import grep_pkg::*;
(
    input  logic   clk_i,
    input  logic   rst_ni,
    input  logic   valid_i,
    output logic   ready_o,
    input  event_t event_i,
    output logic   valid_o,
    input  logic   ready_i,
    output line_t  line_o
);

  logic [5:0] step_q;  // one bit for each
  mask_t done_q, pending_q, later_q, earlier_q, previous_q;
  tallies_t tallies_q;
  logic [6:0] earlier_lines_q;
  logic [5:0] end_lane_q;
  logic more_q, follows_q;
  logic [31:0] before_start_q, end_q;

  logic hands_over;
  assign hands_over = step_q[5] && !valid_o;
  assign ready_o = hands_over && !more_q;

  always_ff @(posedge clk_i) begin
    if (step_q[0] && valid_i) pending_q <= event_i.selected & ~done_q;
    if (step_q[1]) later_q <= above_lowest(pending_q);
    if (step_q[2]) begin
      automatic mask_t own = pending_q & ~later_q;
      earlier_q <= event_i.ends & ~later_q & ~own;
      end_lane_q <= lane_of(own);
      more_q <= (pending_q & later_q) != '0;
    end
    if (step_q[3]) begin
      previous_q <= only_highest(earlier_q);
      follows_q  <= earlier_q != '0;
      tallies_q  <= tally(earlier_q);
    end
    if (step_q[4]) begin
      before_start_q <= follows_q ? {event_i.beat, lane_of(previous_q)} : event_i.open_line - 1'b1;
      // The last line has no newline.
      end_q <= {event_i.beat, end_lane_q} - 32'(event_i.last && !more_q);
      earlier_lines_q <= total(tallies_q);
    end
    if (hands_over) begin
      line_o <= '{
          start: before_start_q[14:0] + 1'b1,
          bytes: end_q - before_start_q,
          number: event_i.newlines + 32'(earlier_lines_q),
          end_beat: event_i.beat[8:0],
          last: event_i.last && !more_q
      };
      done_q <= more_q ? ~later_q : '0;
    end

    if (ready_i) valid_o <= 1'b0;
    if (hands_over) valid_o <= 1'b1;
    if (step_q[0] ? valid_i : !step_q[5] || hands_over) step_q <= {step_q[4:0], step_q[5]};
    if (!rst_ni) begin
      step_q  <= 6'b1;
      done_q  <= '0;
      valid_o <= 1'b0;
    end
  end

endmodule
