// Watches a page and then the first beat of its spare go by, and says whether the page has the
// spare's CRC32C. It never stalls what it watches, so at most Verdicts pages may be waiting for
// ready_i.
module nand_page_checker
  import shell_pkg::*;
#(
    parameter int Verdicts = 4
) (
    input logic clk_i,
    input logic rst_ni,

    input logic  page_valid_i,
    input logic  spare_valid_i,
    input beat_t data_i,
    input logic  last_i,

    output logic valid_o,
    input  logic ready_i,
    output logic intact_o
);

  logic summed, has_sum_q, has_spare_q;
  logic [31:0] sum, sum_q, expected_q;

  omni_crc32c u_crc (
      .clk_i,
      .rst_ni,
      .enable_i   (1'b1),
      .valid_i    (page_valid_i),
      .data_i,
      .keep_i     ('1),
      .last_i,
      .previous_i ('0),
      .crc_valid_o(summed),
      .crc_o      (sum)
  );

  // The two arrive in either order, and both long before the next page ends.
  always_ff @(posedge clk_i) begin
    if (has_sum_q && has_spare_q) {has_sum_q, has_spare_q} <= '0;
    if (summed) begin
      has_sum_q <= 1'b1;
      sum_q <= sum;
    end
    if (spare_valid_i) begin
      has_spare_q <= 1'b1;
      expected_q <= data_i[63:32];
    end
    if (!rst_ni) {has_sum_q, has_spare_q} <= '0;
  end

  omni_fifo #(
      .payload_t(logic),
      .Depth    (Verdicts)
  ) u_verdicts (
      .clk_i,
      .rst_ni,
      .valid_i(has_sum_q && has_spare_q),
      .ready_o(),
      .data_i (sum_q == expected_q),
      .valid_o,
      .ready_i,
      .data_o (intact_o),
      .count_o()
  );

endmodule
