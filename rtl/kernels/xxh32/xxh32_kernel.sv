// The XXH32 kernel, laid out as driver/abi/xxh32.hpp says. Takes a stripe of 16 bytes every clock.
//
// A round adds, rotates and multiplies. The loop here starts after the addition, so that a round's
// multiplication and the next one's addition are one sum. A last stripe of zeros completes it.
module xxh32_kernel (
    input  logic         clk_i,
    input  logic         rst_ni,
    input  logic         param_tvalid_i,
    output logic         param_tready_o,
    input  logic [127:0] param_tdata_i,
    input  logic         in_tvalid_i,
    output logic         in_tready_o,
    input  logic [511:0] in_tdata_i,
    input  logic [ 63:0] in_tkeep_i,
    input  logic         in_tlast_i,
    output logic         out_tvalid_o,
    input  logic         out_tready_i,
    output logic [511:0] out_tdata_o,
    output logic [ 63:0] out_tkeep_o,
    output logic         out_tlast_o,
    output logic         status_tvalid_o,
    input  logic         status_tready_i,
    output logic [ 63:0] status_tdata_o
);

  typedef logic [3:0][31:0] stripe_t;

  logic open_q, feeding_q, held_q, last_q, ends;
  logic [511:0] data_q;
  logic [63:0] keep_q;
  logic [1:0] index_q;
  stripe_t seeds_q, stripe_q, scaled, scaled_q, sums, sums_q;
  logic [1:0] valid_q, ending_q;

  assign param_tready_o = !open_q;
  assign in_tready_o = feeding_q && (!held_q || index_q == '1);
  assign ends = held_q && !keep_q[15];

  always_ff @(posedge clk_i) begin
    if (valid_q[0]) {scaled_q, seeds_q} <= {scaled, 128'b0};
    if (valid_q[1]) sums_q <= sums;
    valid_q  <= {valid_q[0], held_q};
    ending_q <= {ending_q[0], ends};

    if (ends) begin
      stripe_q <= '0;
      held_q   <= 1'b0;
    end else if (held_q) begin
      stripe_q <= data_q[127:0];
      data_q[383:0] <= data_q[511:128];
      keep_q <= keep_q >> 16;
      index_q <= index_q + 1'b1;
      held_q <= last_q || index_q != '1;
    end
    if (in_tvalid_i && in_tready_o) begin
      {data_q, keep_q, last_q} <= {in_tdata_i, in_tkeep_i, in_tlast_i};
      {held_q, index_q, feeding_q} <= {1'b1, 2'b0, !in_tlast_i};
    end
    if (param_tvalid_i && param_tready_o) begin
      {open_q, feeding_q} <= '1;
      {seeds_q, sums_q}   <= {param_tdata_i, 128'b0};
    end

    out_tvalid_o <= out_tvalid_o ? !out_tready_i : ending_q[1];
    status_tvalid_o <= status_tvalid_o ? !status_tready_i : out_tvalid_o && out_tready_i;
    if (status_tvalid_o && status_tready_i) open_q <= 1'b0;
    if (!rst_ni) {open_q, feeding_q, held_q, valid_q, ending_q, out_tvalid_o, status_tvalid_o} <= '0;
  end

  for (genvar lane = 0; lane < 4; lane++) begin : gen_lanes
    xxh32_multiply #(
        .Factor(32'h85EB_CA77)
    ) u_scale (
        .value_i (stripe_q[lane]),
        .addend_i(seeds_q[lane]),
        .result_o(scaled[lane])
    );

    xxh32_multiply #(
        .Factor(32'h9E37_79B1)
    ) u_round (
        .value_i ({sums_q[lane][18:0], sums_q[lane][31:19]}),
        .addend_i(scaled_q[lane]),
        .result_o(sums[lane])
    );
  end

  assign out_tdata_o = 512'({data_q[127:0], sums_q});
  assign out_tkeep_o = 64'({keep_q[14:0], 16'hFFFF});
  assign out_tlast_o = 1'b1;
  assign status_tdata_o = {32'({1'b1, 4'($countones(keep_q[14:0]))}), 32'b0};

endmodule
