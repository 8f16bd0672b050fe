// A skid buffer. Passes an item every clock with no delay, and catches the one that arrives as the
// output stalls. ready_o comes straight from a register; valid_i and data_i pass through one gate.
module omni_skid #(
    parameter type payload_t = logic [7:0]
) (
    input  logic     clk_i,
    input  logic     rst_ni,
    input  logic     valid_i,
    output logic     ready_o,
    input  payload_t data_i,
    output logic     valid_o,
    input  logic     ready_i,
    output payload_t data_o
);

  payload_t caught_q;

  assign valid_o = valid_i || !ready_o;
  assign data_o  = ready_o ? data_i : caught_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) ready_o <= 1'b1;
    else ready_o <= ready_i || !valid_o;
  end

  always_ff @(posedge clk_i) begin
    if (valid_i && ready_o) caught_q <= data_i;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      offers_what_it_caught : assert (ready_o || (valid_o && data_o == caught_q));
    end
  end
`endif

endmodule
