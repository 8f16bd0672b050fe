// Steps through each message: checks its parameters, lets the cutter run, packs the verdicts into
// beats, and gives the status once the last row has been judged.
module knn_screen_control
  import knn_screen_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic         param_tvalid_i,
    output logic         param_tready_o,
    input  logic [127:0] param_tdata_i,
    output logic         out_tvalid_o,
    input  logic         out_tready_i,
    output logic [511:0] out_tdata_o,
    output logic [ 63:0] out_tkeep_o,
    output logic         out_tlast_o,
    output logic         status_tvalid_o,
    input  logic         status_tready_i,
    output logic [ 63:0] status_tdata_o,

    // Steady from begin_o until the message has been answered.
    output params_t params_o,
    output layout_t layout_o,
    output logic    begin_o,
    output logic    run_o,

    // See knn_screen_cutter.
    output logic        cut_o,
    output logic        discard_o,
    output logic        hold_o,
    input  logic        done_i,
    input  logic        whole_i,
    input  logic [31:0] rows_i,

    input logic judged_i,
    input logic passes_i
);

  localparam logic [31:0] CodeOk = 0, CodeBadParams = 1;

  typedef enum logic [2:0] {
    Idle,
    Check,
    Begin,
    Cut,
    Drain,
    LastBeat,
    Status
  } state_e;

  function automatic logic in_range(logic [31:0] value, int limit);
    return value != '0 && (value >> $clog2(limit) == '0 || value == limit);
  endfunction

  state_e state_q;
  logic can_start_q, failed_q, drained_q, full_q, finishing;
  logic [31:0] judged_q;
  logic [511:0] bits_q;
  logic [11:0] last_value;
  logic [1:0] size_shift;

  assign param_tready_o = state_q == Idle;
  assign begin_o = state_q == Begin;
  assign status_tvalid_o = state_q == Status;
  assign status_tdata_o = failed_q ? {32'b0, CodeBadParams} : {judged_q, CodeOk};
  assign finishing = state_q == Drain && drained_q && !out_tvalid_o;

  // The cutter's two commands are registers of their own, since much hangs on them.
  always_ff @(posedge clk_i) begin
    unique case (state_q)
      Idle:
      if (param_tvalid_i) begin
        params_o <= param_tdata_i;
        state_q  <= Check;
      end
      Check: state_q <= Begin;
      Begin: begin
        state_q <= Cut;
        cut_o <= can_start_q;
        discard_o <= !can_start_q;
      end
      Cut:
      if (done_i) begin
        {cut_o, discard_o} <= '0;
        failed_q <= discard_o || !whole_i;
        state_q <= Drain;
      end
      Drain: if (finishing) state_q <= LastBeat;
      LastBeat: if (out_tready_i) state_q <= Status;
      default: if (status_tready_i) state_q <= Idle;
    endcase
    if (!rst_ni) begin
      state_q <= Idle;
      {cut_o, discard_o} <= '0;
    end
  end

  assign last_value = 12'(params_o.dimension - 1);
  assign size_shift = params_o.element == TypeFloat32 ? 2'd2 : params_o.element > TypeFloat32 ? 2'd1 : 2'd0;

  always_ff @(posedge clk_i) begin
    if (state_q == Check) begin
      can_start_q <= in_range(params_o.dimension, MaxDimension) &&
                     in_range(params_o.queries, Queries) && params_o.scale[31:8] == '0 &&
                     params_o.scale[7:0] != '0 && params_o.scale[7:0] != '1 &&
                     params_o.unknown_flags == '0 && params_o.element <= TypeBfloat16;
      layout_o <= '{
          row_headers: params_o.row_headers,
          last_query: query_t'(params_o.queries - 1),
          last_step: last_value[11:3] | (last_value[11:5] == '0 ? step_t'(GroupQueries - 1) : '0),
          last_full_step: last_value[11:3],
          step_bytes: 6'(Lanes) << size_shift,
          last_full_bytes: (6'(last_value[2:0]) + 6'd1) << size_shift
      };
    end
  end

  // A full beat leaves before the next verdict comes. The cutter stops while a beat waits, and the
  // rows that are then on their way are far too few to fill another.
  always_ff @(posedge clk_i) begin
    run_o <= state_q != Idle;
    hold_o <= out_tvalid_o;
    drained_q <= judged_q == rows_i;
    full_q <= judged_i && judged_q[8:0] == '1;
    if (begin_o) judged_q <= '0;
    else if (judged_i) judged_q <= judged_q + 1'b1;
    if (begin_o || full_q) bits_q <= '0;
    else if (judged_i) bits_q <= bits_q | 512'(passes_i) << judged_q[8:0];

    if (full_q || finishing) begin
      out_tdata_o <= bits_q;
      out_tkeep_o <= full_q ? '1 : ~({64{1'b1}} << (7'(judged_q[8:3]) + 7'(judged_q[2:0] != '0)));
      out_tlast_o <= !full_q;
    end
    out_tvalid_o <= rst_ni && (full_q || finishing || out_tvalid_o && !out_tready_i);
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && state_q != Idle) begin
      no_beat_is_lost : assert (!(full_q && (out_tvalid_o || finishing)));
    end
  end
`endif

endmodule
