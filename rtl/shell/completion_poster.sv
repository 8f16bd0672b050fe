// Writes a completion for each finished command, and publishes it when the bus has acknowledged it.
// Posts one every four clocks with up to 16 on their way.
module completion_poster
  import abi_pkg::*;
  import shell_pkg::*;
  import queue_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic              finished_valid_i,
    output logic              finished_ready_o,
    /* verilator lint_off UNUSEDSIGNAL */  // padding
    input  finished_command_t finished_i,
    /* verilator lint_on UNUSEDSIGNAL */

    input  completion_ring_t rings_i  [QueuePairs],
    output pairs_t           post_o,
    output pairs_t           publish_o,
    output pairs_t           discard_o,

    output logic busy_o,

    axi_if.writer bus
);

  typedef enum logic [1:0] {
    Accept,
    Place,
    Locate,
    Send
  } state_e;

  typedef struct packed {
    pair_t pair;
    logic  sent;
  } receipt_t;

  state_e state_q;
  pair_t pair_q;
  completion_t completion_q;
  logic [31:0] page_q;
  ring_index_t index_q;
  logic wanted, receipt_room, receipt_valid, settled;
  receipt_t receipt;

  assign finished_ready_o = state_q == Accept && receipt_room;
  assign pair_q = pair_t'(completion_q.pair);
  assign wanted = rings_i[pair_q].wanted;
  assign post_o = state_q == Place && wanted ? only(pair_q) : '0;

  assign bus.awlen = '0;
  assign bus.wlast = 1'b1;
  assign bus.wdata = {4{completion_q}};

  always_ff @(posedge clk_i) begin
    unique case (state_q)
      Accept:
      if (finished_valid_i && finished_ready_o) begin
        completion_q <= '{
            status_and_phase: finished_i.status << 1,
            id: finished_i.id,
            pair: 16'(pair_t'(finished_i.pair)),
            result: finished_i.result,
            default: '0
        };
        state_q <= Place;
      end
      Place: begin
        completion_q.status_and_phase[0] <= rings_i[pair_q].phase;
        completion_q.submission_head <= rings_i[pair_q].submission_head;
        page_q <= rings_i[pair_q].page;
        index_q <= rings_i[pair_q].index;
        state_q <= wanted ? Locate : Accept;
      end
      Locate: begin
        bus.awvalid <= 1'b1;
        bus.awaddr <= {page_q + 32'(index_q[15:8]), index_q[7:2], 6'b0};
        bus.wvalid <= 1'b1;
        bus.wstrb <= 64'hffff << {index_q[1:0], 4'b0};
        state_q <= Send;
      end
      Send: begin
        if (bus.awready) bus.awvalid <= 1'b0;
        if (bus.wready) bus.wvalid <= 1'b0;
        if ((!bus.awvalid || bus.awready) && (!bus.wvalid || bus.wready)) state_q <= Accept;
      end
    endcase
    if (!rst_ni) begin
      state_q <= Accept;
      bus.awvalid <= 1'b0;
      bus.wvalid <= 1'b0;
    end
  end

  omni_fifo #(
      .payload_t(receipt_t),
      .Depth(16)
  ) u_receipts (
      .clk_i,
      .rst_ni,
      .valid_i (state_q == Place),
      .ready_o (receipt_room),
      .data_i  ({pair_q, wanted}),
      .valid_o(receipt_valid),
      .ready_i(settled),
      .data_o (receipt),
      .count_o()
  );

  assign bus.bready = receipt_valid && receipt.sent;
  assign settled = receipt_valid && (!receipt.sent || bus.bvalid);

  always_ff @(posedge clk_i) begin
    publish_o <= '0;
    discard_o <= '0;
    if (rst_ni && settled) begin
      if (receipt.sent && bus.bresp == '0) publish_o <= only(receipt.pair);
      else discard_o <= only(receipt.pair);
    end
  end

  assign busy_o = state_q != Accept || receipt_valid || (publish_o | discard_o) != '0;

endmodule
