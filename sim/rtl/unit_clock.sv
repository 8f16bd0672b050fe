// Takes the place of rtl/shell/unit_clock.sv: stops the clock of a unit that has nothing to do, so
// that Verilator does not evaluate it. This changes no behaviour, for the same reason that time may
// jump while the whole design is idle.
module unit_clock (
    input  logic clk_i,
    input  logic rst_ni,
    input  logic wanted_i,
    output logic clk_o
);

  logic [2:0] recently_q;

  always_ff @(negedge clk_i) recently_q <= {recently_q[1:0], wanted_i || !rst_ni};

  assign clk_o = clk_i && recently_q != '0;

endmodule
