// knn_float_key of driver/abi/knn_key.hpp. Takes a row's sums every enabled clock, and gives keys
// in the same order. bad_o says that one of the sums was not finite.
(* keep_hierarchy *)
module knn_f32_key
  import knn_pkg::*;
  import knn_f32_pkg::*;
(
    input logic    clk_i,
    input logic    rst_ni,
    input logic    en_i,
    input metric_e metric_i,

    input logic          valid_i,
    input query_t        query_i,
    input float_t        sum_i,
    input logic   [30:0] norm_i,   // has no sign

    output logic                      valid_o,
    output logic                      bad_o,
    output query_t                    query_o,
    output logic signed [KeyBits-1:0] key_o
);

  localparam int RatioBits = 27;
  localparam int RatioLatency = RatioBits + 4;
  localparam logic [9:0] ExponentOffset = 256;

  typedef struct packed {
    query_t     query;
    logic       bad;
    logic       zero;
    logic       positive;
    logic [9:0] exponent;
  } side_t;

  logic cosine, divided, divided_q;
  logic [7:0] norm_exponent;
  logic [RatioBits-1:0] ratio, ratio_q;
  side_t side_in_q, side, side_q;

  assign cosine = metric_i == MetricCosine;
  assign norm_exponent = norm_i[30:23];

  knn_ratio #(
      .Bits(24),
      .Shift(2),
      .QuotientBits(RatioBits)
  ) u_ratio (
      .*,
      .en_i(en_i && cosine),
      .value_i({1'b1, sum_i.fraction}),
      .divisor_i({1'b1, norm_i[22:0]}),
      .quotient_o(ratio)
  );

  knn_delay #(
      .Width($bits(side_t)),
      .Depth(RatioLatency - 1)
  ) u_side (
      .*,
      .en_i  (en_i && cosine),
      .data_i(side_in_q),
      .data_o(side)
  );

  knn_valid_delay #(
      .Depth(RatioLatency)
  ) u_divided (
      .*,
      .valid_i(valid_i && cosine),
      .valid_o(divided)
  );

  // The ratio of the mantissas has its leading one in one of three places.
  logic [1:0] shift;
  logic [KeyBits-1:0] magnitude;

  assign shift = ratio_q[26] ? 2'd2 : 2'(ratio_q[25]);
  assign magnitude = {1'b0, side_q.exponent + 10'(shift), 24'(ratio_q >> shift)};

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      if (cosine) begin
        valid_o <= divided_q;
        bad_o   <= divided_q && side_q.bad;
        query_o <= side_q.query;
        key_o   <= side_q.zero ? '0 : magnitude ^ {KeyBits{side_q.positive}};
      end else begin
        valid_o <= valid_i;
        bad_o <= valid_i && &sum_i.exponent;
        query_o <= query_i;
        key_o <= KeyBits'(sum_i[30:0]) ^
            {KeyBits{metric_i == MetricInnerProduct && !sum_i.sign && sum_i.exponent != '0}};
      end
      divided_q <= divided;
      ratio_q <= ratio;
      side_q <= side;
      side_in_q <= '{
          query: query_i,
          bad: &sum_i.exponent || &norm_exponent,
          zero: sum_i.exponent == '0 || norm_exponent == '0,
          positive: !sum_i.sign,
          exponent: ExponentOffset + {1'b0, sum_i.exponent, 1'b0} - 10'(norm_exponent)
      };
    end
    if (!rst_ni) {valid_o, bad_o, divided_q} <= '0;
  end

endmodule
