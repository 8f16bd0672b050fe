// One lane's value as a 16-bit integer, FixedLatency enabled clocks later: the twin of knn_unpack
// and knn_fixed. wild_o says that it was too large for the scale.
(* keep_hierarchy *)
module knn_screen_fixed
  import knn_screen_pkg::*;
(
    input  logic         clk_i,
    input  logic         en_i,
    input  type_e        type_i,
    input  logic  [ 7:0] scale_i,
    // The lane's place in the piece depends on the size of a value.
    input  logic  [ 7:0] byte_i,
    input  logic  [15:0] half_i,
    input  logic  [31:9] single_i,
    output logic  [15:0] value_o,
    output logic         wild_o
);

  localparam logic [7:0] IntegerExponent = 134, HalfBias = 112;

  typedef struct packed {
    logic        negative;
    logic [7:0]  exponent;
    logic [14:0] magnitude;
  } unpacked_t;

  function automatic unpacked_t from_single(logic [31:9] bits);
    return {bits[31:23], bits[30:23] == '0 ? 15'b0 : {1'b1, bits[22:9]}};
  endfunction

  function automatic unpacked_t from_half(logic [15:0] bits);
    logic [7:0] exponent;
    exponent = bits[14:10] == '1 ? '1 : HalfBias + (bits[14:10] == '0 ? 8'd1 : 8'(bits[14:10]));
    return {bits[15], exponent, bits[14:10] != '0, bits[9:0], 4'b0};
  endfunction

  function automatic unpacked_t from_byte(logic [7:0] bits, logic negative);
    return {negative, IntegerExponent, negative ? -bits : bits, 7'b0};
  endfunction

  unpacked_t unpacked_q;
  logic [8:0] shift_q;
  logic [14:0] magnitude_q, shifted_q;
  logic negative_q, negative_qq, wild_q;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      case (type_i)
        TypeFloat32: unpacked_q <= from_single(single_i);
        TypeBfloat16: unpacked_q <= from_single({half_i, 7'b0});
        TypeFloat16: unpacked_q <= from_half(half_i);
        default: unpacked_q <= from_byte(byte_i, type_i == TypeInt8 && byte_i[7]);
      endcase
      shift_q <= 9'(scale_i) - 9'(unpacked_q.exponent);
      magnitude_q <= unpacked_q.magnitude;
      negative_q <= unpacked_q.negative;

      shifted_q <= shift_q[8:4] == '0 ? magnitude_q >> shift_q[3:0] : '0;
      negative_qq <= negative_q;
      wild_q <= shift_q[8];

      value_o <= negative_qq ? -16'(shifted_q) : 16'(shifted_q);
      wild_o <= wild_q;
    end
  end

endmodule
