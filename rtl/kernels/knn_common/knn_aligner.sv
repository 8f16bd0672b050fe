// Moves a piece that starts anywhere in one beat, and may run on into the next, down to byte 0,
// with zeros after its end. Takes a piece every clock and gives it three later.
(* keep_hierarchy *)
module knn_aligner #(
    parameter int SideBits = 1
) (
    input  logic                clk_i,
    input  logic                rst_ni,
    input  logic                valid_i,
    input  logic [       511:0] older_i,
    input  logic [       511:0] newer_i,
    input  logic                in_older_i,  // otherwise it starts at byte 0 of newer_i
    input  logic [         5:0] start_i,
    input  logic [         6:0] bytes_i,
    input  logic [SideBits-1:0] side_i,
    output logic [       511:0] piece_o,     // holds until the next piece
    output logic [SideBits-1:0] side_o       // side_i, three clocks later
);

  logic [511:0] merged_q, turned_q;
  logic [5:0] start_q;
  logic [1:0] start_qq, valid_q;
  logic [6:0] bytes_q, bytes_qq;
  logic [SideBits-1:0] side_q, side_qq;

  // The bytes from `first` on.
  function automatic logic [511:0] from_byte(logic [6:0] first);
    return {512{1'b1}} << {first, 3'b0};
  endfunction

  function automatic logic [511:0] select(logic [511:0] mask, logic [511:0] a, logic [511:0] b);
    return a & mask | b & ~mask;
  endfunction

  function automatic logic [511:0] rotate(logic [511:0] data, logic [5:0] bytes);
    return 512'({data, data} >> {bytes, 3'b0});
  endfunction

  // The two parts never share a byte position, so one rotation serves for both.
  always_ff @(posedge clk_i) begin
    valid_q <= {valid_q[0], valid_i};
    {side_o, side_qq, side_q} <= rst_ni ? {side_qq, side_q, side_i} : '0;
    if (valid_i) begin
      merged_q <= select(from_byte({!in_older_i, start_i}), older_i, newer_i);
      start_q  <= start_i;
      bytes_q  <= bytes_i;
    end
    if (valid_q[0]) begin
      turned_q <= rotate(merged_q, {start_q[5:2], 2'b0});
      start_qq <= start_q[1:0];
      bytes_qq <= bytes_q;
    end
    if (valid_q[1]) piece_o <= rotate(turned_q, {4'b0, start_qq}) & ~from_byte(bytes_qq);
  end

endmodule
