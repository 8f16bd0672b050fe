// a + b, AddLatency enabled clocks later.
(* keep_hierarchy *)
module knn_f32_add
  import knn_f32_pkg::*;
(
    input  logic   clk_i,
    input  logic   en_i,
    input  float_t a_i,
    input  float_t b_i,
    output float_t sum_o
);

  // A mantissa is worked on with a carry bit above it, and guard, round and sticky bits below.
  function automatic logic [26:0] align(logic [23:0] mantissa, logic [7:0] gap);
    logic [25:0] wide;
    logic [ 4:0] shift;
    wide  = {mantissa, 2'b0};
    shift = gap[4:0] | {{3{gap[7:5] != '0}}, 2'b0};  // 28 or more shifts everything out
    return {wide >> shift, (wide & ~({26{1'b1}} << shift)) != '0};
  endfunction

  function automatic logic [4:0] leading_zeros(logic [27:0] value);
    logic [31:0] rest;
    logic [ 4:0] count;
    rest = {value, 4'hF};
    for (int i = 4; i >= 0; i--) begin
      count[i] = rest >> (32 - 2 ** i) == '0;
      if (count[i]) rest <<= 2 ** i;
    end
    return count;
  endfunction

  logic [4:0] sign_q, wild_q;
  logic [1:0] subtract_q;
  logic [7:0] gap_q, exponent1_q, exponent2_q, exponent3_q, exponent4_q;
  logic [8:0] exponent5_q;
  logic [23:0] large1_q, large2_q, small1_q;
  logic [26:0] small2_q;
  logic [27:0] total3_q, total4_q, total5_q;
  logic [4:0] zeros_q;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      // 6: round.
      sum_o <= finish(
          {sign_q[4], exponent5_q[7:0], total5_q[26:4]},
          total5_q[3] && (total5_q[4] || total5_q[2:0] != '0),
          !total5_q[27] || exponent5_q[8] || exponent5_q == '0,
          wild_q[4] || exponent5_q == 9'd255
      );

      // 5: normalise.
      total5_q <= total4_q << zeros_q;
      exponent5_q <= 9'(exponent4_q) - 9'(zeros_q);

      // 4: find the leading one.
      zeros_q <= leading_zeros(total3_q);
      total4_q <= total3_q;
      exponent4_q <= exponent3_q;

      // 3: add or subtract, in one carry chain. The exponent now counts from the carry bit.
      total3_q <= 28'(({1'b0, large2_q, 4'b0} -
                       ({1'b0, small2_q, 1'b0} ^ {29{!subtract_q[1]}})) >> 1);
      exponent3_q <= exponent2_q + 1'b1;

      // 2: align.
      small2_q <= align(small1_q, gap_q);
      large2_q <= large1_q;
      exponent2_q <= exponent1_q;

      // 1: order by size.
      wild_q <= {wild_q[3:0], &a_i.exponent || &b_i.exponent};
      subtract_q <= {subtract_q[0], a_i.sign != b_i.sign};
      if (a_i[30:0] < b_i[30:0]) begin
        sign_q <= {sign_q[3:0], b_i.sign};
        exponent1_q <= b_i.exponent;
        gap_q <= b_i.exponent - a_i.exponent;
        large1_q <= {1'b1, b_i.fraction};
        small1_q <= {1'b1, a_i.fraction};
      end else begin
        sign_q <= {sign_q[3:0], a_i.sign};
        exponent1_q <= a_i.exponent;
        gap_q <= a_i.exponent - b_i.exponent;
        large1_q <= {1'b1, a_i.fraction};
        small1_q <= {1'b1, b_i.fraction};
      end
      if (a_i.exponent == '0 || b_i.exponent == '0) small1_q <= '0;
      if (a_i.exponent == '0 && b_i.exponent == '0) large1_q <= '0;
    end
  end

endmodule
