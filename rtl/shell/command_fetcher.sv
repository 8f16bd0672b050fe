// Reads commands from the submission rings, taking the pairs in turn. Asks for one every four
// clocks with up to 16 on their way, so the memory's latency does not limit the rate.
module command_fetcher
  import abi_pkg::*;
  import shell_pkg::*;
  import queue_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic [63:0] now_i,
    input logic        slot_free_i,

    input  submission_ring_t rings_i  [QueuePairs],
    output pairs_t           fetch_o,
    output pairs_t           consume_o,
    output pairs_t           abandon_o,

    output logic             fetched_valid_o,
    input  logic             fetched_ready_i,
    output fetched_command_t fetched_o,

    output logic busy_o,

    axi_if.reader bus
);

  typedef enum logic [1:0] {
    Choose,
    Take,
    Locate,
    Ask
  } state_e;

  state_e state_q;
  pair_t pair_q, next_pair, arriving_pair;
  logic [31:0] page_q;
  ring_index_t index_q;
  pairs_t can_fetch, wanted;
  logic any_request, choose, take, asked_room, asked_valid, arrived;

  for (genvar pair = 0; pair < QueuePairs; pair++) begin : gen_pairs
    assign can_fetch[pair] = rings_i[pair].can_fetch;
    assign wanted[pair] = rings_i[pair].wanted;
  end

  omni_arbiter #(
      .payload_t(logic),
      .Inputs   (QueuePairs)
  ) u_arbiter (
      .clk_i,
      .rst_ni,
      .valid_i(can_fetch),
      .ready_o(),
      .data_i ('0),
      .data_o (),
      .valid_o  (any_request),
      .ready_i  (choose),
      .index_o  (next_pair)
  );

  assign choose = state_q == Choose && slot_free_i && asked_room;
  assign take = state_q == Take && can_fetch[pair_q];  // unless the pair has just been reset
  assign fetch_o = take ? only(pair_q) : '0;
  assign bus.arvalid = state_q == Ask;
  assign bus.arlen = '0;

  always_ff @(posedge clk_i) begin
    unique case (state_q)
      Choose:
      if (choose && any_request) begin
        pair_q  <= next_pair;
        state_q <= Take;
      end
      Take: begin
        page_q  <= rings_i[pair_q].page;
        index_q <= rings_i[pair_q].index;
        state_q <= take ? Locate : Choose;
      end
      Locate: begin
        bus.araddr <= {page_q + 32'(index_q[15:6]), index_q[5:0], 6'b0};
        state_q <= Ask;
      end
      Ask: if (bus.arready) state_q <= Choose;
    endcase
    if (!rst_ni) state_q <= Choose;
  end

  omni_fifo #(
      .payload_t(pair_t),
      .Depth(16)
  ) u_asked (
      .clk_i,
      .rst_ni,
      .valid_i (state_q == Locate),
      .ready_o (asked_room),
      .data_i  (pair_q),
      .valid_o(asked_valid),
      .ready_i(arrived),
      .data_o (arriving_pair),
      .count_o()
  );

  // A command is judged in the clock after it arrives.
  logic judging_q, failed_q, good;
  pair_t judged_pair;

  assign bus.rready = asked_valid && !judging_q && !fetched_valid_o;
  assign arrived = bus.rvalid && bus.rready;
  assign judged_pair = pair_t'(fetched_o.pair);
  assign good = !failed_q && wanted[judged_pair];
  assign consume_o = judging_q && good ? only(judged_pair) : '0;
  assign abandon_o = judging_q && !good ? only(judged_pair) : '0;

  always_ff @(posedge clk_i) begin
    if (fetched_ready_i) fetched_valid_o <= 1'b0;
    if (judging_q) fetched_valid_o <= good;
    judging_q <= arrived;
    if (arrived) begin
      failed_q  <= bus.rresp != '0 || !bus.rlast;
      fetched_o <= '{pair: 8'(arriving_pair), fetched_at: now_i, command: bus.rdata, default: '0};
    end
    if (!rst_ni) begin
      fetched_valid_o <= 1'b0;
      judging_q <= 1'b0;
    end
  end

  // A command that dispatch will not take holds up those behind it, and that is not being busy.
  assign busy_o = state_q != Choose || (choose && any_request) || judging_q ||
      (fetched_valid_o ? fetched_ready_i : asked_valid);

endmodule
