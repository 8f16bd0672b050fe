// Holds each emulated operation until its deadline, and pauses and resumes those that can be. There
// is a timer for each channel and each plane. They live in LUT RAM and share one comparator: when
// the earliest deadline passes, a sweep ends all that are due and finds the next earliest. So an
// operation ends at most one sweep late, a clock for each timer, and time may jump to wake_at_o.
// One whose bytes took longer than its time needs no timer, and ends at once. A suspend that comes
// marked as failed stops nothing.
module nand_timers
  import abi_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input instant_t now_i,
    input plane_t   last_plane_i,

    input  logic    ticket_valid_i,
    output logic    ticket_ready_o,
    input  ticket_t ticket_i,

    output logic   ended_valid_o,
    input  logic   ended_ready_i,
    output label_t ended_o,

    output logic     waking_o,   // a timer may be running
    output instant_t wake_at_o,  // none is due before this
    output logic     busy_o
);

  localparam int Timers = MaxChannels + MaxPlanes;
  typedef logic [$clog2(Timers)-1:0] timer_t;

  function automatic timer_t plane_timer(plane_t plane);
    return timer_t'(MaxChannels) + timer_t'(plane);
  endfunction

  typedef enum logic [2:0] {
    Idle,
    Recall,
    Measure,
    Decide,
    Start,
    Sweep
  } state_e;

  logic [$bits(ticket_t)-1:0] running_q[Timers];
  logic [$bits(ticket_t)-1:0] paused_q[MaxPlanes];  // with the time that is left as the deadline
  logic [Timers-1:0] active_q;

  state_e state_q;
  timer_t timer_q, seen_timer_q, judged_timer_q;
  ticket_t ticket_q, seen_q, judged_q;
  logic reading_q, seen_valid_q, seen_active_q, judged_valid_q, judged_active_q, due_q;
  logic candidate_valid_q, overdue, sweep_q;
  instant_t candidate_q;

  assign overdue = waking_o && !is_before(now_i, wake_at_o);
  assign ticket_ready_o = state_q == Idle;
  assign busy_o = state_q != Idle || candidate_valid_q || overdue || ended_valid_o;

  logic suspending, can_stop, refused, in_time;
  assign suspending = ticket_q.label.kind == FlashSuspend;
  assign can_stop = seen_active_q && can_be_suspended(seen_q.label.kind);
  assign refused = ticket_q.label.status == FlashFailed;
  assign in_time = can_stop && !refused && !due_q;

  always_ff @(posedge clk_i) begin
    if (state_q == Start) running_q[timer_q] <= ticket_q;
    if (state_q == Decide && in_time) paused_q[ticket_q.label.plane] <= judged_q;
  end

  always_ff @(posedge clk_i) begin
    if (ended_ready_i) ended_valid_o <= 1'b0;

    candidate_valid_q <= 1'b0;
    if (candidate_valid_q) begin
      waking_o <= 1'b1;
      if (!waking_o || is_before(candidate_q, wake_at_o)) wake_at_o <= candidate_q;
    end

    unique case (state_q)
      Idle:
      if (ticket_valid_i) begin
        automatic flash_op_kind_e kind = ticket_i.label.kind;
        ticket_q <= ticket_i;
        due_q <= !is_before(now_i, ticket_i.deadline);
        if (is_transfer(kind)) timer_q <= timer_t'(ticket_i.label.channel);
        else timer_q <= plane_timer(ticket_i.label.plane);
        state_q <= kind inside {FlashSuspend, FlashResume} ? Recall : Start;
      end else if (sweep_q && !candidate_valid_q) begin
        timer_q <= '0;
        waking_o <= 1'b0;
        {reading_q, seen_valid_q, judged_valid_q} <= 3'b100;
        state_q <= Sweep;
      end

      Recall: begin
        seen_q <= suspending ? running_q[timer_q] : paused_q[ticket_q.label.plane];
        seen_active_q <= active_q[timer_q];
        state_q <= Measure;
      end

      // A suspend's deadline is when the array would be free, and a resume's is when it was issued.
      Measure: begin
        judged_q <= '{label: seen_q.label, deadline: seen_q.deadline - ticket_q.deadline};
        due_q <= suspending && !is_before(ticket_q.deadline, seen_q.deadline);
        if (!suspending) begin
          ticket_q <= '{label: seen_q.label, deadline: seen_q.deadline + ticket_q.deadline};
        end
        state_q <= suspending ? Decide : Start;
      end

      Decide:
      if (in_time) begin
        state_q <= Start;
      end else if (!ended_valid_o) begin
        ended_valid_o <= 1'b1;
        ended_o <= ticket_q.label;
        ended_o.status <= can_stop && refused ? FlashFailed : FlashTooLate;
        state_q <= Idle;
      end

      Start:
      if (!due_q) begin
        active_q[timer_q] <= 1'b1;
        candidate_valid_q <= 1'b1;
        candidate_q <= ticket_q.deadline;
        state_q <= Idle;
      end else if (!ended_valid_o) begin
        ended_valid_o <= 1'b1;
        ended_o <= ticket_q.label;
        state_q <= Idle;
      end

      // Three stages: read a timer, compare it, and end it or keep it.
      default:
      if (!ended_valid_o) begin
        timer_q <= timer_q + 1'b1;
        if (timer_q == plane_timer(last_plane_i)) reading_q <= 1'b0;

        seen_valid_q <= reading_q;
        seen_timer_q <= timer_q;
        if (reading_q) begin
          seen_q <= running_q[timer_q];
          seen_active_q <= active_q[timer_q];
        end

        judged_valid_q <= seen_valid_q;
        judged_active_q <= seen_active_q;
        judged_timer_q <= seen_timer_q;
        judged_q <= seen_q;
        due_q <= !is_before(now_i, seen_q.deadline);

        if (judged_valid_q && judged_active_q) begin
          ended_valid_o <= due_q;
          ended_o <= judged_q.label;
          candidate_valid_q <= !due_q;
          candidate_q <= judged_q.deadline;
          if (due_q) active_q[judged_timer_q] <= 1'b0;
        end
        if (!reading_q && !seen_valid_q) state_q <= Idle;
      end
    endcase

    sweep_q <= overdue;

    if (!rst_ni) begin
      state_q <= Idle;
      {active_q, waking_o, sweep_q, candidate_valid_q, ended_valid_o} <= '0;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && state_q == Start) begin
      only_a_suspend_takes_a_running_timer : assert (suspending || !active_q[timer_q]);
    end
  end
`endif

endmodule
