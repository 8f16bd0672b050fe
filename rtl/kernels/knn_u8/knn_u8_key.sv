// knn_int_key of driver/abi/knn_key.hpp. Takes a row's sums every enabled clock. Its key follows
// two clocks later, and for cosine RatioLatency more.
(* keep_hierarchy *)
module knn_u8_key
  import knn_pkg::*;
  import knn_u8_pkg::*;
(
    input  logic                      clk_i,
    input  logic                      rst_ni,
    input  logic                      en_i,
    input  metric_e                   metric_i,
    input  sum_t                      dot_i,
    input  logic        [SumBits-2:0] norm_i,
    output logic signed [       63:0] key_o
);

  logic signed [SumBits+1:0] linear_q;
  logic [SumBits-2:0] size_q, divisor_q;
  logic [RatioBits-1:0] ratio;
  logic cosine, positive_q, positive;

  assign cosine = metric_i == MetricCosine;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      key_o <= cosine ? 64'(ratio) ^ {64{positive}} : 64'(linear_q);
      linear_q <= (metric_i == MetricL2 ? 31'(norm_i) : '0) -
                  (metric_i == MetricL2 ? 31'(dot_i) << 1 : 31'(dot_i));
      positive_q <= !dot_i[SumBits-1] && dot_i != '0;
      size_q <= (SumBits - 1)'(dot_i[SumBits-1] ? -dot_i : dot_i);
      // A zero row has a zero dot product, so any other divisor gives its key.
      divisor_q <= {norm_i[SumBits-2:1], norm_i[0] || norm_i == '0};
    end
  end

  knn_ratio #(
      .Bits(SumBits - 1),
      .Shift(FractionBits),
      .QuotientBits(RatioBits)
  ) u_ratio (
      .clk_i,
      .rst_ni,
      .en_i(en_i && cosine),
      .value_i(size_q),
      .divisor_i(divisor_q),
      .quotient_o(ratio)
  );

  knn_valid_delay #(
      .Depth(RatioLatency)
  ) u_positive (
      .clk_i,
      .rst_ni,
      .en_i   (en_i && cosine),
      .valid_i(positive_q),
      .valid_o(positive)
  );

endmodule
