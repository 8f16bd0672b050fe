// The life of one queue pair. Clearing enable_i or changing the number of entries resets it. The
// commands that were in flight then get no completion, and the pair fetches again once they have
// all ended. After a failed access to a ring it fetches nothing until it is reset.
module queue_pair
  import abi_pkg::*;
  import shell_pkg::*;
  import queue_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic            enable_i,
    input pair_registers_t registers_i,

    output submission_ring_t submission_o,
    input  logic             fetch_i,
    input  logic             consume_i,     // the fetch brought a command
    input  logic             abandon_i,     // it did not, or the command was not wanted

    output completion_ring_t completion_o,
    input  logic             post_i,
    input  logic             publish_i,     // the completion is in memory
    input  logic             discard_i,     // it is not, or was not wanted

    output logic bad_doorbell_o,
    output logic ring_error_o,
    output logic pending_o,
    output logic busy_o
);

  logic clear_q, draining_q, halted_q, current;
  ring_index_t entries_q, last_q;
  logic [$clog2(CommandSlots):0] in_flight_q;

  // Doorbells wait two clocks, so that one rung straight after the pair is set up is not cleared.
  logic [1:0] tail_rung_q, head_rung_q;
  ring_index_t tail_q, head_q;

  assign current = !clear_q && !draining_q;

  always_ff @(posedge clk_i) begin
    clear_q <= !enable_i || registers_i.entries == '0 || registers_i.entries != entries_q;
    entries_q <= registers_i.entries;
    last_q <= registers_i.entries - 1'b1;
    tail_rung_q <= {tail_rung_q[0], registers_i.tail_rung};
    head_rung_q <= {head_rung_q[0], registers_i.head_rung};
    tail_q <= registers_i.tail;
    head_q <= registers_i.head;

    in_flight_q <= in_flight_q + 7'(fetch_i) - 7'(abandon_i) - 7'(publish_i || discard_i);
    draining_q <= !current && (in_flight_q != '0 || fetch_i);
    ring_error_o <= current && (abandon_i && !halted_q || discard_i);
    halted_q <= current && (halted_q || abandon_i || discard_i);

    if (!rst_ni) begin
      clear_q <= 1'b1;
      {tail_rung_q, head_rung_q, in_flight_q, draining_q, halted_q, ring_error_o} <= '0;
    end
  end

  logic can_fetch, phase, outside_ring;
  ring_index_t fetch_index, consumed, post_index;

  queue_pointers u_pointers (
      .clk_i,
      .clear_i      (clear_q),
      .last_i       (last_q),
      .tail_rung_i  (tail_rung_q[1]),
      .tail_i       (tail_q),
      .head_rung_i  (head_rung_q[1]),
      .head_i       (head_q),
      .bad_doorbell_o(outside_ring),
      .can_fetch_o  (can_fetch),
      .fetch_i,
      .fetch_index_o(fetch_index),
      .consume_i,
      .consumed_o   (consumed),
      .post_i,
      .post_index_o (post_index),
      .phase_o      (phase),
      .publish_i    (publish_i && current),
      .pending_o
  );

  assign submission_o = '{
          page: registers_i.submission_page,
          index: fetch_index,
          can_fetch: can_fetch && current && !halted_q,
          wanted: current && !halted_q
      };
  assign completion_o = '{
          page: registers_i.completion_page,
          index: post_index,
          submission_head: consumed,
          phase: phase,
          wanted: current
      };
  assign bad_doorbell_o = outside_ring || (entries_q == '0 && (tail_rung_q[1] || head_rung_q[1]));
  assign busy_o = tail_rung_q != '0 || head_rung_q != '0 || bad_doorbell_o || ring_error_o;

endmodule
