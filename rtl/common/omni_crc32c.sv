// The CRC32C of each message on a 64-byte stream. Takes a beat every clock, at any length and with
// no gap between messages, and gives the CRC ten enabled clocks after the last beat. As a tap, tie
// enable_i high and drive valid_i with the stream's valid && ready.
//
// A CRC is linear, so a beat's share of it is computed outside the feedback loop. A short last beat
// is padded with zeros, and the padding is then divided out, which is far smaller than a network
// for each length.
module omni_crc32c (
    input  logic         clk_i,
    input  logic         rst_ni,
    input  logic         enable_i,     // while low, no beat is taken and the outputs hold
    input  logic         valid_i,
    input  logic [511:0] data_i,
    input  logic [ 63:0] keep_i,       // all ones, except that a last beat keeps its first 0 to 64
    input  logic         last_i,
    input  logic [ 31:0] previous_i,   // with a first beat: the CRC to continue from, or 0
    output logic         crc_valid_o,
    output logic [ 31:0] crc_o
);

  // Reflected: bit 31 is the coefficient of x^0.
  localparam logic [31:0] Polynomial = 32'h82F63B78;
  localparam int Slices = 4;
  localparam int SliceBits = 512 / Slices;
  localparam int PadBits = 7;

  typedef logic [31:0] remainder_t;
  // Row r marks the inputs whose XOR is bit r of the result.
  typedef logic [31:0][SliceBits-1:0] slice_matrix_t;
  typedef logic [31:0][31:0] matrix_t;

  function automatic remainder_t times_x(remainder_t value, int power);
    for (int i = 0; i < power; i++) value = (value >> 1) ^ (value[0] ? Polynomial : '0);
    for (int i = 0; i > power; i--) begin
      value = {value[30:0] ^ (value[31] ? Polynomial[30:0] : '0), value[31]};
    end
    return value;
  endfunction

  // The matrix that multiplies a remainder by x^power.
  function automatic matrix_t power_matrix(int power);
    matrix_t matrix = '0;
    remainder_t column = times_x(32'h8000_0000, power);
    for (int c = 31; c >= 0; c--) begin
      for (int r = 0; r < 32; r++) matrix[r][c] = column[r];
      column = times_x(column, 1);
    end
    return matrix;
  endfunction

  // The matrix that gives a slice's share of the remainder at the end of its beat.
  function automatic slice_matrix_t slice_matrix(int slice);
    slice_matrix_t matrix = '0;
    remainder_t column = times_x(Polynomial, SliceBits * (Slices - 1 - slice));
    for (int c = SliceBits - 1; c >= 0; c--) begin
      for (int r = 0; r < 32; r++) matrix[r][c] = column[r];
      column = times_x(column, 1);
    end
    return matrix;
  endfunction

  function automatic remainder_t apply(matrix_t matrix, remainder_t value);
    remainder_t result;
    for (int r = 0; r < 32; r++) result[r] = ^(matrix[r] & value);
    return result;
  endfunction

  // keep has one edge from ones to zeros, and the edge's place is the answer.
  function automatic logic [PadBits-1:0] padding_bytes(logic [63:0] keep);
    logic [64:0] edges = {keep, 1'b1} & ~{1'b0, keep};
    logic [PadBits-1:0] bytes = '0;
    for (int kept = 0; kept <= 64; kept++) bytes |= {PadBits{edges[kept]}} & PadBits'(64 - kept);
    return bytes;
  endfunction

  // Clock 1: zero the bytes that are not kept.
  logic padded_valid_q, padded_last_q;
  logic [511:0] padded_q;
  logic [63:0] keep_q;
  remainder_t padded_previous_q;

  always_ff @(posedge clk_i) begin
    if (enable_i && valid_i) begin
      for (int i = 0; i < 64; i++) padded_q[8*i+:8] <= keep_i[i] ? data_i[8*i+:8] : '0;
      keep_q <= keep_i;
      padded_last_q <= last_i;
      padded_previous_q <= previous_i;
    end
  end

  // Clock 2: each slice's share.
  logic shares_valid_q, shares_last_q;
  remainder_t [Slices-1:0] shares_q;
  logic [PadBits-1:0] shares_padding_q;

  for (genvar s = 0; s < Slices; s++) begin : gen_slice
    localparam slice_matrix_t Matrix = slice_matrix(s);
    always_ff @(posedge clk_i) begin
      if (enable_i && padded_valid_q) begin
        for (int r = 0; r < 32; r++) begin
          shares_q[s][r] <= ^(Matrix[r] & padded_q[SliceBits*s+:SliceBits]);
        end
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (enable_i && padded_valid_q) begin
      shares_last_q <= padded_last_q;
      shares_padding_q <= padding_bytes(keep_q);
    end
  end

  // Clock 3: the loop. running_q holds what came before the beat in shares_q, so it is seeded as a
  // first beat enters there, on the very clock that the message before may leave.
  localparam matrix_t PastOneBeat = power_matrix(512);
  logic first_q;
  remainder_t running_q;
  logic [PadBits:0] ended_q;
  remainder_t [PadBits:0] remainder_q;
  logic [PadBits-1:0][PadBits-1:0] padding_q;

  always_ff @(posedge clk_i) begin
    if (enable_i && shares_valid_q) begin
      automatic remainder_t next = apply(PastOneBeat, running_q);
      for (int s = 0; s < Slices; s++) next ^= shares_q[s];
      running_q <= next;
      remainder_q[0] <= next;
      padding_q[0] <= shares_padding_q;
    end
    if (enable_i && padded_valid_q && first_q) running_q <= ~padded_previous_q;
  end

  // Clocks 4 to 10: each divides out the zero bytes that one bit of the padding stands for.
  for (genvar b = 0; b < PadBits; b++) begin : gen_unpad
    localparam matrix_t Back = power_matrix(-(8 << b));
    always_ff @(posedge clk_i) begin
      if (enable_i && ended_q[b]) begin
        remainder_q[b+1] <= padding_q[b][b] ? apply(Back, remainder_q[b]) : remainder_q[b];
      end
    end
    if (b > 0) begin : gen_carry_padding
      always_ff @(posedge clk_i) begin
        if (enable_i && ended_q[b-1]) padding_q[b] <= padding_q[b-1];
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      first_q <= 1'b1;
      padded_valid_q <= 1'b0;
      shares_valid_q <= 1'b0;
      ended_q <= '0;
    end else if (enable_i) begin
      if (padded_valid_q) first_q <= padded_last_q;
      padded_valid_q <= valid_i;
      shares_valid_q <= padded_valid_q;
      ended_q <= {ended_q[PadBits-1:0], shares_valid_q && shares_last_q};
    end
  end

  assign crc_valid_o = ended_q[PadBits];
  assign crc_o = ~remainder_q[PadBits];

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && enable_i && valid_i) begin
      keeps_a_prefix : assert ((keep_i & (keep_i + 1'b1)) == '0);
      only_last_is_short : assert (last_i || keep_i[63]);
    end
  end
`endif

endmodule
