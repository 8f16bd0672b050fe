// Gives floor(value² × 2^Shift / divisor), which must fit QuotientBits, for cosine keys. Takes
// operands every enabled clock and answers QuotientBits + 4 later. The divisor must not be zero.
module knn_ratio #(
    parameter int Bits = 28,  // even
    parameter int Shift = 34,
    parameter int QuotientBits = 62
) (
    input  logic                    clk_i,
    input  logic                    rst_ni,
    input  logic                    en_i,
    input  logic [        Bits-1:0] value_i,
    input  logic [        Bits-1:0] divisor_i,
    output logic [QuotientBits-1:0] quotient_o
);

  localparam int Half = Bits / 2;

  // The square, from three products that each fit one DSP.
  logic [Half-1:0] high, low;
  logic [Bits-1:0] high_q, cross_q, low_q, high_qq, cross_qq, low_qq;
  logic [2*Bits-1:0] square_q;
  logic [Bits+QuotientBits-1:0] dividend;
  logic [Bits-1:0] square_divisor;

  assign {high, low} = value_i;
  assign dividend = (Bits + QuotientBits)'(square_q) << Shift;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      high_q <= high * high;
      cross_q <= high * low;
      low_q <= low * low;
      high_qq <= high_q;
      cross_qq <= cross_q;
      low_qq <= low_q;
      square_q <= {high_qq, low_qq} + ((2 * Bits)'(cross_qq) << (Half + 1));
    end
  end

  knn_delay #(
      .Width(Bits),
      .Depth(3)
  ) u_divisor (
      .clk_i,
      .en_i,
      .data_i(divisor_i),
      .data_o(square_divisor)
  );

  // Non-restoring division: a stage adds the divisor to a negative remainder and subtracts it from
  // any other, which takes one LUT a bit. `bits_q` shifts the dividend out and the quotient in.
  // The resets only keep bits out of shift-register LUTs, which are too slow to feed a carry chain.
  for (genvar i = 0; i <= QuotientBits; i++) begin : g_stage
    /* verilator lint_off UNUSEDSIGNAL */  // the last stage needs only its remainder's sign
    logic [Bits:0] remainder_q;
    logic [Bits-1:0] divisor_q;
    logic next_bit_q;
    /* verilator lint_on UNUSEDSIGNAL */
    logic [QuotientBits-2:0] bits_q;

    if (i == 0) begin : g_load
      always_ff @(posedge clk_i) begin
        if (en_i) begin
          remainder_q <= {1'b0, dividend[QuotientBits+:Bits]};
          divisor_q <= rst_ni ? square_divisor : '0;
          {next_bit_q, bits_q} <= dividend[QuotientBits-1:0];
        end
      end
    end else begin : g_step
      logic negative;
      assign negative = g_stage[i-1].remainder_q[Bits];

      always_ff @(posedge clk_i) begin
        if (en_i) begin
          remainder_q <= (Bits + 1)'((
              {g_stage[i-1].remainder_q[Bits-1:0], g_stage[i-1].next_bit_q, 1'b0}
              - ({1'b0, g_stage[i-1].divisor_q, 1'b0} ^ {(Bits + 2) {negative}})) >> 1);
          divisor_q <= g_stage[i-1].divisor_q;
          bits_q <= {g_stage[i-1].bits_q[QuotientBits-3:0], !negative};
          next_bit_q <= rst_ni ? g_stage[i-1].bits_q[QuotientBits-2] : 1'b0;
        end
      end
    end
  end

  assign quotient_o = {g_stage[QuotientBits].bits_q, !g_stage[QuotientBits].remainder_q[Bits]};

endmodule
