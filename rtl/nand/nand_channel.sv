// The controller of one channel. It sends the FTL's operations to the channel's planes, follows
// what each plane is doing, and reports each operation as it ends.
//
// Only a transfer holds the channel. A command goes out at once, even during a transfer, and a
// sense, program, copyback or erase then holds only its own plane. The controller queues nothing:
// an operation whose plane or channel is not free is reported as failed.
//
// A load holds a die as well as its channel, and a die's register cannot be unloaded while it is
// being sensed. A die's program is reported as failed if one of its loads was.
module nand_channel
  import abi_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic on_i,
    input logic has_dies_i,

    input  logic     op_valid_i,
    output logic     op_ready_o,
    input  command_t op_i,

    output logic     command_valid_o,
    input  logic     command_ready_i,
    output command_t command_o,

    input  logic   ended_valid_i,
    output logic   ended_ready_o,
    input  label_t ended_i,

    output logic    report_valid_o,
    input  logic    report_ready_i,
    output report_t report_o
);

  logic held_q;
  logic [MaxWays-1:0] working_q, paused_q, spoilt_q;
  logic [MaxWays-1:0][1:0] sensing_q;  // for each register

  function automatic logic holds_way(flash_op_kind_e kind);
    return is_transfer(kind) ? has_dies_i && kind == FlashLoad : kind != FlashSuspend;
  endfunction

  function automatic logic may_start(flash_op_kind_e kind, way_t way, logic page_register);
    if (is_transfer(kind) && held_q) return 1'b0;
    if (is_transfer(kind) && !has_dies_i) return 1'b1;
    if (kind == FlashUnload) return !sensing_q[way][page_register];
    if (kind == FlashSuspend) return 1'b1;  // only the plane knows whether it is too late
    if (working_q[way]) return 1'b0;
    return kind == FlashSense || paused_q[way] == (kind == FlashResume);
  endfunction

  assign ended_ready_o = !report_valid_o;
  assign op_ready_o = !report_valid_o && !command_valid_o && !ended_valid_i;

  always_ff @(posedge clk_i) begin
    if (command_ready_i) command_valid_o <= 1'b0;
    if (report_ready_i) report_valid_o <= 1'b0;

    if (ended_valid_i && ended_ready_o) begin
      automatic way_t way = ended_i.way;
      automatic logic pauses = ended_i.kind == FlashSuspend && ended_i.status == FlashOk;
      automatic logic spoilt = ended_i.kind == FlashProgram && spoilt_q[way];
      report_valid_o <= 1'b1;
      report_o <= report_of(ended_i, spoilt ? FlashFailed : ended_i.status, 16'(ended_i.plane));
      if (is_transfer(ended_i.kind)) held_q <= 1'b0;
      if (holds_way(ended_i.kind) || pauses) working_q[way] <= 1'b0;
      if (pauses) paused_q[way] <= 1'b1;
      if (ended_i.kind == FlashSense) sensing_q[way] <= '0;
      if (ended_i.kind == FlashProgram) spoilt_q[way] <= 1'b0;
      if (has_dies_i && ended_i.kind == FlashLoad && ended_i.status != FlashOk) begin
        spoilt_q[way] <= 1'b1;
      end
    end else if (op_valid_i && op_ready_o) begin
      automatic flash_op_kind_e kind = op_i.label.kind;
      command_o <= op_i;
      report_o  <= report_of(op_i.label, FlashFailed, 16'(op_i.label.plane));
      if (may_start(kind, op_i.label.way, op_i.label.page_register)) begin
        command_valid_o <= 1'b1;
        if (is_transfer(kind)) held_q <= 1'b1;
        if (holds_way(kind)) working_q[op_i.label.way] <= 1'b1;
        if (kind == FlashSense) sensing_q[op_i.label.way][op_i.label.page_register] <= 1'b1;
        if (kind == FlashResume) paused_q[op_i.label.way] <= 1'b0;
      end else begin
        report_valid_o <= 1'b1;
      end
    end

    // An FTL that was stopped may have left these behind.
    if (!rst_ni || !on_i) {paused_q, spoilt_q} <= '0;
    if (!rst_ni) {held_q, working_q, sensing_q, command_valid_o, report_valid_o} <= '0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && ended_valid_i) begin
      if (is_transfer(ended_i.kind)) ended_transfer_held_the_channel : assert (held_q);
      if (uses_array(ended_i.kind)) ended_work_held_its_plane : assert (working_q[ended_i.way]);
    end
  end
`endif

endmodule
