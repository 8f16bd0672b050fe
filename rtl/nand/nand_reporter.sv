// Gives the report of an unload the header of the spare that it moved, and every other report
// zeros. A channel has one transfer at a time, so one header for each is all that must be kept.
module nand_reporter
  import abi_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input unloaded_t unloaded_i,

    input  logic    report_valid_i,
    output logic    report_ready_o,
    input  report_t report_i,

    output logic        done_valid_o,
    input  logic        done_ready_i,
    output flash_done_t done_o
);

  logic [$bits(spare_header_t)-1:0] headers_q[MaxChannels];

  always_ff @(posedge clk_i) begin
    if (unloaded_i.valid) headers_q[unloaded_i.channel] <= unloaded_i.header;
  end

  assign report_ready_o = !done_valid_o;

  always_ff @(posedge clk_i) begin
    if (done_ready_i) done_valid_o <= 1'b0;
    if (report_valid_i && report_ready_o) begin
      automatic logic has_header = is_unload(report_i.kind) && report_i.status != FlashFailed;
      done_valid_o <= 1'b1;
      done_o <= '{
          kind: 8'(report_i.kind),
          page_register: 8'(report_i.page_register),
          status: 8'(report_i.status),
          plane: report_i.plane,
          spare: has_header ? headers_q[report_i.channel] : '0,
          default: '0
      };
    end
    if (!rst_ni) done_valid_o <= 1'b0;
  end

endmodule
