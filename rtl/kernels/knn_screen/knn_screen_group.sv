// Four queries: their dot products with each row side by side, and then their tests in turn. The
// products wait for the row's root, which comes RootBits + 1 enabled clocks after summed_i, with
// slot_i counting from 0. passes_o answers for each slot TestLatency clocks after it.
(* keep_hierarchy *)
module knn_screen_group
  import knn_screen_pkg::*;
(
    input logic clk_i,
    input logic en_i,

    input logic                    clear_i,  // no query is in use until its bound is loaded
    input logic [GroupQueries-1:0] load_bound_i,
    input logic [GroupQueries-1:0] load_vector_i,
    input step_t                   load_step_i,
    input values_t                 loaded_i,

    input step_t   step_i,
    input values_t row_i,      // a clock after step_i
    input logic    add_i,      // see knn_screen_dot, whose step comes two clocks after step_i
    input logic    restart_i,
    input logic    summed_i,

    input  logic [$clog2(GroupQueries)-1:0] slot_i,
    input  logic [            RootBits-1:0] root_i,
    input  logic [             SumBits-3:0] half_norm_i,  // a clock after root_i
    output logic                            passes_o
);

  values_t row_q;
  logic [GroupQueries-1:0][$bits(bound_t)-1:0] bounds_q;
  logic [GroupQueries-1:0][SumBits-1:0] dots, waiting_q;
  logic [GroupQueries-1:0] used_q;

  for (genvar i = 0; i < GroupQueries; i++) begin : g_query
    values_t query;

    knn_screen_query u_query (
        .*,
        .load_i  (load_vector_i[i]),
        .values_i(loaded_i),
        .values_o(query)
    );

    knn_screen_dot u_dot (
        .*,
        .a_i  (row_q),
        .b_i  (query),
        .dot_o(dots[i])
    );

    always_ff @(posedge clk_i) begin
      if (load_bound_i[i]) bounds_q[i] <= {loaded_i[5][7:0], loaded_i[4], loaded_i[2:0]};
      used_q[i] <= !clear_i && (used_q[i] || load_bound_i[i]);
    end
  end

  sum_t dot;

  knn_delay #(
      .Width(SumBits),
      .Depth(RootBits + 1)
  ) u_wait (
      .*,
      .data_i(waiting_q[0]),
      .data_o(dot)
  );

  // The root is multiplied in two pieces, each of which fits a DSP. A row passes if its bound less
  // its dot product less one is negative.
  sum_t inverted_q;
  bound_t bound_q;
  logic [RootBits-1:0] root_q;
  logic signed [41:0] low_q, low_qq;
  logic signed [28:0] high_q, high_qq;
  logic signed [48:0] base_q;
  logic signed [49:0] shortfall_q, shortfall_qq;
  logic signed [45:0] product_q;
  logic [3:0] in_use_q;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      row_q <= row_i;
      waiting_q <= summed_i ? dots : waiting_q >> SumBits;
      in_use_q <= {in_use_q[2:0], used_q[slot_i]};

      bound_q <= bounds_q[slot_i];
      root_q <= root_i;

      low_q <= 42'($signed(bound_q.slope)) * 42'($signed({1'b0, root_q[16:0]}));
      high_q <= 29'($signed(bound_q.slope)) * 29'($signed({1'b0, root_q[RootBits-1:17]}));
      inverted_q <= ~dot;
      base_q <= 49'($signed(bound_q.offset)) + 49'(half_norm_i);

      low_qq <= low_q;
      high_qq <= high_q;
      shortfall_q <= 50'(base_q) + 50'(inverted_q);

      product_q <= 46'(low_qq) + {high_qq, 17'b0};
      shortfall_qq <= shortfall_q;

      passes_o <= in_use_q[3] && shortfall_qq + 50'(product_q) < 0;
    end
  end

endmodule
