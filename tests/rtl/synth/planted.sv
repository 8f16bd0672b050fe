// Three multiplications between two registers, which no 300 MHz clock allows. Each lies in a module
// of its own, so only a path that is timed across modules finds the whole chain.
module planted_chain (
    input  logic        clk_i,
    input  logic [15:0] a_i,
    input  logic [15:0] b_i,
    output logic [15:0] y_o
);

  logic [15:0] a_q, b_q;
  logic [3:0][15:0] products;

  assign products[0] = a_q;
  for (genvar i = 0; i < 3; i++) begin : gen_link
    planted_link u_link (
        .a_i(products[i]),
        .b_i(b_q),
        .y_o(products[i+1])
    );
  end

  always_ff @(posedge clk_i) {a_q, b_q, y_o} <= {a_i, b_i, products[3]};

endmodule

(* keep_hierarchy *)
module planted_link (
    input  logic [15:0] a_i,
    input  logic [15:0] b_i,
    output logic [15:0] y_o
);

  assign y_o = a_i * b_i;

endmodule
