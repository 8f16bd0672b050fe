// Keeps the message's bytes, and fills each piece with its literals. A chunk follows its piece by
// RamLatency + 1 clocks with advance_i high.
module lz4c_assembler
  import lz4c_pkg::*;
(
    input  logic               clk_i,
    input  logic               rst_ni,
    input  logic               write_i,
    input  window_index_t      write_index_i,
    input  logic [Lanes*8-1:0] write_data_i,
    input  logic               advance_i,
    input  logic               valid_i,
    input  piece_t             piece_i,
    input  position_t          address_i,
    output logic               valid_o,
    output chunk_t             chunk_o
);

  localparam int Last = RamLatency - 1;  // the stage that is level with the RAM's output

  logic [Last:0] valid_q;
  piece_t [Last:0] pieces_q;
  logic [CopyBytes:0][7:0] body;
  logic moves;

  assign moves = advance_i && (valid_i || valid_q != '0);

  lz4c_byte_ram #(
      .ReadBytes(1 + CopyBytes)
  ) u_literals (
      .clk_i,
      .write_i,
      .write_index_i,
      .write_data_i,
      .enable_i(moves),
      .address_i,
      .data_o  (body)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) {valid_o, valid_q} <= '0;
    else if (advance_i) {valid_o, valid_q} <= {valid_q, valid_i};
  end

  // The tail, turned so that byte i of the chunk finds its own at i modulo 4.
  logic [3:0][7:0] tail_q;
  logic [CopyBytes:0] in_body_q;

  always_ff @(posedge clk_i) begin
    if (moves) begin
      automatic logic [3:0][7:0] tail = {8'd0, pieces_q[Last-1].tail};
      pieces_q <= {pieces_q[Last-1:0], piece_i};
      for (int i = 0; i < 4; i++) tail_q[i] <= tail[2'(i)-pieces_q[Last-1].body_bytes[1:0]];
      in_body_q <= ~({(CopyBytes + 1) {1'b1}} << pieces_q[Last-1].body_bytes);

      for (int i = 0; i < ChunkBytes; i++) chunk_o.bytes[i] <= tail_q[i%4];
      for (int i = 0; i <= CopyBytes; i++) if (in_body_q[i]) chunk_o.bytes[i] <= body[i];
      if (pieces_q[Last].has_head) chunk_o.bytes[0] <= pieces_q[Last].head;
      chunk_o.count <= pieces_q[Last].body_bytes + 6'(pieces_q[Last].tail_bytes);
      chunk_o.closes <= pieces_q[Last].closes;
      chunk_o.too_long <= pieces_q[Last].too_long;
    end
  end

endmodule
