// A 64 KiB RAM that is written a window at a time and read from any byte address, wrapping at the
// end. data_o follows address_i by RamLatency clocks with enable_i high.
module lz4c_byte_ram
  import lz4c_pkg::*;
#(
    parameter int ReadBytes = 56
) (
    input  logic                      clk_i,
    input  logic                      write_i,
    input  window_index_t             write_index_i,
    input  logic [Lanes*8-1:0]        write_data_i,
    input  logic                      enable_i,
    input  position_t                 address_i,
    output logic [ReadBytes-1:0][7:0] data_o
);

  // Eight banks, each a window wide, hold a ring of 64 bytes that starts in the addressed window.
  if (ReadBytes > 57) begin : gen_bad_read_bytes
    $error("ReadBytes must be 57 or less");
  end

  localparam int Bits = 8 * ReadBytes;

  logic [511:0] ring_q, turned_q;
  logic [5:0] read_shift_q, ring_shift_q;
  logic [3:0] turned_shift_q;

  for (genvar b = 0; b < 8; b++) begin : gen_bank
    logic [63:0] words_q[1024];
    logic [63:0] read_q;

    always_ff @(posedge clk_i) begin
      if (write_i && write_index_i[2:0] == b) words_q[write_index_i[12:3]] <= write_data_i;
      if (enable_i) begin
        automatic beat_index_t row = address_i[15:6];
        if (4'(address_i[5:3]) > 4'(b)) row += 1'b1;
        read_q <= words_q[row];
        ring_q[64*b+:64] <= read_q;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      read_shift_q <= address_i[5:0];
      ring_shift_q <= read_shift_q;
      turned_shift_q <= ring_shift_q[3:0];
      turned_q <= turn(ring_q, ring_shift_q[5:4], 16);
      data_o <= Bits'(turn(turn(turned_q, turned_shift_q[3:2], 4), turned_shift_q[1:0], 1));
    end
  end

endmodule
