// A register slice. Passes an item every clock, a clock late, and holds up to two. Every output
// comes straight from a register, so no timing path crosses it.
module omni_slice #(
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

  logic valid, ready;
  payload_t data;

  omni_skid #(
      .payload_t(payload_t)
  ) u_skid (
      .clk_i,
      .rst_ni,
      .valid_i,
      .ready_o,
      .data_i,
      .valid_o(valid),
      .ready_i(ready),
      .data_o (data)
  );

  omni_stage #(
      .payload_t(payload_t)
  ) u_stage (
      .clk_i,
      .rst_ni,
      .valid_i(valid),
      .ready_o(ready),
      .data_i (data),
      .valid_o,
      .ready_i,
      .data_o
  );

endmodule
