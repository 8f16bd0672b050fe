// value_i * Factor + addend_i, modulo 2^32, within a clock. Each piece of the value looks up its
// product, and the six terms are counted down to three, and then to two, before any carry runs.
(* keep_hierarchy *)
module xxh32_multiply #(
    parameter logic [31:0] Factor = 1
) (
    input  logic [31:0] value_i,
    input  logic [31:0] addend_i,
    output logic [31:0] result_o
);

  typedef logic [31:0] word_t;
  typedef word_t [255:0] table_t;

  function automatic table_t multiples();
    table_t products;
    for (int piece = 0; piece < 256; piece++) products[piece] = word_t'(piece) * Factor;
    return products;
  endfunction

  localparam table_t Multiples = multiples();

  function automatic word_t most(word_t a, word_t b, word_t c);
    return a & b | a & c | b & c;
  endfunction

  word_t terms[6], odd[2], carries[2], ones, twos, fours;

  for (genvar piece = 0; piece < 4; piece++) begin : gen_pieces
    assign terms[piece] = Multiples[{2'b0, value_i[6*piece+:6]}] << 6 * piece;
  end
  assign terms[4] = Multiples[value_i[31:24]] << 24;
  assign terms[5] = addend_i;

  for (genvar half = 0; half < 2; half++) begin : gen_halves
    assign odd[half] = terms[3*half] ^ terms[3*half+1] ^ terms[3*half+2];
    assign carries[half] = most(terms[3*half], terms[3*half+1], terms[3*half+2]);
  end

  assign ones = odd[0] ^ odd[1];
  assign twos = (carries[0] ^ carries[1] ^ (odd[0] & odd[1])) << 1;
  assign fours = most(carries[0], carries[1], odd[0] & odd[1]) << 2;
  assign result_o = (ones ^ twos ^ fours) + (most(ones, twos, fours) << 1);

endmodule
