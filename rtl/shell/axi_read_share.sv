// Lets several readers use one port, in turn. A burst goes out only when its reader's buffer has
// room for it, so a slow reader never holds up another's data.
module axi_read_share
  import shell_pkg::*;
#(
    parameter int Readers = 2
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic         [Readers-1:0] burst_valid_i,
    output logic         [Readers-1:0] burst_ready_o,
    input  burst_place_t [Readers-1:0] burst_i,        // of at most 64 beats

    output logic       [Readers-1:0] beat_valid_o,
    input  logic       [Readers-1:0] beat_ready_i,
    output read_beat_t               beat_o      [Readers],

    axi_if.reader bus
);

  // Enough for a beat every clock from a memory of 400 clocks' latency.
  localparam int BufferBeats = 512;

  logic [Readers-1:0] room_q;
  logic [$clog2(Readers)-1:0] asker, owner;
  logic asked, bus_room, order_room;
  burst_place_t burst;

  omni_arbiter #(
      .payload_t(burst_place_t),
      .Inputs   (Readers)
  ) u_turns (
      .clk_i,
      .rst_ni,
      .valid_i(burst_valid_i & room_q),
      .ready_o(burst_ready_o),
      .data_i (burst_i),
      .valid_o(asked),
      .ready_i(bus_room && order_room),
      .data_o (burst),
      .index_o(asker)
  );

  omni_slice #(
      .payload_t(burst_place_t)
  ) u_bursts (
      .clk_i,
      .rst_ni,
      .valid_i(asked && order_room),
      .ready_o(bus_room),
      .data_i (burst),
      .valid_o(bus.arvalid),
      .ready_i(bus.arready),
      .data_o ({bus.araddr, bus.arlen})
  );

  omni_fifo #(
      .payload_t(logic [$clog2(Readers)-1:0]),
      .Depth    (32)
  ) u_order (
      .clk_i,
      .rst_ni,
      .valid_i(asked && bus_room),
      .ready_o(order_room),
      .data_i (asker),
      .valid_o(bus.rready),
      .ready_i(bus.rvalid && bus.rlast),
      .data_o (owner),
      .count_o()
  );

  for (genvar reader = 0; reader < Readers; reader++) begin : gen_readers
    // Beats that have been asked for and not yet taken. A burst counts from the clock after its turn.
    logic [9:0] owed_q;
    logic [6:0] added_q;

    always_ff @(posedge clk_i) begin
      added_q <= burst_ready_o[reader] ? 7'(burst_i[reader].length[5:0]) + 1'b1 : '0;
      owed_q <= owed_q + 10'(added_q) - 10'(beat_valid_o[reader] && beat_ready_i[reader]);
      room_q[reader] <= !burst_ready_o[reader] && owed_q + 10'(added_q) <= 10'(BufferBeats - 64);
      if (!rst_ni) {owed_q, added_q} <= '0;
    end

    omni_deep_fifo #(
        .payload_t(read_beat_t),
        .Depth    (BufferBeats)
    ) u_beats (
        .clk_i,
        .rst_ni,
        .valid_i(bus.rvalid && bus.rready && owner == reader),
        .data_i ({bus.rresp != '0, bus.rlast, bus.rdata}),
        .valid_o(beat_valid_o[reader]),
        .ready_i(beat_ready_i[reader]),
        .data_o (beat_o[reader])
    );
  end

endmodule
