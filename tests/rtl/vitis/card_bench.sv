// Drives the cells of rtl/vitis and asserts what they do. The parameters are the
// constants of driver/abi/xclbin.hpp.
module card_bench #(
    parameter int Card          = 0,
    parameter int NandPages     = 0,
    parameter int Run           = 0,
    parameter int NandWindowBit = 0
) (
    input logic clk_i,
    input logic rst_ni
);

  int step;
  always_ff @(posedge clk_i) step <= rst_ni ? step + 1 : 0;

  logic address_taken, data_taken, run;
  logic [12:0] address;
  logic [31:0] data;
  logic [63:0] card_base, nand_base, now;

  // Together and back to back; the address first; the word first; another register; the stop.
  always_comb begin
    {address_taken, address, data_taken, data} = {1'b0, 13'(Run), 1'b0, 32'hFFFF_FFFF};
    case (step)
      1: {address_taken, address, data_taken, data} = {1'b1, 13'(Card), 1'b1, 32'hFFFF_F000};
      2: {address_taken, address, data_taken, data} = {1'b1, 13'(Card + 4), 1'b1, 32'h40};
      3: {address_taken, address} = {1'b1, 13'(NandPages + 4)};
      6: {data_taken, data} = {1'b1, 32'h7};
      7: {data_taken, data} = {1'b1, 32'h1};
      9: address_taken = 1'b1;
      12: {address_taken, address, data_taken, data} = {1'b1, 13'(Run + 'h1000), 1'b1, 32'h0};
      50: {address_taken, data_taken, data} = {1'b1, 1'b1, 32'h0};
      default: ;
    endcase
  end

  card_control u_control (
      .clk_i,
      .rst_ni,
      .address_taken_i(address_taken),
      .address_i      (address),
      .data_taken_i   (data_taken),
      .data_i         (data),
      .card_base_o    (card_base),
      .nand_base_o    (nand_base),
      .run_o          (run),
      .now_o          (now)
  );

  logic [63:0] on_card, on_bus;
  assign on_card = 64'(step[0]) << NandWindowBit | 64'h1040;

  card_window #(
      .HasNand(1'b1)
  ) u_window (
      .card_base_i(card_base),
      .nand_base_i(nand_base),
      .address_i  (on_card),
      .address_o  (on_bus)
  );

  logic ready, tick_valid, record_taken, half_valid;
  logic [79:0] tick;
  logic [511:0] half;
  assign ready = step[2:0] == 0;

  tick_source u_ticks (
      .clk_i,
      .rst_ni,
      .now_i   (now),
      .run_i   (run),
      .idle_i  (1'b1),
      .waking_i(step < 30),
      .valid_o (tick_valid),
      .ready_i (ready),
      .data_o  (tick)
  );

  record_splitter u_splitter (
      .clk_i,
      .rst_ni,
      .valid_i(1'b1),
      .ready_o(record_taken),
      .data_i ({128'hB, 512'hA}),
      .valid_o(half_valid),
      .ready_i(ready),
      .data_o (half)
  );

  // The halves come with gaps, each holds its number, and the far side stalls.
  logic offered_q, half_taken, joined_valid;
  logic [703:0] joined;
  int halves_q, records_q;

  record_joiner u_joiner (
      .clk_i,
      .rst_ni,
      .valid_i(offered_q),
      .ready_o(half_taken),
      .data_i (512'(halves_q)),
      .valid_o(joined_valid),
      .ready_i(step % 5 < 2),
      .data_o (joined)
  );

  always_ff @(posedge clk_i) begin
    if (!offered_q || half_taken) offered_q <= step % 3 != 0;
    if (offered_q && half_taken) halves_q <= halves_q + 1;
    if (joined_valid && step % 5 < 2) records_q <= records_q + 1;
    if (!rst_ni) {offered_q, halves_q, records_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (joined_valid) assert (joined == {192'(2 * records_q + 1), 512'(2 * records_q)});
      if (step == 300) assert (records_q > 40);
      assert (now == 64'(step * 10 / 3));
      assert (run == (step > 10 && step < 52));
      if (step > 8) assert (on_bus == (step[0] ? 64'h7_0000_1040 : 64'h41_0000_0040));
      if (step > 16 && step <= 24) assert (tick_valid && tick == {8'd0, 8'd1, 64'd53});
      if (step == 60) assert (tick == {8'd1, 8'd0, 64'd186});
      if (ready) assert (half_valid && half == (step[3] ? 'hB : 'hA));
      assert (record_taken == (step[3:0] == 8));
    end
  end

endmodule
