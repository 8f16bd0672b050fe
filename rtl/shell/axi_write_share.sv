// Lets several writers use one port, a burst each in turn. A writer must have all of a burst's
// beats at hand when it announces it, as axi_writer does.
module axi_write_share
  import shell_pkg::*;
#(
    parameter int Writers = 2
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic         [Writers-1:0] burst_valid_i,
    output logic         [Writers-1:0] burst_ready_o,
    input  burst_place_t [Writers-1:0] burst_i,

    input  logic        [Writers-1:0] beat_valid_i,
    output logic        [Writers-1:0] beat_ready_o,
    input  write_beat_t               beat_i      [Writers],

    output logic [Writers-1:0] answer_valid_o,
    input  logic [Writers-1:0] answer_ready_i,
    output logic [        1:0] answer_o,

    axi_if.writer bus
);

  typedef logic [$clog2(Writers)-1:0] writer_t;

  writer_t asker, sender, awaiter;
  logic asked, bus_room, send_room, await_room, granted, sending, beat_room, awaiting;
  burst_place_t burst;

  assign granted = asked && bus_room && send_room && await_room;

  omni_arbiter #(
      .payload_t(burst_place_t),
      .Inputs   (Writers)
  ) u_turns (
      .clk_i,
      .rst_ni,
      .valid_i(burst_valid_i),
      .ready_o(burst_ready_o),
      .data_i (burst_i),
      .valid_o(asked),
      .ready_i(bus_room && send_room && await_room),
      .data_o (burst),
      .index_o(asker)
  );

  omni_slice #(
      .payload_t(burst_place_t)
  ) u_bursts (
      .clk_i,
      .rst_ni,
      .valid_i(granted),
      .ready_o(bus_room),
      .data_i (burst),
      .valid_o(bus.awvalid),
      .ready_i(bus.awready),
      .data_o ({bus.awaddr, bus.awlen})
  );

  omni_slice #(
      .payload_t(writer_t)
  ) u_senders (
      .clk_i,
      .rst_ni,
      .valid_i(granted),
      .ready_o(send_room),
      .data_i (asker),
      .valid_o(sending),
      .ready_i(beat_valid_i[sender] && beat_room && beat_i[sender].last),
      .data_o (sender)
  );

  assign beat_ready_o = Writers'(sending && beat_room) << sender;

  omni_slice #(
      .payload_t(write_beat_t)
  ) u_beats (
      .clk_i,
      .rst_ni,
      .valid_i(sending && beat_valid_i[sender]),
      .ready_o(beat_room),
      .data_i (beat_i[sender]),
      .valid_o(bus.wvalid),
      .ready_i(bus.wready),
      .data_o ({bus.wlast, bus.wstrb, bus.wdata})
  );

  omni_fifo #(
      .payload_t(writer_t),
      .Depth    (32)
  ) u_awaiters (
      .clk_i,
      .rst_ni,
      .valid_i(granted),
      .ready_o(await_room),
      .data_i (asker),
      .valid_o(awaiting),
      .ready_i(bus.bvalid && bus.bready),
      .data_o (awaiter),
      .count_o()
  );

  assign answer_valid_o = Writers'(awaiting && bus.bvalid) << awaiter;
  assign answer_o = bus.bresp;
  assign bus.bready = awaiting && answer_ready_i[awaiter];

endmodule
