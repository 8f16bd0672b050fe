// Types and latencies of the float data path. Its arithmetic rounds to nearest even, and reads and
// writes subnormal numbers as zero. A result that IEEE 754 makes NaN or infinite has an exponent
// of all ones; nothing tells those apart.
package knn_f32_pkg;

  localparam int Lanes = 16;
  localparam int AddLatency = 6;
  localparam int MultiplyLatency = 6;
  localparam int KeyBits = 35;

  typedef struct packed {
    logic        sign;
    logic [7:0]  exponent;
    logic [22:0] fraction;
  } float_t;

  typedef float_t [Lanes-1:0] floats_t;

  // The last stage of both operators. A carry out of the fraction raises the exponent by itself.
  function automatic float_t finish(float_t value, logic round_up, logic is_zero, logic is_wild);
    float_t result;
    result = {value.sign, value[30:0] + 31'(round_up)};
    if (is_zero) result = '0;
    if (is_wild) result.exponent = '1;
    return result;
  endfunction

endpackage
