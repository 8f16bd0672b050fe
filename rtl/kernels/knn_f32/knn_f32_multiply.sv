// a × b, MultiplyLatency enabled clocks later, in two DSPs.
(* keep_hierarchy *)
module knn_f32_multiply
  import knn_f32_pkg::*;
(
    input  logic   clk_i,
    input  logic   en_i,
    input  float_t a_i,
    input  float_t b_i,
    output float_t product_o
);

  float_t a_q, b_q;
  logic [3:0] sign_q;
  logic [2:0] zero_q, wild_q;
  logic [8:0] exponent2_q, exponent3_q;
  logic signed [9:0] exponent4_q, exponent5_q;
  logic [40:0] low2_q, low3_q;
  logic [30:0] high2_q, high3_q;
  logic [47:0] exact_q;
  logic [22:0] fraction_q;
  logic guard_q, sticky_q, all_ones_q, zero5_q, wild5_q;

  // Just below the smallest normal number IEEE 754 has one bit less, so all ones always round up.
  logic rescued;
  assign rescued = exponent5_q == '0 && all_ones_q;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      // 6: round.
      product_o <= finish(
          {sign_q[3], exponent5_q[7:0], fraction_q},
          rescued || guard_q && (sticky_q || fraction_q[0]),
          zero5_q || exponent5_q[9] || exponent5_q == '0 && !all_ones_q,
          wild5_q || !exponent5_q[9] && (exponent5_q[8] || &exponent5_q[7:0])
      );

      // 5: normalise.
      {fraction_q, guard_q} <= exact_q[47] ? exact_q[46:23] : exact_q[45:22];
      sticky_q <= exact_q[21:0] != '0 || exact_q[47] && exact_q[22];
      all_ones_q <= &exact_q[45:24] && (exact_q[47] ? exact_q[46] : exact_q[23]);
      exponent5_q <= exponent4_q + 10'(exact_q[47]);
      zero5_q <= zero_q[2];
      wild5_q <= wild_q[2];

      // 4: join the two parts.
      exact_q <= {high3_q + 31'(low3_q[40:17]), low3_q[16:0]};
      exponent4_q <= 10'(exponent3_q) - 10'd127;

      // 3 and 2: multiply.
      low3_q <= low2_q;
      high3_q <= high2_q;
      exponent3_q <= exponent2_q;
      low2_q <= {1'b1, a_q.fraction} * b_q.fraction[16:0];
      high2_q <= {1'b1, a_q.fraction} * {1'b1, b_q.fraction[22:17]};
      exponent2_q <= 9'(a_q.exponent) + 9'(b_q.exponent);
      sign_q <= {sign_q[2:0], a_q.sign != b_q.sign};
      zero_q <= {zero_q[1:0], a_q.exponent == '0 || b_q.exponent == '0};
      wild_q <= {wild_q[1:0], &a_q.exponent || &b_q.exponent};

      // 1: hold the operands.
      a_q <= a_i;
      b_q <= b_i;
    end
  end

endmodule
