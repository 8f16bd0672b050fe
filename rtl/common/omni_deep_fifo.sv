// A first-in, first-out queue in block RAM. Takes and gives an item every clock; an item shows three
// clocks after it went in, straight from registers. Its writer must see to it that it never holds
// more than Depth.
module omni_deep_fifo #(
    parameter type         payload_t = logic [7:0],
    parameter int unsigned Depth     = 512
) (
    input  logic     clk_i,
    input  logic     rst_ni,
    input  logic     valid_i,
    input  payload_t data_i,
    output logic     valid_o,
    input  logic     ready_i,
    output payload_t data_o
);

  localparam int unsigned IndexBits = $clog2(Depth);

  if (Depth != 2 ** IndexBits) begin : gen_bad_depth
    $error("Depth must be a power of two");
  end

  // An item is read only after the clock in which it is written.
  (* no_rw_check *) logic [$bits(payload_t)-1:0] items_q[Depth];
  logic [IndexBits:0] head_q, tail_q;
  logic read_valid_q, advance, reads;
  payload_t read_q;

  assign advance = !valid_o || ready_i;
  assign reads   = advance && head_q != tail_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) items_q[tail_q[IndexBits-1:0]] <= data_i;
    if (reads) read_q <= items_q[head_q[IndexBits-1:0]];
    if (advance && read_valid_q) data_o <= read_q;
  end

  always_ff @(posedge clk_i) begin
    if (valid_i) tail_q <= tail_q + 1'b1;
    if (reads) head_q <= head_q + 1'b1;
    if (advance) {valid_o, read_valid_q} <= {read_valid_q, reads};
    if (!rst_ni) {head_q, tail_q, read_valid_q, valid_o} <= '0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && valid_i) never_overflows : assert (tail_q != (head_q ^ (IndexBits + 1)'(Depth)));
  end
`endif

endmodule
