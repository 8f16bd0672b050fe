// Gives each operation of a die's array its deadline, and a refused one the time of its issue.
//
// A program or an erase stops only at the end of a stretch, so every run of it begins on one. A
// suspend therefore needs only the time at which the run began, and a remainder, which takes a
// clock for each bit. One that is over its operation's limit is marked as failed.
module nand_die_deadlines
  import abi_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    /* verilator lint_off UNUSEDSIGNAL */  // dies have no slow pages, and transfers do not come here
    input timing_t     timing_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input die_timing_t die_timing_i,

    input  logic  work_valid_i,
    output logic  work_ready_o,
    input  work_t work_i,

    output logic    ticket_valid_o,
    input  logic    ticket_ready_i,
    output ticket_t ticket_o,

    output logic busy_o
);

  localparam int DurationBits = $bits(duration_t);

  typedef enum logic [3:0] {
    Accept,
    Recall,
    Restart,
    Measure,
    Hold,
    Divide,
    Round,
    Stop,
    Add,
    Offer
  } state_e;

  typedef struct packed {
    instant_t    began;
    logic        erases;
    logic [10:0] suspends_left;
  } run_t;

  logic [$bits(run_t)-1:0] runs_q[MaxPlanes];

  state_e state_q;
  flash_op_kind_e kind;
  run_t run_q;
  logic partial_q, stores_q;
  duration_t stretch_q, remainder_q, addend_q;
  instant_t elapsed_q;
  logic [$clog2(DurationBits)-1:0] bits_left_q;

  assign kind = ticket_o.label.kind;
  assign work_ready_o = state_q == Accept;
  assign busy_o = state_q != Accept;

  always_ff @(posedge clk_i) begin
    if (stores_q) runs_q[ticket_o.label.plane] <= run_q;
  end

  always_ff @(posedge clk_i) begin
    stores_q <= 1'b0;

    unique case (state_q)
      Accept:
      if (work_valid_i) begin
        ticket_o  <= {work_i.label, work_i.issued_at};
        partial_q <= work_i.partial;
        addend_q  <= '0;
        state_q   <= work_i.label.status == FlashOk ? Recall : Add;
      end

      Recall: begin
        run_q   <= runs_q[ticket_o.label.plane];
        state_q <= Add;
        unique case (kind)
          FlashSense: addend_q <= partial_q ? die_timing_i.partial_read : timing_i.read;
          FlashProgram: begin
            addend_q <= timing_i.write;
            run_q <= {ticket_o.deadline, 1'b0, die_timing_i.write.most};
            stores_q <= 1'b1;
          end
          FlashErase: begin
            addend_q <= timing_i.erase;
            run_q <= {ticket_o.deadline, 1'b1, die_timing_i.erase.most};
            stores_q <= 1'b1;
          end
          FlashResume: begin
            addend_q <= die_timing_i.resume;
            state_q  <= Restart;
          end
          default: state_q <= Measure;
        endcase
      end

      // The timers take the work to go on through a suspend's own time, so a resume gives that back.
      Restart: begin
        ticket_o.deadline <= ticket_o.deadline + 32'(addend_q);
        run_q.began <= ticket_o.deadline + 32'(addend_q);
        stores_q <= 1'b1;
        addend_q <= timing_i.suspend;
        state_q <= Add;
      end

      Measure: begin
        elapsed_q <= ticket_o.deadline - run_q.began;
        stretch_q <= run_q.erases ? die_timing_i.erase.stretch : die_timing_i.write.stretch;
        if (run_q.suspends_left == '0) ticket_o.label.status <= FlashFailed;
        else stores_q <= 1'b1;
        run_q.suspends_left <= run_q.suspends_left - 1'b1;
        state_q <= Hold;
      end

      // A suspend that comes during a resume counts from its end.
      Hold: begin
        if (signed'(elapsed_q) < 0) {ticket_o.deadline, elapsed_q} <= {run_q.began, 32'b0};
        remainder_q <= '0;
        bits_left_q <= $bits(bits_left_q)'(DurationBits - 1);
        state_q <= stretch_q == '0 ? Round : Divide;
      end

      Divide: begin
        automatic logic [DurationBits:0] doubled = {remainder_q, elapsed_q[DurationBits-1]};
        automatic logic [DurationBits+1:0] less = {1'b0, doubled} - {2'b0, stretch_q};
        remainder_q <= signed'(less) < 0 ? duration_t'(doubled) : duration_t'(less);
        elapsed_q   <= elapsed_q << 1;
        bits_left_q <= bits_left_q - 1'b1;
        if (bits_left_q == '0) state_q <= Round;
      end

      Round: begin
        addend_q <= stretch_q - remainder_q;
        state_q  <= Stop;
      end

      Stop: begin
        ticket_o.deadline <= ticket_o.deadline + 32'(addend_q);
        addend_q <= timing_i.suspend;
        state_q <= Add;
      end

      Add: begin
        ticket_o.deadline <= ticket_o.deadline + 32'(addend_q);
        ticket_valid_o <= 1'b1;
        state_q <= Offer;
      end

      default:
      if (ticket_ready_i) begin
        ticket_valid_o <= 1'b0;
        state_q <= Accept;
      end
    endcase

    if (!rst_ni) begin
      ticket_valid_o <= 1'b0;
      state_q <= Accept;
    end
  end

endmodule
