// One lane's two factors, AddLatency + 1 enabled clocks later: the difference twice for L2, and
// otherwise the row's value and the query's.
(* keep_hierarchy *)
module knn_f32_operands
  import knn_f32_pkg::*;
(
    input  logic   clk_i,
    input  logic   en_i,
    input  logic   l2_i,
    input  float_t row_i,
    input  float_t query_i,
    output float_t a_o,
    output float_t b_o
);

  float_t row_q, addend_q, query;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      row_q <= row_i;
      addend_q <= l2_i ? {!query_i.sign, query_i[30:0]} : '0;
    end
  end

  knn_f32_add u_subtract (
      .*,
      .a_i  (row_q),
      .b_i  (addend_q),
      .sum_o(a_o)
  );

  knn_delay #(
      .Width($bits(float_t)),
      .Depth(AddLatency + 1)
  ) u_query (
      .*,
      .data_i(query_i),
      .data_o(query)
  );

  assign b_o = l2_i ? a_o : query;

endmodule
