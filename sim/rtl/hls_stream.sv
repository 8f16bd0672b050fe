// One stream of an HLS block, which runs as C++ on the other side of these calls. A record crosses
// as the bytes of its C++ struct. Stream numbers are those of sim/rtl/design.hpp.
module hls_stream #(
    parameter int  Stream    = 0,
    parameter bit  FromHls   = 1'b0,
    parameter type payload_t = logic
) (
    input logic clk_i,
    input logic rst_ni,
    input logic can_move_i,  // the HLS stream has a record to give, or room to take one

    // From the HLS block.
    output logic     valid_o,
    input  logic     ready_i,
    output payload_t data_o,

    // To it. can_move_i is the ready.
    input logic     valid_i,
    input payload_t data_i
);

  typedef bit [$bits(abi_pkg::memory_request_t)-1:0] record_t;

  import "DPI-C" function void omniflash_hls_pop(int stream, output record_t record);
  import "DPI-C" function void omniflash_hls_push(int stream, record_t record);

  always @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_o <= 1'b0;
    end else if (!FromHls) begin
      if (valid_i && can_move_i) omniflash_hls_push(Stream, record_t'(data_i));
    end else if (!valid_o || ready_i) begin
      valid_o <= can_move_i;
      if (can_move_i) begin
        automatic record_t record;
        omniflash_hls_pop(Stream, record);
        data_o <= payload_t'(record);
      end
    end
  end

endmodule
