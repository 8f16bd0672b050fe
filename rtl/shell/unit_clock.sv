// The clock of one unit, which promises that nothing in it changes from two clocks after wanted_i
// falls. In hardware the clock always runs. sim/rtl has a module of this name that stops it, so
// that an idle unit costs no simulation time.
module unit_clock (
    input  logic clk_i,
    input  logic rst_ni,
    input  logic wanted_i,
    output logic clk_o
);

  logic unused;
  assign unused = rst_ni ^ wanted_i;
  assign clk_o  = clk_i;

endmodule
