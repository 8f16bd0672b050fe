// The CRC32C kernel, laid out as driver/abi/crc32c.hpp says. Takes a beat every clock at any
// length, with no gap between messages. No combinational path from an input to an output.
module crc32c_kernel (
    input  logic         clk_i,
    input  logic         rst_ni,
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
    output logic         status_tvalid_o,
    input  logic         status_tready_i,
    output logic [ 63:0] status_tdata_o
);

  typedef logic [31:0] crc_t;

  logic first_q, previous_valid, advance, take, crc_valid, result_valid, status_room;
  crc_t previous, crc, result;

  logic [95:0] unused_params;
  assign unused_params = param_tdata_i[127:32];

  assign in_tready_o = advance && (previous_valid || !first_q);
  assign take = in_tvalid_i && in_tready_o;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) first_q <= 1'b1;
    else if (take) first_q <= in_tlast_i;
  end

  omni_slice #(
      .payload_t(crc_t)
  ) u_params (
      .clk_i,
      .rst_ni,
      .valid_i(param_tvalid_i),
      .ready_o(param_tready_o),
      .data_i (param_tdata_i[31:0]),
      .valid_o(previous_valid),
      .ready_i(take && first_q),
      .data_o (previous)
  );

  omni_crc32c u_crc (
      .clk_i,
      .rst_ni,
      .enable_i   (advance),
      .valid_i    (take),
      .data_i     (in_tdata_i),
      .keep_i     (in_tkeep_i),
      .last_i     (in_tlast_i),
      .previous_i (previous),
      .crc_valid_o(crc_valid),
      .crc_o      (crc)
  );

  omni_skid #(
      .payload_t(crc_t)
  ) u_result (
      .clk_i,
      .rst_ni,
      .valid_i(crc_valid),
      .ready_o(advance),
      .data_i (crc),
      .valid_o(result_valid),
      .ready_i(out_tready_i && status_room),
      .data_o (result)
  );

  // Only a beat that leaves can use up the room, so an offered beat is never withdrawn.
  assign out_tvalid_o = result_valid && status_room;
  assign out_tdata_o = 512'(result);
  assign out_tkeep_o = 64'hF;
  assign out_tlast_o = 1'b1;

  assign status_tdata_o[31:0] = '0;

  omni_slice #(
      .payload_t(crc_t)
  ) u_status (
      .clk_i,
      .rst_ni,
      .valid_i(result_valid && out_tready_i),
      .ready_o(status_room),
      .data_i (result),
      .valid_o(status_tvalid_o),
      .ready_i(status_tready_i),
      .data_o (status_tdata_o[63:32])
  );

endmodule
