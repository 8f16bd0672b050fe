// NVMe-style queue pairs in card memory. Hands commands to dispatch, at most CommandSlots at a time
// and only those whose completion ring is sure to have room, and writes their completions.
module queue_engine
  import abi_pkg::*;
  import queue_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic [63:0] now_i,

    input  logic                   enable_i,
    input  pair_registers_t        registers_i   [QueuePairs],
    output logic                   bad_doorbell_o,
    output logic                   ring_error_o,
    output logic                   empty_o,        // no command is between fetch and completion
    output logic            [15:0] fetched_count_o,
    output logic            [15:0] completed_count_o,
    output pairs_t                 pending_o,

    output logic             fetched_valid_o,
    input  logic             fetched_ready_i,
    output fetched_command_t fetched_o,

    input  logic              finished_valid_i,
    output logic              finished_ready_o,
    input  finished_command_t finished_i,

    output logic busy_o,

    axi_if.reader reads,
    axi_if.writer writes
);

  submission_ring_t submission[QueuePairs];
  completion_ring_t completion[QueuePairs];
  pairs_t fetch, consume, abandon, post, publish, discard, bad_doorbell, ring_error, pair_busy;
  logic fetcher_busy, poster_busy;

  for (genvar pair = 0; pair < QueuePairs; pair++) begin : gen_pairs
    queue_pair u_pair (
        .clk_i,
        .rst_ni,
        .enable_i,
        .registers_i   (registers_i[pair]),
        .submission_o  (submission[pair]),
        .fetch_i       (fetch[pair]),
        .consume_i     (consume[pair]),
        .abandon_i     (abandon[pair]),
        .completion_o  (completion[pair]),
        .post_i        (post[pair]),
        .publish_i     (publish[pair]),
        .discard_i     (discard[pair]),
        .bad_doorbell_o(bad_doorbell[pair]),
        .ring_error_o  (ring_error[pair]),
        .pending_o     (pending_o[pair]),
        .busy_o        (pair_busy[pair])
    );
  end

  // The count lags by a clock, which is less than the time between two fetches.
  logic [$clog2(CommandSlots):0] in_flight_q;
  logic began_q, abandoned_q, ended_q;

  always_ff @(posedge clk_i) begin
    began_q <= fetch != '0;
    abandoned_q <= abandon != '0;
    ended_q <= (publish | discard) != '0;
    in_flight_q <= in_flight_q + 7'(began_q) - 7'(abandoned_q) - 7'(ended_q);
    if (consume != '0) fetched_count_o <= fetched_count_o + 1'b1;
    if (ended_q) completed_count_o <= completed_count_o + 1'b1;
    if (!rst_ni) begin
      {began_q, abandoned_q, ended_q, in_flight_q, fetched_count_o, completed_count_o} <= '0;
    end
  end

  command_fetcher u_fetcher (
      .clk_i,
      .rst_ni,
      .now_i,
      .slot_free_i(in_flight_q != 7'(CommandSlots)),
      .rings_i    (submission),
      .fetch_o    (fetch),
      .consume_o  (consume),
      .abandon_o  (abandon),
      .fetched_valid_o,
      .fetched_ready_i,
      .fetched_o,
      .busy_o     (fetcher_busy),
      .bus        (reads)
  );

  completion_poster u_poster (
      .clk_i,
      .rst_ni,
      .finished_valid_i,
      .finished_ready_o,
      .finished_i,
      .rings_i  (completion),
      .post_o   (post),
      .publish_o(publish),
      .discard_o(discard),
      .busy_o   (poster_busy),
      .bus      (writes)
  );

  assign bad_doorbell_o = bad_doorbell != '0;
  assign ring_error_o = ring_error != '0;
  assign empty_o = in_flight_q == '0;
  assign busy_o = pair_busy != '0 || fetcher_busy || poster_busy || abandoned_q || ended_q;

endmodule
