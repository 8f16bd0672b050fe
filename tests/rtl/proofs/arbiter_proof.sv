// Given sources that keep their offers, the arbiter passes on exactly what it takes, never idles
// while one waits, keeps its own offer, and serves a waiting source before another is served twice.
module arbiter_proof #(
    parameter int Inputs = 4
) (
    input logic                   clk_i,
    input logic [Inputs-1:0]      any_valid_i,
    input logic [Inputs-1:0][1:0] any_data_i,
    input logic                   ready_i
);

  logic rst_ni = 1'b0;
  logic valid_o, refused_q;
  logic [Inputs-1:0] valid_i, ready_o, waiting_q;
  logic [Inputs-1:0][1:0] data_i, data_q;
  logic [1:0] data_o;
  logic [$clog2(Inputs)-1:0] index_o, index_q;
  logic [Inputs-1:0][Inputs-1:0] served_q;  // for each source, who was served while it waited

  omni_arbiter #(logic [1:0], Inputs) u_arbiter (.*);

  assign valid_i = waiting_q | any_valid_i;

  always_ff @(posedge clk_i) begin
    rst_ni <= 1'b1;
    waiting_q <= rst_ni ? valid_i & ~ready_o : '0;
    data_q <= data_i;
    refused_q <= rst_ni && valid_o && !ready_i;
    index_q <= index_o;
  end

  for (genvar source = 0; source < Inputs; source++) begin : gen_sources
    assign data_i[source] = waiting_q[source] ? data_q[source] : any_data_i[source];

    always_ff @(posedge clk_i) begin
      served_q[source] <= served_q[source] | ready_o;
      if (!rst_ni || !valid_i[source] || ready_o[source]) served_q[source] <= '0;
    end

    always_comb if (rst_ni) is_fair : assert ((served_q[source] & ready_o) == '0);
  end

  always_comb begin
    if (rst_ni) begin
      never_idles : assert (valid_o == (valid_i != '0));
      passes_the_winner : assert (!valid_o || (valid_i[index_o] && data_o == data_i[index_o]));
      takes_what_it_gives : assert (ready_o == Inputs'(valid_o && ready_i) << index_o);
      keeps_its_offer : assert (!refused_q || index_o == index_q);
    end
  end

endmodule
