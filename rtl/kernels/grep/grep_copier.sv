// Keeps the latest 32 KiB of text, and copies lines out of it, each after its number if that is
// wanted. A line takes a clock, one for its number, and one for each beat that it touches.
(* keep_hierarchy *)
module grep_copier
  import grep_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,
    input logic start_i,
    input logic numbering_i,

    input logic         write_i,
    input logic [  8:0] write_beat_i,
    input logic [511:0] write_data_i,

    input  logic        valid_i,
    output logic        ready_o,
    input  line_t       line_i,
    output logic  [8:0] end_beat_o,  // of the line that it has, unless ready_o
    output logic        too_long_o,  // since the start

    // Runs of bytes, as omni_aligner takes them. The last is empty.
    output logic         run_valid_o,
    input  logic         run_ready_i,
    output logic [511:0] run_data_o,
    output logic [  5:0] run_first_o,
    output logic [  6:0] run_bytes_o,
    output logic         run_last_o
);

  localparam logic [31:0] LongestLine = 16384;

  typedef struct packed {
    logic        valid;
    logic [5:0]  first;
    logic [6:0]  bytes;
    logic        last;
    logic        is_number;
    logic [31:0] number;
  } run_t;

  logic owes_number_q, owes_text_q, owes_end_q;
  logic [8:0] beat_q;
  logic [5:0] first_q;
  logic [14:0] reach_q;  // the line's last byte, counted from the start of beat_q
  logic [31:0] number_q;
  logic final_beat;
  run_t run, reading_q;

  assign ready_o = !(owes_number_q || owes_text_q || owes_end_q);
  assign final_beat = reach_q[14:6] == '0;

  always_comb begin
    run = '{valid: !ready_o, last: 1'b1, number: number_q, default: '0};
    if (owes_number_q) begin
      {run.bytes, run.last, run.is_number} = {7'd4, 2'b01};
    end else if (owes_text_q) begin
      run.first = first_q;
      run.bytes = 7'(final_beat ? reach_q[5:0] : 6'd63) - 7'(first_q) + 1'b1;
      run.last  = 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (valid_i && ready_o) begin
      automatic logic too_long = line_i.bytes > LongestLine;
      owes_number_q <= numbering_i && !too_long;
      owes_text_q <= line_i.bytes != '0 && !too_long;
      owes_end_q <= line_i.last;
      {beat_q, first_q} <= line_i.start;
      reach_q <= line_i.bytes[14:0] + 15'(line_i.start[5:0]) - 1'b1;
      number_q <= line_i.number;
      end_beat_o <= line_i.end_beat;
      if (too_long) too_long_o <= 1'b1;
    end else if (run_ready_i) begin
      if (owes_number_q) begin
        owes_number_q <= 1'b0;
      end else if (owes_text_q) begin
        owes_text_q <= !final_beat;
        beat_q <= beat_q + 1'b1;
        first_q <= '0;
        reach_q[14:6] <= reach_q[14:6] - 1'b1;
      end else begin
        owes_end_q <= 1'b0;
      end
    end
    if (start_i) too_long_o <= 1'b0;
    if (!rst_ni) {owes_number_q, owes_text_q, owes_end_q} <= '0;
  end

  // A beat that is read as it is written goes unused.
  (* no_rw_check *) logic [511:0] history_q[512];
  logic [511:0] read_q;

  always_ff @(posedge clk_i) begin
    if (write_i) history_q[write_beat_i] <= write_data_i;
    if (run_ready_i) read_q <= history_q[beat_q];
  end

  always_ff @(posedge clk_i) begin
    if (run_ready_i) begin
      reading_q <= run;
      {run_valid_o, run_first_o} <= {reading_q.valid, reading_q.first};
      {run_bytes_o, run_last_o} <= {reading_q.bytes, reading_q.last};
      run_data_o <= {read_q[511:32], reading_q.is_number ? reading_q.number : read_q[31:0]};
    end
    if (!rst_ni) {reading_q.valid, run_valid_o} <= '0;
  end

endmodule
