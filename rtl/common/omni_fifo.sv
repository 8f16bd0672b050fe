// A first-in, first-out queue of Depth items in LUT RAM. Takes and gives an item every clock; an
// item shows a clock after it went in. ready_o, valid_o and count_o come straight from registers,
// and data_o from the RAM's asynchronous read.
module omni_fifo #(
    parameter type         payload_t = logic [7:0],
    parameter int unsigned Depth     = 4
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   valid_i,
    output logic                   ready_o,
    input  payload_t               data_i,
    output logic                   valid_o,
    input  logic                   ready_i,
    output payload_t               data_o,
    output logic [$clog2(Depth):0] count_o
);

  localparam int unsigned IndexBits = $clog2(Depth);
  typedef logic [IndexBits:0] count_t;

  if (Depth < 2 || Depth != 2 ** IndexBits) begin : gen_bad_depth
    $error("Depth must be a power of two, 2 or more");
  end

  logic [$bits(payload_t)-1:0] items_q[Depth];
  logic [IndexBits-1:0] head_q, tail_q;
  logic push, pop;

  assign push    = valid_i && ready_o;
  assign pop     = valid_o && ready_i;
  assign ready_o = !count_o[IndexBits];
  assign data_o  = items_q[head_q];

  always_ff @(posedge clk_i) begin
    if (push) items_q[tail_q] <= data_i;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      head_q  <= '0;
      tail_q  <= '0;
      count_o <= '0;
      valid_o <= 1'b0;
    end else begin
      if (push) tail_q <= tail_q + 1'b1;
      if (pop) head_q <= head_q + 1'b1;
      if (push != pop) begin
        count_o <= push ? count_o + 1'b1 : count_o - 1'b1;
        valid_o <= push || count_o != count_t'(1);
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      never_overflows : assert (count_o <= count_t'(Depth));
      valid_means_not_empty : assert (valid_o == (count_o != '0));
      count_spans_the_pointers : assert (count_o[IndexBits-1:0] == tail_q - head_q);
    end
  end
`endif

endmodule
