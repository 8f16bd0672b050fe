// Cuts each message into rows of 16 bytes, a row every clock, and tags them with its limit.
module lz4d_rows
  import lz4d_pkg::*;
(
    input  logic         clk_i,
    input  logic         rst_ni,
    input  logic         limit_valid_i,
    output logic         limit_ready_o,
    input  logic [ 31:0] limit_i,
    input  logic         valid_i,
    output logic         ready_o,
    input  logic [511:0] data_i,
    input  logic [ 63:0] keep_i,
    input  logic         last_i,
    output logic         valid_o,
    input  logic         ready_i,
    output row_t         row_o
);

  localparam int LargestLimit = 4 << 20;

  // keep falls from ones to zeros in one place, and that place is the count.
  function automatic logic [6:0] kept_bytes(logic [63:0] keep);
    logic [64:0] fall = {keep, 1'b1} & ~{1'b0, keep};
    logic [ 6:0] bytes = '0;
    for (int place = 0; place <= 64; place++) bytes |= {7{fall[place]}} & 7'(place);
    return bytes;
  endfunction

  limit_t next_limit_q, limit_q;
  lanes_t [3:0] beat_q;
  logic [6:0] last_bytes_q;
  logic last_q;
  logic [2:0] index_q;  // a full last beat has a fifth row, which is empty
  logic beat_done, take;

  assign row_o = '{
          lanes: beat_q[index_q[1:0]],
          last: last_q && index_q == last_bytes_q[6:4],
          last_bytes: last_bytes_q[3:0],
          limit: limit_q
      };
  assign beat_done = last_q ? row_o.last : index_q == 3;
  assign ready_o = !limit_ready_o && (!valid_o || (ready_i && beat_done));
  assign take = valid_i && ready_o;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      limit_ready_o <= 1'b1;
      valid_o <= 1'b0;
    end else begin
      limit_ready_o <= limit_ready_o ? !limit_valid_i : take && last_i;
      valid_o <= take || (valid_o && !(ready_i && beat_done));
    end
  end

  always_ff @(posedge clk_i) begin
    if (limit_valid_i && limit_ready_o) next_limit_q <= '{limit_i > LargestLimit, limit_i[22:0]};
    if (take) begin
      beat_q  <= data_i;
      last_q  <= last_i;
      limit_q <= next_limit_q;
      index_q <= '0;
      if (last_i) last_bytes_q <= kept_bytes(keep_i);
    end else if (valid_o && ready_i) begin
      index_q <= index_q + 1'b1;
    end
  end

endmodule
