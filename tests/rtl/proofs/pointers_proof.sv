// For every ring size that Width allows, and any doorbells at all: no pointer leaves its ring, no
// completion lands on one that the host has not taken, each turns over its place's phase, and a
// doorbell is called bad exactly when it is. A command that is waiting and has room is offered.
module pointers_proof #(
    parameter int Width = 3
) (
    input logic             clk_i,
    input logic             any_clear_i,
    input logic [Width-1:0] any_last_i,
    input logic             tail_rung_i,
    input logic [Width-1:0] tail_i,
    input logic             head_rung_i,
    input logic [Width-1:0] head_i,
    input logic [      3:0] any_steps_i
);

  typedef logic [Width-1:0] index_t;
  typedef logic [Width:0] count_t;

  logic started_q = 1'b0;
  logic clear_i, fetch_i, consume_i, post_i, publish_i;
  logic bad_doorbell_o, can_fetch_o, phase_o, pending_o;
  index_t last_i, last_q, fetch_index_o, consumed_o, post_index_o;

  queue_pointers #(Width) u_pointers (.*);

  // The model counts the commands in each stage, and keeps the ring as the host sees it.
  count_t fetched_q, consumed_q, posted_q, unread_q, taken, owed;
  index_t head_q, tail_q;
  logic [2**Width-1:0] occupied_q, phases_q, freed;
  logic good_head, good_tail, bad_q, offer_due_q;

  function automatic count_t from_head(index_t index);
    return index >= head_q ? count_t'(index - head_q) : count_t'(index) + last_q + 1 - head_q;
  endfunction

  assign clear_i = !started_q || any_clear_i;
  assign last_i = clear_i ? any_last_i : last_q;
  assign fetch_i = any_steps_i[0] && can_fetch_o;
  assign consume_i = any_steps_i[1] && fetched_q != 0;
  assign post_i = any_steps_i[2] && consumed_q != 0;
  assign publish_i = any_steps_i[3] && posted_q != 0;

  assign good_tail = tail_i <= last_i;
  assign good_head = head_i <= last_i && from_head(head_i) <= unread_q;
  assign taken = head_rung_i && good_head ? from_head(head_i) : '0;
  assign owed = fetched_q + consumed_q + posted_q + unread_q;

  for (genvar index = 0; index < 2 ** Width; index++) begin : gen_places
    assign freed[index] = from_head(index) < taken;
  end

  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    last_q <= last_i;
    fetched_q <= fetched_q + fetch_i - consume_i;
    consumed_q <= consumed_q + consume_i - post_i;
    posted_q <= posted_q + post_i - publish_i;
    unread_q <= unread_q + publish_i - taken;
    occupied_q <= occupied_q & ~freed | post_i << post_index_o;
    if (post_i) phases_q[post_index_o] <= phase_o;
    if (head_rung_i && good_head) head_q <= head_i;
    if (tail_rung_i && good_tail) tail_q <= tail_i;
    bad_q <= head_rung_i && !good_head || tail_rung_i && !good_tail;
    offer_due_q <= !fetch_i && fetch_index_o != tail_q && owed < last_i;
    if (clear_i) begin
      {fetched_q, consumed_q, posted_q, unread_q, occupied_q, phases_q, head_q, tail_q} <= '0;
      offer_due_q <= 1'b0;
    end
  end

  logic was_clear_q;
  always_ff @(posedge clk_i) was_clear_q <= clear_i;

  always_comb begin
    if (!clear_i) begin
      stays_in_the_ring :
      assert (fetch_index_o <= last_i && consumed_o <= last_i && post_index_o <= last_i);
      overwrites_nothing : assert (!post_i || !occupied_q[post_index_o]);
      turns_the_phase : assert (phase_o != phases_q[post_index_o]);
      leaves_one_place_empty : assert (owed <= last_i);
      reports_only_what_has_arrived : assert (from_head(consumed_o) == owed - fetched_q);
      pending_means_unread : assert (pending_o == (unread_q != 0));
      judges_doorbells : assert (was_clear_q || bad_doorbell_o == bad_q);
      offers_what_it_can : assert (can_fetch_o == offer_due_q);
    end
  end

  // How the design's state follows the model's. With these, the assertions are inductive.
  function automatic index_t past_head(count_t count);
    return index_t'(head_q + count > last_q ? head_q + count - last_q - 1 : head_q + count);
  endfunction

  always_comb begin
    if (started_q) begin
      assert (head_q <= last_q && head_q == u_pointers.head_q && tail_q == u_pointers.tail_q);
      assert (32'(fetched_q) + consumed_q + posted_q + unread_q + can_fetch_o <= last_q);
      assert (u_pointers.published_q == past_head(unread_q));
      assert (post_index_o == past_head(unread_q + posted_q));
      assert (consumed_o == past_head(unread_q + posted_q + consumed_q));
      assert (fetch_index_o == past_head(owed));
      assert (u_pointers.after_fetch_q == (fetch_index_o == last_q ? '0 : fetch_index_o + 1));
    end
  end

  for (genvar index = 0; index < 2 ** Width; index++) begin : gen_invariants
    always_comb begin
      if (started_q && index <= last_q) begin
        assert (occupied_q[index] == from_head(index) < unread_q + posted_q);
        assert (phases_q[index] == (index < post_index_o ? phase_o : !phase_o));
      end
    end
  end

endmodule
