// The flash side of the FTL's ports: a controller for each channel, behind one stream of operations
// and one of reports.
module nand_controller
  import abi_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input instant_t  now_i,
    input geometry_t geometry_i,
    input dies_t     dies_i,

    input  logic      op_valid_i,
    output logic      op_ready_o,
    input  flash_op_t op_i,

    output logic    report_valid_o,
    input  logic    report_ready_i,
    output report_t report_o,

    output logic     command_valid_o,
    input  logic     command_ready_i,
    output command_t command_o,

    input  logic   ended_valid_i,
    output logic   ended_ready_o,
    input  label_t ended_i,

    output logic busy_o
);

  logic routed_valid, router_busy;
  command_t routed, commands[MaxChannels];
  logic [MaxChannels-1:0] op_ready, command_valid, command_ready, ended_ready;
  // The router's refusals are the last of the reports.
  logic [MaxChannels:0] report_valid, report_ready;
  report_t [MaxChannels:0] reports;

  nand_router u_router (
      .clk_i,
      .rst_ni,
      .now_i,
      .geometry_i,
      .dies_i,
      .op_valid_i,
      .op_ready_o,
      .op_i,
      .command_valid_o(routed_valid),
      .command_ready_i(op_ready[routed.label.channel]),
      .command_o      (routed),
      .refusal_valid_o(report_valid[MaxChannels]),
      .refusal_ready_i(report_ready[MaxChannels]),
      .refusal_o      (reports[MaxChannels]),
      .busy_o         (router_busy)
  );

  assign ended_ready_o = ended_ready[ended_i.channel];

  for (genvar channel = 0; channel < MaxChannels; channel++) begin : gen_channels
    nand_channel u_channel (
        .clk_i,
        .rst_ni,
        .on_i           (geometry_i.on),
        .has_dies_i     (dies_i.on),
        .op_valid_i     (routed_valid && routed.label.channel == channel_t'(channel)),
        .op_ready_o     (op_ready[channel]),
        .op_i           (routed),
        .command_valid_o(command_valid[channel]),
        .command_ready_i(command_ready[channel]),
        .command_o      (commands[channel]),
        .ended_valid_i  (ended_valid_i && ended_i.channel == channel_t'(channel)),
        .ended_ready_o  (ended_ready[channel]),
        .ended_i,
        .report_valid_o (report_valid[channel]),
        .report_ready_i (report_ready[channel]),
        .report_o       (reports[channel])
    );
  end

  logic any_command, any_report, report_room;
  channel_t commanding;
  report_t report;

  omni_arbiter #(
      .payload_t(logic),
      .Inputs   (MaxChannels)
  ) u_commands (
      .clk_i,
      .rst_ni,
      .valid_i(command_valid),
      .ready_o(command_ready),
      .data_i ('0),
      .valid_o(any_command),
      .ready_i(!command_valid_o),
      .data_o (),
      .index_o(commanding)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) command_valid_o <= 1'b0;
    else command_valid_o <= command_valid_o ? !command_ready_i : any_command;
    if (any_command && !command_valid_o) command_o <= commands[commanding];
  end

  omni_arbiter #(
      .payload_t(report_t),
      .Inputs   (MaxChannels + 1)
  ) u_reports (
      .clk_i,
      .rst_ni,
      .valid_i(report_valid),
      .ready_o(report_ready),
      .data_i (reports),
      .valid_o(any_report),
      .ready_i(report_room),
      .data_o (report),
      .index_o()
  );

  omni_slice #(
      .payload_t(report_t)
  ) u_report (
      .clk_i,
      .rst_ni,
      .valid_i(any_report),
      .ready_o(report_room),
      .data_i (report),
      .valid_o(report_valid_o),
      .ready_i(report_ready_i),
      .data_o (report_o)
  );

  assign busy_o = router_busy || any_command || command_valid_o || any_report || report_valid_o;

endmodule
