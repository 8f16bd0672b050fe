// One pipeline register. Passes an item every clock, a clock late. valid_o and data_o come straight
// from registers; ready_i reaches ready_o through one gate.
module omni_stage #(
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

  assign ready_o = !valid_o || ready_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) valid_o <= 1'b0;
    else if (ready_o) valid_o <= valid_i;
  end

  always_ff @(posedge clk_i) begin
    if (valid_i && ready_o) data_o <= data_i;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      never_overwrites : assert (!(ready_o && valid_o && !ready_i));
    end
  end
`endif

endmodule
