// Sends each message through the kernel that kernel_i names, and so looks like one kernel. A copy
// passes straight through. For a kernel that is not in Kernels, the input is drained and the status
// says so. No kernel's input depends on any kernel's output within a clock.
module kernel_bank
  import abi_pkg::*;
  import shell_pkg::*;
#(
    parameter logic [31:0] Kernels = 32'b110,  // a bit for each KernelId but the copy's
    parameter bit          Copies  = 1'b1
) (
    input logic clk_i,
    input logic rst_ni,

    input logic [7:0] kernel_i,  // steady from a clock before the parameters until the status

    input  logic         param_tvalid_i,
    output logic         param_tready_o,
    input  logic [127:0] param_tdata_i,

    input  logic         in_tvalid_i,
    output logic         in_tready_o,
    input  logic [511:0] in_tdata_i,
    input  logic [ 63:0] in_tkeep_i,
    input  logic         in_tlast_i,

    output logic         out_tvalid_o,
    input  logic         out_tready_i,
    output logic [511:0] out_tdata_o,
    output logic [ 63:0] out_tkeep_o,
    output logic         out_tlast_o,

    output logic        status_tvalid_o,
    input  logic        status_tready_i,
    output logic [63:0] status_tdata_o
);

  // Slot 0 is the bypass, and the kernels follow in the order of their ids.
  localparam int Slots = 1 + $countones(Kernels[31:1]);
  typedef logic [Slots > 1 ? $clog2(Slots) - 1 : 0:0] slot_t;

  function automatic int id_in(int slot);
    int seen = 0;
    for (int id = 1; id < 32; id++) begin
      seen += int'(Kernels[id]);
      if (seen == slot) return id;
    end
    return 0;
  endfunction

  slot_t slot_q;
  logic  copying_q;

  always_ff @(posedge clk_i) begin
    copying_q <= Copies && kernel_i == 8'(KernelCopy);
    slot_q <= '0;
    for (int slot = 1; slot < Slots; slot++) begin
      if (kernel_i == 8'(id_in(slot))) slot_q <= slot_t'(slot);
    end
  end

  logic [Slots-1:0] param_ready, in_ready, out_valid, out_last, status_valid;
  beat_t out_data[Slots];
  logic [63:0] out_keep[Slots];
  kernel_status_t status[Slots];
  logic out_room, bypassed_q;

  assign param_ready[0] = 1'b1;
  assign in_ready[0] = out_room;
  assign out_valid[0] = in_tvalid_i && (copying_q || in_tlast_i);
  assign out_data[0] = in_tdata_i;
  assign out_keep[0] = copying_q ? in_tkeep_i : '0;
  assign out_last[0] = in_tlast_i;
  assign status_valid[0] = bypassed_q;
  assign status[0] = '{value: '0, code: 32'(copying_q ? CodeOk : CodeNoSuchKernel)};

  always_ff @(posedge clk_i) begin
    if (!rst_ni) bypassed_q <= 1'b0;
    else if (slot_q == '0 && in_tvalid_i && out_room && in_tlast_i) bypassed_q <= 1'b1;
    else if (status_tready_i) bypassed_q <= 1'b0;
  end

  if (Slots == 1) begin : gen_no_kernels
    logic unused_params;
    assign unused_params = ^{param_tvalid_i, param_tdata_i};
  end

  for (genvar slot = 1; slot < Slots; slot++) begin : gen_slots
    logic chosen;
    assign chosen = slot_q == slot_t'(slot);

    kernel_socket #(
        .Id(id_in(slot))
    ) u_socket (
        .clk_i,
        .rst_ni,
        .param_tvalid_i (param_tvalid_i && chosen),
        .param_tready_o (param_ready[slot]),
        .param_tdata_i,
        .in_tvalid_i    (in_tvalid_i && chosen),
        .in_tready_o    (in_ready[slot]),
        .in_tdata_i,
        .in_tkeep_i,
        .in_tlast_i,
        .out_tvalid_o   (out_valid[slot]),
        .out_tready_i   (out_room),
        .out_tdata_o    (out_data[slot]),
        .out_tkeep_o    (out_keep[slot]),
        .out_tlast_o    (out_last[slot]),
        .status_tvalid_o(status_valid[slot]),
        .status_tready_i,
        .status_tdata_o (status[slot])
    );
  end

  assign param_tready_o = param_ready[slot_q];
  assign in_tready_o = in_ready[slot_q];
  assign status_tvalid_o = status_valid[slot_q];
  assign status_tdata_o = status[slot_q];

  omni_slice #(
      .payload_t(logic [576:0])
  ) u_out (
      .clk_i,
      .rst_ni,
      .valid_i (out_valid[slot_q]),
      .ready_o (out_room),
      .data_i  ({out_last[slot_q], out_keep[slot_q], out_data[slot_q]}),
      .valid_o(out_tvalid_o),
      .ready_i(out_tready_i),
      .data_o ({out_tlast_o, out_tkeep_o, out_tdata_o})
  );

endmodule
