// Zeroes the spares of the blocks that dies erase. A block's can be megabytes, so they go a sense's
// worth at a time, between the transfers, and one block after another. An erase ends when both its
// time is up and its spares are zero, and fails if the bus failed a slice.
module nand_eraser
  import abi_pkg::*;
  import shell_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic        on_i,           // while clear, an erase that was left suspended is forgotten
    input logic [ 2:0] sense_bits_i,
    input logic [15:0] block_units_i,

    input logic  erase_valid_i,  // there is room for one of each die
    input wipe_t erase_i,

    output logic  slice_valid_o,
    input  logic  slice_ready_i,
    output wipe_t slice_o,

    input logic wiped_i,  // the oldest slice has left the mover
    input logic wipe_failed_i,

    input  logic   timed_valid_i,
    output logic   timed_ready_o,
    input  label_t timed_i,

    output logic   ended_valid_o,
    input  logic   ended_ready_i,
    output label_t ended_o,

    output logic busy_o
);

  // Enough to keep the mover busy, and few enough that a transfer behind them is hardly late.
  localparam int SlicesInFlight = 4;

  logic waiting, wiping_q, has_slices_q, wiped, meeting_q;
  logic [15:0] slices_left_q;
  logic [$clog2(SlicesInFlight):0] in_flight_q;
  logic [$clog2(SpareBeats * MaxSenseUnits)-1:0] slice_beats_q;
  wipe_t next;

  omni_fifo #(
      .payload_t(wipe_t),
      .Depth    (MaxPlanes)
  ) u_erases (
      .clk_i,
      .rst_ni,
      .valid_i(erase_valid_i),
      .ready_o(),
      .data_i (erase_i),
      .valid_o(waiting),
      .ready_i(!wiping_q),
      .data_o (next),
      .count_o()
  );

  assign slice_valid_o = has_slices_q && in_flight_q != $bits(in_flight_q)'(SlicesInFlight);
  assign wiped = wiping_q && !has_slices_q && in_flight_q == '0;
  assign timed_ready_o = !meeting_q && !ended_valid_o;
  assign busy_o = waiting || wiping_q || meeting_q || ended_valid_o;

  logic sends, failed_q;
  assign sends = slice_valid_o && slice_ready_i;

  always_ff @(posedge clk_i) begin
    if (!wiping_q) begin
      {wiping_q, has_slices_q} <= {2{waiting}};
      slice_o <= next;
      slices_left_q <= block_units_i >> sense_bits_i;
      slice_beats_q <= $bits(slice_beats_q)'(SpareBeats) << sense_bits_i;
      failed_q <= 1'b0;
    end
    if (sends) begin
      slice_o.first <= slice_o.first + beat_address_t'(slice_beats_q);
      slices_left_q <= slices_left_q - 1'b1;
      has_slices_q  <= slices_left_q > 16'd1;
    end
    if (sends != wiped_i) in_flight_q <= sends ? in_flight_q + 1'b1 : in_flight_q - 1'b1;
    if (wiped_i && wipe_failed_i) failed_q <= 1'b1;
    if (wiped && timed_ready_o && !timed_valid_i) wiping_q <= 1'b0;
    if (!rst_ni) {wiping_q, has_slices_q, in_flight_q} <= '0;
  end

  // The end of its time and the end of its slices meet here. The first waits for the second.
  logic [MaxPlanes-1:0] half_done_q;
  logic half_failed_q[MaxPlanes];

  always_ff @(posedge clk_i) begin
    if (meeting_q) half_failed_q[ended_o.plane] <= ended_o.status != FlashOk;
  end

  always_ff @(posedge clk_i) begin
    if (ended_ready_i) ended_valid_o <= 1'b0;
    meeting_q <= timed_ready_o && (timed_valid_i || wiped);
    if (timed_ready_o) begin
      ended_o <= timed_valid_i ? timed_i : slice_o.label;
      if (!timed_valid_i && failed_q) ended_o.status <= FlashFailed;
    end
    if (meeting_q) begin
      half_done_q[ended_o.plane] <= !half_done_q[ended_o.plane];
      ended_valid_o <= half_done_q[ended_o.plane];
      if (half_failed_q[ended_o.plane]) ended_o.status <= FlashFailed;
    end
    if (!rst_ni || !on_i) half_done_q <= '0;
    if (!rst_ni) {meeting_q, ended_valid_o} <= '0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && wiped_i) wiped_slice_was_sent : assert (in_flight_q != '0);
  end
`endif

endmodule
