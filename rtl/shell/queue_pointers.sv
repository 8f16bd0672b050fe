// The pointers of one queue pair. A command is fetched (asked for), consumed (has arrived), posted
// (its completion has a place) and published (that completion is in memory).
//
// Both rings have one size and every fetch reserves a completion, so the fetch pointer also marks
// the end of the reserved completions. Whatever the doorbells say, no completion ever lands on one
// that the host has not taken.
module queue_pointers #(
    parameter int Width = 16
) (
    input logic clk_i,

    input logic             clear_i,  // holds every pointer at zero
    input logic [Width-1:0] last_i,   // the rings' last index; changes only with clear_i

    input  logic             tail_rung_i,
    input  logic [Width-1:0] tail_i,
    input  logic             head_rung_i,
    input  logic [Width-1:0] head_i,
    output logic             bad_doorbell_o,

    output logic             can_fetch_o,
    input  logic             fetch_i,      // only with can_fetch_o
    output logic [Width-1:0] fetch_index_o,

    input  logic             consume_i,
    output logic [Width-1:0] consumed_o,

    input  logic             post_i,
    output logic [Width-1:0] post_index_o,
    output logic             phase_o,

    input  logic publish_i,
    output logic pending_o
);

  typedef logic [Width-1:0] index_t;

  function automatic index_t after(index_t index);
    return index == last_i ? '0 : index + 1'b1;
  endfunction

  index_t tail_q, head_q, published_q, after_fetch_q;

  // A head may move up to the last published completion, and no further.
  function automatic logic is_good_head(index_t head);
    logic from_head, to_published;
    from_head = head >= head_q;
    to_published = head <= published_q;
    return head <= last_i &&
        (head_q <= published_q ? from_head && to_published : from_head || to_published);
  endfunction

  assign pending_o = head_q != published_q;

  always_ff @(posedge clk_i) begin
    bad_doorbell_o <= 1'b0;
    if (tail_rung_i) begin
      if (tail_i <= last_i) tail_q <= tail_i;
      else bad_doorbell_o <= 1'b1;
    end
    if (head_rung_i) begin
      if (is_good_head(head_i)) head_q <= head_i;
      else bad_doorbell_o <= 1'b1;
    end

    can_fetch_o <= !fetch_i && fetch_index_o != tail_q && after_fetch_q != head_q;
    if (fetch_i) begin
      fetch_index_o <= after_fetch_q;
      after_fetch_q <= after(after_fetch_q);
    end
    if (consume_i) consumed_o <= after(consumed_o);
    if (post_i) begin
      post_index_o <= after(post_index_o);
      if (post_index_o == last_i) phase_o <= !phase_o;
    end
    if (publish_i) published_q <= after(published_q);

    if (clear_i) begin
      {tail_q, head_q, published_q, fetch_index_o, consumed_o, post_index_o} <= '0;
      after_fetch_q <= after('0);
      phase_o <= 1'b1;
      can_fetch_o <= 1'b0;
    end
  end

endmodule
