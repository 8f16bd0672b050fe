// Takes the place of rtl/shell/kernel_socket.sv: the same twin, Verilated on its own and linked in.
// So a twin is compiled once for the benchmarks and both tops, and clocked only during a message.
//
// The twin follows its inputs at the falling edge, which is exact because no kernel's input depends
// on a kernel's output within a clock.
module kernel_socket
  import abi_pkg::*;
#(
    parameter int Id = KernelCrc32c
) (
    input logic clk_i,
    input logic rst_ni,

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

  // The flags are those of sim/rtl/linked_twin.hpp.
  import "DPI-C" function chandle omniflash_twin_open(int id);
  import "DPI-C" function void omniflash_twin_reset(chandle twin);
  import "DPI-C" function byte omniflash_twin_clock(
    chandle twin,
    byte flags,
    bit [127:0] param,
    bit [511:0] in_data,
    longint in_keep,
    output bit [511:0] out_data,
    output longint out_keep,
    output longint status
  );

  chandle twin;
  logic working_q;

  initial twin = omniflash_twin_open(Id);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || (status_tvalid_o && status_tready_i)) working_q <= 1'b0;
    else if (param_tvalid_i) working_q <= 1'b1;
  end

  logic [4:0] flags_q;
  assign {status_tvalid_o, out_tlast_o, out_tvalid_o, in_tready_o, param_tready_o} = flags_q;

  always @(negedge clk_i) begin
    flags_q <= '0;
    if (!rst_ni) begin
      omniflash_twin_reset(twin);
    end else if (working_q || param_tvalid_i) begin
      flags_q <= 5'(omniflash_twin_clock(
          twin,
          8'({status_tready_i, in_tlast_i, out_tready_i, in_tvalid_i, param_tvalid_i}),
          param_tdata_i,
          in_tdata_i,
          in_tkeep_i,
          out_tdata_o,
          out_tkeep_o,
          status_tdata_o
      ));
    end
  end

endmodule
