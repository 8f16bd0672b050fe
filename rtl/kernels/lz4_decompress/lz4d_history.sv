// The latest 64 KiB of output, which is all that matches reach, as a block RAM for each lane. Every clock it reads and
// writes 16 bytes from any address. A read takes two clocks, and sees the writes of earlier clocks.
module lz4d_history
  import lz4d_pkg::*;
(
    input  logic   clk_i,
    input  logic   read_i,
    input  span_t  read_span_i,
    output lanes_t read_lanes_o,
    input  mask_t  write_i,
    input  span_t  write_span_i,
    input  lanes_t write_lanes_i
);

  function automatic logic [11:0] row_of(span_t span, lane_t lane);
    return span.wraps[lane] ? span.next_row : span.row;
  endfunction

  logic reading_q;

  always_ff @(posedge clk_i) reading_q <= read_i;

  for (genvar lane = 0; lane < Lanes; lane++) begin : gen_bank
    // The scheduler sees to it that a byte which is read as it is written goes unused.
    (* no_rw_check *) logic [7:0] bytes_q[4096];
    logic [7:0] read_q;

    always_ff @(posedge clk_i) begin
      if (write_i[lane]) bytes_q[row_of(write_span_i, lane)] <= write_lanes_i[lane];
      if (read_i) read_q <= bytes_q[row_of(read_span_i, lane)];
      if (reading_q) read_lanes_o[lane] <= read_q;
    end
  end

endmodule
