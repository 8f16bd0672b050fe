// The LZ4 block decompressor, as driver/abi/lz4.hpp describes it. Decodes a sequence a clock, up to
// 16 bytes, unless its match reads what the two before it wrote. docs/reference/lz4-decompress.md has the
// design.
module lz4_decompress_kernel
  import lz4d_pkg::*;
(
    input  logic         clk_i,
    input  logic         rst_ni,
    input  logic         param_tvalid_i,
    output logic         param_tready_o,
    /* verilator lint_off UNUSEDSIGNAL */  // only word 0 has a meaning
    input  logic [127:0] param_tdata_i,
    /* verilator lint_on UNUSEDSIGNAL */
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

  // The front end turns bytes into commands that are known to be safe.
  logic cut_valid, cut_ready, row_valid, row_ready, bite_valid, parsed_valid, checked_valid;
  logic command_room, command_valid, command_ready;
  row_t cut, row;
  bite_t bite;
  sequence_t parsed;
  command_t checked, command;

  lz4d_rows u_rows (
      .clk_i,
      .rst_ni,
      .limit_valid_i(param_tvalid_i),
      .limit_ready_o(param_tready_o),
      .limit_i      (param_tdata_i[31:0]),
      .valid_i      (in_tvalid_i),
      .ready_o      (in_tready_o),
      .data_i       (in_tdata_i),
      .keep_i       (in_tkeep_i),
      .last_i       (in_tlast_i),
      .valid_o      (cut_valid),
      .ready_i      (cut_ready),
      .row_o        (cut)
  );

  omni_skid #(
      .payload_t(row_t)
  ) u_skid (
      .clk_i,
      .rst_ni,
      .valid_i(cut_valid),
      .ready_o(cut_ready),
      .data_i (cut),
      .valid_o(row_valid),
      .ready_i(row_ready),
      .data_o (row)
  );

  lz4d_parser u_parser (
      .clk_i,
      .rst_ni,
      .valid_i(row_valid),
      .ready_o(row_ready),
      .row_i  (row),
      .room_i (command_room),
      .valid_o(bite_valid),
      .bite_o (bite)
  );

  lz4d_fields u_fields (
      .clk_i,
      .rst_ni,
      .valid_i   (bite_valid),
      .bite_i    (bite),
      .valid_o   (parsed_valid),
      .sequence_o(parsed)
  );

  lz4d_checker u_checker (
      .clk_i,
      .rst_ni,
      .valid_i   (parsed_valid),
      .sequence_i(parsed),
      .valid_o   (checked_valid),
      .command_o (checked)
  );

  lz4d_queue #(
      .payload_t(command_t)
  ) u_commands (
      .clk_i,
      .rst_ni,
      .room_o (command_room),
      .valid_i(checked_valid),
      .data_i (checked),
      .valid_o(command_valid),
      .ready_i(command_ready),
      .data_o (command)
  );

  // The back end carries them out.
  logic step_valid, step_ready, copy_valid, written_valid, output_room;
  step_t step;
  copy_t copy;
  written_t written;

  lz4d_stepper u_stepper (
      .clk_i,
      .rst_ni,
      .valid_i  (command_valid),
      .ready_o  (command_ready),
      .command_i(command),
      .valid_o  (step_valid),
      .ready_i  (step_ready),
      .step_o   (step)
  );

  lz4d_scheduler u_scheduler (
      .clk_i,
      .rst_ni,
      .valid_i(step_valid),
      .ready_o(step_ready),
      .step_i (step),
      .room_i (output_room),
      .valid_o(copy_valid),
      .copy_o (copy)
  );

  lz4d_copier u_copier (
      .clk_i,
      .rst_ni,
      .valid_i  (copy_valid),
      .copy_i   (copy),
      .valid_o  (written_valid),
      .written_o(written)
  );

  lz4d_packer u_packer (
      .clk_i,
      .rst_ni,
      .room_o        (output_room),
      .valid_i       (written_valid),
      .written_i     (written),
      .valid_o       (out_tvalid_o),
      .ready_i       (out_tready_i),
      .data_o        (out_tdata_o),
      .keep_o        (out_tkeep_o),
      .last_o        (out_tlast_o),
      .status_valid_o(status_tvalid_o),
      .status_ready_i(status_tready_i),
      .status_o      (status_tdata_o)
  );

endmodule
