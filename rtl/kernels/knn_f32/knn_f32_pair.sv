// One level of KnnPairwiseSum: holds a query's even-numbered value until the odd one after it
// comes, and gives their sum, numbered by half. A row's last value needs no partner. Answers
// AddLatency + 1 enabled clocks later.
(* keep_hierarchy *)
module knn_f32_pair
  import knn_pkg::*;
  import knn_f32_pkg::*;
(
    input  logic   clk_i,
    input  logic   rst_ni,
    input  logic   en_i,
    input  tag_t   tag_i,
    input  float_t value_i,
    output tag_t   tag_o,
    output float_t sum_o
);

  // Odd values land in the upper half and are never read. With one address for both ports, Yosys
  // would pick a LUT RAM that it has no delays for.
  (* ram_style = "distributed" *) logic [31:0] pending[2*MaxQueries];
  float_t value_q, partner_q;
  tag_t tag;
  logic odd;

  assign odd = tag_i.beat[0];
  assign tag = '{
          valid: tag_i.valid && odd || tag_i.last,
          last: tag_i.last,
          beat: tag_i.beat >> 1,
          query: tag_i.query
      };

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      value_q   <= value_i;
      partner_q <= odd ? pending[{1'b0, tag_i.query}] : '0;
      if (tag_i.valid) pending[{odd, tag_i.query}] <= value_i;
    end
  end

  knn_f32_add u_add (
      .*,
      .a_i(partner_q),
      .b_i(value_q)
  );

  knn_f32_tag_delay #(
      .Depth(AddLatency + 1)
  ) u_tag (
      .*,
      .tag_i(tag)
  );

endmodule
