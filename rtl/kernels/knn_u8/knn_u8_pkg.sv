// Widths and latencies of the integer data path.
package knn_u8_pkg;

  localparam int Lanes = 64;
  localparam int ValueBits = 9;  // holds a uint8 or an int8, as a signed number
  localparam int SumBits = 29;  // signed; 4,096 × 255² is below 2^28
  localparam int FractionBits = 34;
  localparam int RatioBits = SumBits - 1 + FractionBits;

  localparam int DotLatency = 9;
  localparam int RatioLatency = RatioBits + 4;

  typedef logic [Lanes-1:0][ValueBits-1:0] values_t;
  typedef logic signed [SumBits-1:0] sum_t;

endpackage
