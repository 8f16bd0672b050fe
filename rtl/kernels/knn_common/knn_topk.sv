// Keeps the best k rows for each of Queries queries. Takes a key every clock, in row order, and
// cannot refuse one: crowded_o rises while there is still room for Slack more.
//
// Early in a scan nearly every row enters the list, faster than the list can take them; later
// almost none does. A deep queue carries that backlog into the quiet part, and a second sieve
// drops what the list has outgrown in the meantime.
(* keep_hierarchy *)
module knn_topk
  import knn_pkg::*;
#(
    parameter int KeyBits = 64,
    parameter int Queries = 1
) (
    input logic   clk_i,
    input logic   rst_ni,
    input logic   clear_i,
    input logic   pause_i,      // freezes the list, but not the intake
    input place_t last_place_i,

    input  logic                      valid_i,
    input  logic signed [KeyBits-1:0] key_i,
    input  row_t                      row_i,
    input  query_t                    query_i,
    output logic                      crowded_o,
    output logic                      idle_o,

    input  logic                      read_i,
    input  query_t                    read_query_i,
    input  place_t                    read_place_i,
    output logic                      was_read_o,
    output logic signed [KeyBits-1:0] key_o,
    output row_t                      row_o
);

  localparam int Depth = 1024;
  localparam int Slack = 192;  // more than the longest data path holds
  localparam int PointerBits = $clog2(Depth);
  localparam int QueryBits = Queries > 1 ? $clog2(Queries) : 1;

  typedef struct packed {
    logic [KeyBits-1:0] key;
    row_t               row;
    query_t             query;
  } candidate_t;

  function automatic logic [QueryBits-1:0] list_of(query_t query);
    return QueryBits'(query & query_t'(Queries - 1));
  endfunction

  logic [KeyBits-1:0] bound_q[Queries];
  logic [Queries-1:0] bounded_q;
  logic is_worst;
  query_t worst_query;

  always_ff @(posedge clk_i) begin
    if (is_worst) bound_q[list_of(worst_query)] <= key_o;
    if (clear_i) bounded_q <= '0;
    else if (is_worst) bounded_q[list_of(worst_query)] <= 1'b1;
  end

  (* ram_style = "block" *) logic [$bits(candidate_t)-1:0] queue[Depth];
  logic [PointerBits-1:0] head_q, tail_q;
  candidate_t pushed, popped_q, waiting_q, offered;
  logic push, advance, popped_valid_q, waiting_valid_q, insert, list_ready;
  logic first_busy, second_busy, list_busy;

  knn_sieve #(
      .KeyBits(KeyBits)
  ) u_first_sieve (
      .clk_i,
      .rst_ni,
      .en_i(1'b1),
      .valid_i,
      .key_i,
      .row_i,
      .query_i,
      .bounded_i(bounded_q[list_of(query_i)]),
      .bound_i(bound_q[list_of(query_i)]),
      .valid_o(push),
      .key_o(pushed.key),
      .row_o(pushed.row),
      .query_o(pushed.query),
      .busy_o(first_busy)
  );

  assign advance = !insert || list_ready;

  always_ff @(posedge clk_i) begin
    if (push) queue[tail_q] <= pushed;
    if (advance && popped_valid_q) waiting_q <= popped_q;
    if (advance && head_q != tail_q) popped_q <= queue[head_q];
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {head_q, tail_q, popped_valid_q, waiting_valid_q} <= '0;
    end else begin
      if (push) tail_q <= tail_q + 1'b1;
      if (advance) begin
        if (head_q != tail_q) head_q <= head_q + 1'b1;
        popped_valid_q  <= head_q != tail_q;
        waiting_valid_q <= popped_valid_q;
      end
    end
    crowded_o <= PointerBits'(tail_q - head_q) >= PointerBits'(Depth - Slack);
    idle_o <= !(valid_i || first_busy || head_q != tail_q || popped_valid_q || waiting_valid_q ||
                second_busy || list_busy);
  end

  knn_sieve #(
      .KeyBits(KeyBits)
  ) u_second_sieve (
      .clk_i,
      .rst_ni,
      .en_i(advance),
      .valid_i(waiting_valid_q),
      .key_i(waiting_q.key),
      .row_i(waiting_q.row),
      .query_i(waiting_q.query),
      .bounded_i(bounded_q[list_of(waiting_q.query)]),
      .bound_i(bound_q[list_of(waiting_q.query)]),
      .valid_o(insert),
      .key_o(offered.key),
      .row_o(offered.row),
      .query_o(offered.query),
      .busy_o(second_busy)
  );

  knn_list #(
      .KeyBits(KeyBits),
      .Queries(Queries)
  ) u_list (
      .clk_i,
      .rst_ni,
      .clear_i,
      .pause_i,
      .last_place_i,
      .insert_i(insert),
      .ready_o(list_ready),
      .key_i(offered.key),
      .row_i(offered.row),
      .query_i(offered.query),
      .busy_o(list_busy),
      .read_i,
      .read_query_i,
      .read_place_i,
      .was_read_o,
      .is_worst_o(is_worst),
      .key_o,
      .row_o,
      .query_o(worst_query)
  );

`ifndef SYNTHESIS
  queue_never_overflows :
  assert property (@(posedge clk_i) disable iff (!rst_ni) push |-> tail_q + 1'b1 != head_q);
`endif

endmodule
