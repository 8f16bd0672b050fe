// Counts a message's bytes and drops those past a capacity. The message's last beat always passes,
// if need be with no bytes. The totals are final once that beat is at the output.
module output_limiter
  import shell_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic        start_i,     // between messages
    input  logic [31:0] capacity_i,
    output logic [31:0] passed_o,
    output logic        dropped_o,

    input  logic         in_valid_i,
    output logic         in_ready_o,
    input  beat_t        in_data_i,
    input  logic  [63:0] in_keep_i,
    input  logic         in_last_i,

    output logic        out_valid_o,
    input  logic        out_ready_i,
    output beat_t       out_data_o,
    output logic  [6:0] out_bytes_o,
    output logic        out_last_o
);

  // Finds the one place where keep falls, and encodes it.
  function automatic logic [6:0] kept_bytes(logic [63:0] keep);
    logic [63:0] fall;
    fall = ~keep & {keep[62:0], 1'b1};
    return {
      keep[63],
      |(fall & {1{32'hffff_ffff, 32'h0}}),
      |(fall & {2{32'hffff_0000}}),
      |(fall & {4{16'hff00}}),
      |(fall & {8{8'hf0}}),
      |(fall & {16{4'hc}}),
      |(fall & {32{2'b10}})
    };
  endfunction

  logic counted_valid_q, counted_last_q;
  logic [6:0] counted_bytes_q;
  beat_t counted_data_q;

  // All beats but the last are full, so the capacity is some whole beats and then a tail.
  logic [25:0] whole_q;
  logic [5:0] tail_q;
  logic roomy_q;  // whole_q is not zero

  assign in_ready_o = !out_valid_o || out_ready_i;

  always_ff @(posedge clk_i) begin
    if (in_ready_o) begin
      counted_valid_q <= in_valid_i;
      out_valid_o <= 1'b0;
      if (counted_valid_q) begin
        automatic logic overflows = !roomy_q && counted_bytes_q > 7'(tail_q);
        automatic logic [6:0] bytes = overflows ? 7'(tail_q) : counted_bytes_q;
        out_valid_o <= counted_last_q || roomy_q || tail_q != '0;
        out_data_o <= counted_data_q;
        out_bytes_o <= bytes;
        out_last_o <= counted_last_q;
        if (overflows) dropped_o <= 1'b1;
        passed_o[5:0] <= passed_o[5:0] | bytes[5:0];
        if (roomy_q) begin
          if (counted_bytes_q[6]) passed_o[31:6] <= passed_o[31:6] + 1'b1;
          whole_q <= whole_q - 1'b1;
          roomy_q <= whole_q != 26'd1;
        end else begin
          tail_q <= '0;
        end
      end
      if (in_valid_i) begin
        counted_data_q  <= in_data_i;
        counted_bytes_q <= kept_bytes(in_keep_i);
        counted_last_q  <= in_last_i;
      end
    end
    if (start_i) begin
      {whole_q, tail_q} <= capacity_i;
      roomy_q <= capacity_i[31:6] != '0;
      passed_o <= '0;
      dropped_o <= 1'b0;
    end
    if (!rst_ni) begin
      counted_valid_q <= 1'b0;
      out_valid_o <= 1'b0;
    end
  end

endmodule
