// Compresses a message of 0 to 65,536 bytes into one independent LZ4 block, eight bytes every clock
// whatever the data. The block depends on that message alone, and is the one that
// hls/kernels/lz4_compress gives. The status value is its length. A longer message gives
// kBadParams, with the value 0 and the block of its first 65,536 bytes.
//
// After reset it takes nothing for about 520 clocks, while it empties its hash table.
module lz4_compress_kernel
  import lz4c_pkg::*;
(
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

  logic unused_params;
  assign unused_params = ^param_tdata_i;

  logic step, live, too_long;
  window_t window;
  count_t  size;

  logic found_valid, room, queued_valid, queued_ready;
  sequence_t found, queued;

  logic advance, piece_valid, chunk_valid;
  piece_t piece;
  position_t address;
  beat_index_t unread;
  chunk_t chunk;

  lz4c_feeder u_feeder (
      .clk_i,
      .rst_ni,
      .param_valid_i(param_tvalid_i),
      .param_ready_o(param_tready_o),
      .in_valid_i   (in_tvalid_i),
      .in_ready_o   (in_tready_o),
      .in_data_i    (in_tdata_i),
      .in_keep_i    (in_tkeep_i),
      .in_last_i    (in_tlast_i),
      .step_o       (step),
      .live_o       (live),
      .window_o     (window),
      .size_o       (size),
      .too_long_o   (too_long),
      .matched_i    (found_valid && found.last),
      .room_i       (room),
      .unread_i     (unread),
      .emitted_i    (advance && piece_valid && piece.closes)
  );

  lz4c_matcher u_matcher (
      .clk_i,
      .rst_ni,
      .step_i    (step),
      .live_i    (live),
      .window_i  (window),
      .size_i    (size),
      .too_long_i(too_long),
      .valid_o   (found_valid),
      .sequence_o(found)
  );

  lz4c_queue u_queue (
      .clk_i,
      .rst_ni,
      .valid_i(found_valid),
      .room_o (room),
      .data_i (found),
      .valid_o(queued_valid),
      .ready_i(queued_ready),
      .data_o (queued)
  );

  lz4c_sequencer u_sequencer (
      .clk_i,
      .rst_ni,
      .advance_i (advance),
      .valid_i   (queued_valid),
      .ready_o   (queued_ready),
      .sequence_i(queued),
      .valid_o   (piece_valid),
      .piece_o   (piece),
      .address_o (address),
      .unread_o  (unread)
  );

  lz4c_assembler u_assembler (
      .clk_i,
      .rst_ni,
      .write_i      (live),
      .write_index_i(window.index),
      .write_data_i (window.bytes),
      .advance_i    (advance),
      .valid_i      (piece_valid),
      .piece_i      (piece),
      .address_i    (address),
      .valid_o      (chunk_valid),
      .chunk_o      (chunk)
  );

  lz4c_packer u_packer (
      .clk_i,
      .rst_ni,
      .advance_o     (advance),
      .valid_i       (chunk_valid),
      .chunk_i       (chunk),
      .out_valid_o   (out_tvalid_o),
      .out_ready_i   (out_tready_i),
      .out_data_o    (out_tdata_o),
      .out_keep_o    (out_tkeep_o),
      .out_last_o    (out_tlast_o),
      .status_valid_o(status_tvalid_o),
      .status_ready_i(status_tready_i),
      .status_o      (status_tdata_o)
  );

endmodule
