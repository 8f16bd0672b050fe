// The grep kernel, laid out as driver/abi/grep.hpp says. Takes a beat of text every clock, until the
// selected lines come faster than they can be copied out. docs/reference/grep.md has the design.
module grep_kernel
  import grep_pkg::*;
(
    input  logic         clk_i,
    input  logic         rst_ni,
    input  logic         param_tvalid_i,
    output logic         param_tready_o,
    input  logic [127:0] param_tdata_i,
    input  logic         in_tvalid_i,
    output logic         in_tready_o,
    input  logic [511:0] in_tdata_i,
    input  logic [ 63:0] in_tkeep_i,
    input  logic         in_tlast_i,
    output logic         out_tvalid_o,
    input  logic         out_tready_i,
    output logic [511:0] out_tdata_o,
    output logic [ 63:0] out_tkeep_o,
    output logic         out_tlast_o,
    output logic         status_tvalid_o,
    input  logic         status_tready_i,
    output logic [ 63:0] status_tdata_o
);

  // How far the input may run ahead of a line that is yet to be copied. With the longest line and
  // the beats on their way, that fits the history.
  localparam logic [8:0] MostBeatsAhead = 128;
  localparam int Events = 32;

  typedef enum logic [2:0] {
    Idle,
    Loading,
    Scanning,
    Padding,   // adds an empty beat to a text of whole ones
    Draining,
    Reporting
  } state_e;

  state_e state_q;
  logic [3:0] nibble_q;
  logic start_q, room_q, lacks_table_q, takes, scans;
  slots_t starting_q, ending_q;
  flags_t flags_q;

  logic unused_params;
  assign unused_params = ^{param_tdata_i[127:67], param_tdata_i[63:48], param_tdata_i[31:16]};

  assign param_tready_o = state_q == Idle;
  assign in_tready_o = state_q == Loading ? nibble_q[0] : state_q == Scanning && room_q;
  assign takes = in_tvalid_i && in_tready_o;
  assign scans = state_q == Padding || (state_q == Scanning && takes);
  assign status_tvalid_o = state_q == Reporting;

  always_ff @(posedge clk_i) begin
    start_q <= param_tvalid_i && param_tready_o;
    unique case (state_q)
      Idle:
      if (param_tvalid_i) begin
        state_q <= Loading;
        starting_q <= ~param_tdata_i[15:0] | 16'b1;
        ending_q <= param_tdata_i[47:32];
        flags_q <= param_tdata_i[66:64];
        nibble_q <= '0;
      end
      Loading:
      if (in_tvalid_i) begin
        nibble_q <= nibble_q + 1'b1;
        lacks_table_q <= nibble_q != '1 || !in_tkeep_i[63];
        if (takes && in_tlast_i) state_q <= Padding;
        else if (nibble_q == '1) state_q <= Scanning;
      end
      Scanning: if (takes && in_tlast_i) state_q <= in_tkeep_i[63] ? Padding : Draining;
      Padding:  state_q <= Draining;
      Draining: if (out_tvalid_o && out_tready_i && out_tlast_o) state_q <= Reporting;
      default:  if (status_tready_i) state_q <= Idle;
    endcase
    if (!rst_ni) state_q <= Idle;
  end

  // A beat of the table holds two rows, and so stays for two clocks.
  logic [511:0] data_q;
  mask_t keep_q;
  logic [3:0] valid_q, row_nibble_q;
  logic row_valid_q;
  logic [8:0] beat_q;
  marks_t marks_q[3];

  always_ff @(posedge clk_i) begin
    if (in_tvalid_i) data_q <= in_tdata_i;
    keep_q <= state_q == Padding ? '0 : in_tkeep_i;
    row_valid_q <= state_q == Loading && in_tvalid_i;
    row_nibble_q <= nibble_q;
    valid_q <= rst_ni ? {valid_q[2:0], scans} : '0;
    if (valid_q[0]) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        marks_q[0].newlines[lane] <= keep_q[lane] && data_q[8*lane+:8] == "\n";
      end
      marks_q[0].text_end <= ~keep_q & {keep_q[Lanes-2:0], 1'b1};
      marks_q[0].last <= !keep_q[Lanes-1];
      beat_q <= beat_q + 1'b1;
    end
    marks_q[1] <= marks_q[0];
    marks_q[2] <= marks_q[1];
    if (start_q) beat_q <= '0;
  end

  mask_t found;
  logic decided_valid, event_valid, event_ready, line_valid, line_ready, too_long;
  logic [$clog2(Events):0] events;
  logic [8:0] copying_beat;
  logic [31:0] counted;
  event_t decided, oldest;
  line_t line;

  grep_matcher u_matcher (
      .clk_i,
      .start_i   (start_q),
      .starting_i(starting_q),
      .ending_i  (ending_q),
      .write_i   (row_valid_q),
      .nibble_i  (row_nibble_q),
      .row_i     (row_nibble_q[0] ? data_q[511:256] : data_q[255:0]),
      .valid_i   (valid_q[0]),
      .data_i    (data_q),
      .found_o   (found)
  );

  grep_selector u_selector (
      .clk_i,
      .rst_ni,
      .start_i   (start_q),
      .invert_i  (flags_q.invert),
      .counting_i(flags_q.count),
      .valid_i   (valid_q[3]),
      .marks_i   (marks_q[2]),
      .found_i   (found),
      .valid_o   (decided_valid),
      .event_o   (decided),
      .counted_o (counted)
  );

  logic event_room;

  omni_fifo #(
      .payload_t(event_t),
      .Depth    (Events)
  ) u_events (
      .clk_i,
      .rst_ni,
      .valid_i(decided_valid),
      .ready_o(event_room),
      .data_i (decided),
      .valid_o(event_valid),
      .ready_i(event_ready),
      .data_o (oldest),
      .count_o(events)
  );

  grep_picker u_picker (
      .clk_i,
      .rst_ni,
      .valid_i(event_valid),
      .ready_o(event_ready),
      .event_i(oldest),
      .valid_o(line_valid),
      .ready_i(line_ready),
      .line_o (line)
  );

  logic [8:0] needed_q;
  logic needs_q;

  always_ff @(posedge clk_i) begin
    needs_q <= !line_ready || line_valid || event_valid;
    needed_q <= !line_ready ? copying_beat : line_valid ? line.end_beat : oldest.beat[8:0];
    room_q <= events < $bits(events)'(Events / 2) &&
        !(needs_q && 9'(beat_q - needed_q) >= MostBeatsAhead);
  end

  logic run_valid, run_ready, run_last;
  logic [511:0] run_data;
  logic [5:0] run_first;
  logic [6:0] run_bytes;

  grep_copier u_copier (
      .clk_i,
      .rst_ni,
      .start_i     (start_q),
      .numbering_i (flags_q.number && !flags_q.count),
      .write_i     (valid_q[0]),
      .write_beat_i(beat_q),
      .write_data_i(data_q),
      .valid_i     (line_valid),
      .ready_o     (line_ready),
      .line_i      (line),
      .end_beat_o  (copying_beat),
      .too_long_o  (too_long),
      .run_valid_o (run_valid),
      .run_ready_i (run_ready),
      .run_data_o  (run_data),
      .run_first_o (run_first),
      .run_bytes_o (run_bytes),
      .run_last_o  (run_last)
  );

  logic unused_empty;

  omni_aligner u_aligner (
      .clk_i,
      .rst_ni,
      .lead_i     ('0),
      .in_valid_i (run_valid),
      .in_ready_o (run_ready),
      .in_data_i  (run_data),
      .in_first_i (run_first),
      .in_bytes_i (run_bytes),
      .in_last_i  (run_last),
      .out_valid_o(out_tvalid_o),
      .out_ready_i(out_tready_i),
      .out_data_o (out_tdata_o),
      .out_keep_o (out_tkeep_o),
      .out_last_o (out_tlast_o),
      .out_empty_o(unused_empty)
  );

  // kBadParams, kOutputTooLarge or kOk.
  assign status_tdata_o = {counted, lacks_table_q ? 32'd1 : too_long ? 32'd3 : 32'd0};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (decided_valid) events_have_room : assert (event_room);
      if (needs_q) history_keeps_the_line : assert (9'(beat_q - needed_q) < 9'd250);
    end
  end
`endif

endmodule
