// What the parts of the queue engine know of a queue pair.
package queue_pkg;
  import abi_pkg::*;
  import shell_pkg::*;

  // A pair's registers. A doorbell's value changes in the clock after it is rung.
  typedef struct packed {
    logic [31:0] submission_page;
    logic [31:0] completion_page;
    ring_index_t entries;
    ring_index_t tail;
    ring_index_t head;
    logic        tail_rung;
    logic        head_rung;
  } pair_registers_t;

  typedef struct packed {
    logic [31:0] page;
    ring_index_t index;
    logic        can_fetch;
    logic        wanted;     // a command that arrives now may run
  } submission_ring_t;

  typedef struct packed {
    logic [31:0] page;
    ring_index_t index;
    ring_index_t submission_head;
    logic        phase;
    logic        wanted;           // a command that finishes now gets a completion
  } completion_ring_t;

  typedef logic [QueuePairs-1:0] pairs_t;

  function automatic pairs_t only(pair_t pair);
    return pairs_t'(1) << pair;
  endfunction

endpackage
