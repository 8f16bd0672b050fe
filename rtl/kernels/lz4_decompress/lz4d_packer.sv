// Gathers what the copier writes into rows, and the rows into beats. Gives a block's status once
// its last beat has gone. That beat is empty if the block is a whole number of beats.
module lz4d_packer
  import lz4d_pkg::*;
(
    input  logic             clk_i,
    input  logic             rst_ni,
    output logic             room_o,
    input  logic             valid_i,
    input  written_t         written_i,
    output logic             valid_o,
    input  logic             ready_i,
    output logic     [511:0] data_o,
    output logic     [ 63:0] keep_o,
    output logic             last_o,
    output logic             status_valid_o,
    input  logic             status_ready_i,
    output logic     [ 63:0] status_o
);

  typedef struct packed {
    lanes_t lanes;
    logic   last;
    lane_t  last_bytes;
    code_e  code;
  } output_row_t;

  // The lanes of the row that is being filled.
  lanes_t partial_q;
  output_row_t filled, row;
  logic row_valid, row_ready;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        if (written_i.mask[lane]) partial_q[lane] <= written_i.lanes[lane];
      end
    end
  end

  always_comb begin
    filled = 'x;
    if (valid_i) begin
      filled = '{
          lanes: join_rows(written_i.lanes, partial_q, written_i.start),
          last: written_i.last,
          last_bytes: written_i.start,
          code: written_i.code
      };
    end
  end

  lz4d_queue #(
      .payload_t(output_row_t)
  ) u_rows (
      .clk_i,
      .rst_ni,
      .room_o,
      .valid_i(valid_i && (written_i.fills_row || written_i.last)),
      .data_i (filled),
      .valid_o(row_valid),
      .ready_i(row_ready),
      .data_o (row)
  );

  logic [18:0] rows_q;  // of this block so far
  logic ending_q;  // from a block's last row until its status is taken
  logic [22:0] length_q;
  code_e code_q;
  logic take;

  assign row_ready = !ending_q && (!valid_o || ready_i);
  assign take = row_valid && row_ready;
  assign status_o = {32'(length_q), 32'(code_q)};

  always_ff @(posedge clk_i) begin
    if (take) begin
      for (int index = 0; index < 4; index++) begin
        if (rows_q[1:0] == 2'(index)) data_o[128*index+:128] <= row.lanes;
      end
      keep_o   <= row.last ? ~({64{1'b1}} << {rows_q[1:0], row.last_bytes}) : '1;
      last_o   <= row.last;
      code_q   <= row.code;
      length_q <= row.code == CodeOk ? {rows_q, row.last_bytes} : '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_o <= 1'b0;
      status_valid_o <= 1'b0;
      ending_q <= 1'b0;
    end else begin
      valid_o <= take ? row.last || rows_q[1:0] == 3 : valid_o && !ready_i;
      status_valid_o <= status_valid_o ? !status_ready_i : valid_o && ready_i && last_o;
      ending_q <= ending_q ? !(status_valid_o && status_ready_i) : take && row.last;
    end
    if (!rst_ni || ending_q) rows_q <= '0;
    else if (take) rows_q <= rows_q + 1'b1;
  end

endmodule
