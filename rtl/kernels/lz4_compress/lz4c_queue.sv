// A queue of sequences in block RAM. It lets the matcher run on while the emitter copies a long run
// of literals. The writer must stop within Slack clocks of room_o falling.
module lz4c_queue
  import lz4c_pkg::*;
(
    input  logic      clk_i,
    input  logic      rst_ni,
    input  logic      valid_i,
    output logic      room_o,
    input  sequence_t data_i,
    output logic      valid_o,
    input  logic      ready_i,
    output sequence_t data_o
);

  localparam int Depth = 512;
  localparam int Slack = 8;

  typedef logic [$clog2(Depth)-1:0] index_t;

  logic [$bits(sequence_t)-1:0] items_q[Depth];
  index_t head_q, tail_q, count_q;
  logic read_valid_q, read_ready, reads;
  sequence_t read_q;

  assign reads = head_q != tail_q && (!read_valid_q || read_ready);

  always_ff @(posedge clk_i) begin
    if (valid_i) items_q[tail_q] <= data_i;
    if (reads) read_q <= items_q[head_q];
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {head_q, tail_q, count_q, read_valid_q, room_o} <= '0;
    end else begin
      if (valid_i) tail_q <= tail_q + 1'b1;
      if (reads) head_q <= head_q + 1'b1;
      read_valid_q <= reads || (read_valid_q && !read_ready);
      count_q <= tail_q - head_q;
      room_o <= count_q < index_t'(Depth - Slack - 4);
    end
  end

  omni_slice #(
      .payload_t(sequence_t)
  ) u_output (
      .clk_i,
      .rst_ni,
      .valid_i(read_valid_q),
      .ready_o(read_ready),
      .data_i (read_q),
      .valid_o,
      .ready_i,
      .data_o
  );

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      never_overflows : assert (!valid_i || tail_q + 1'b1 != head_q);
    end
  end
`endif

endmodule
