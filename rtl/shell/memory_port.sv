// Card memory for dispatch or the FTL, with the order that driver/abi/memory.hpp promises. Takes a
// request every two clocks, and keeps up to Reads reads and Writes writes in flight.
//
// Requests go out in order, and two kinds wait, holding up those behind them: a read of a line that
// an unacknowledged write changes, and the first write after a fence.
module memory_port
  import abi_pkg::*;
  import shell_pkg::*;
#(
    parameter int Reads  = 64,
    parameter int Writes = 32
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic            request_valid_i,
    output logic            request_ready_o,
    input  memory_request_t request_i,

    output logic             response_valid_o,
    input  logic             response_ready_i,
    output memory_response_t response_o,

    output logic busy_o,

    axi_if.reader reads,
    axi_if.writer writes
);

  // A write that the bus has yet to acknowledge, or a confirmation that waits behind such writes.
  typedef struct packed {
    logic        confirms;
    logic [31:0] tag;
  } receipt_t;

  // The lines of the writes in flight, as a ring.
  beat_address_t lines_q[Writes];
  logic [Writes-1:0] unlanded_q;
  logic [$clog2(Writes)-1:0] newest_q, oldest_q;

  // The request at hand.
  logic held_q, writing_q, fenced_q;
  memory_op_e op_q;
  beat_address_t line_q;
  logic [31:0] tag_q;
  logic [Writes-1:0] awaited_q;  // the writes that must land first

  logic takes, free, tag_room, receipt_room, asked, confirms, begins_write, wrote, landed;

  assign request_ready_o = !held_q;
  assign takes = request_valid_i && request_ready_o;
  assign free = held_q && awaited_q == '0;

  assign reads.arvalid = free && op_q == MemoryRead && tag_room;
  assign reads.araddr = {line_q, 6'b0};
  assign reads.arlen = '0;
  assign asked = reads.arvalid && reads.arready;

  logic address_sent_q, data_sent_q, writes_now;
  assign begins_write = free && op_q == MemoryWrite && !writing_q && receipt_room;
  assign writes_now = begins_write || writing_q;
  assign writes.awvalid = writes_now && !address_sent_q;
  assign writes.awaddr = {line_q, 6'b0};
  assign writes.awlen = '0;
  assign writes.wvalid = writes_now && !data_sent_q;
  assign writes.wlast = 1'b1;
  assign wrote = writes_now && (address_sent_q || writes.awready) && (data_sent_q || writes.wready);

  assign confirms = held_q && op_q == MemoryConfirm && receipt_room;

  always_ff @(posedge clk_i) begin
    awaited_q <= awaited_q & unlanded_q;
    writing_q <= writes_now && !wrote;
    address_sent_q <= writes_now && !wrote && (address_sent_q || writes.awready);
    data_sent_q <= writes_now && !wrote && (data_sent_q || writes.wready);
    if (asked || wrote || confirms) held_q <= 1'b0;

    if (takes) begin
      automatic memory_op_e op = memory_op_e'(request_i.op);
      held_q <= op != MemoryFence;
      op_q <= op;
      line_q <= to_beat(request_i.address);
      tag_q <= request_i.tag;
      writes.wdata <= request_i.data;
      writes.wstrb <= request_i.mask;
      if (op == MemoryFence || op == MemoryWrite) fenced_q <= op == MemoryFence;
      for (int slot = 0; slot < Writes; slot++) begin
        automatic logic same_line = lines_q[slot] == to_beat(request_i.address);
        automatic logic needed = fenced_q || newest_q == $bits(newest_q)'(slot);
        awaited_q[slot] <= unlanded_q[slot] && (op == MemoryRead ? same_line : needed);
      end
    end

    if (landed) begin
      unlanded_q[oldest_q] <= 1'b0;
      oldest_q <= oldest_q + 1'b1;
    end
    if (begins_write) begin
      lines_q[newest_q] <= line_q;
      unlanded_q[newest_q] <= 1'b1;
      newest_q <= newest_q + 1'b1;
    end

    if (!rst_ni) begin
      {held_q, writing_q, address_sent_q, data_sent_q, fenced_q} <= '0;
      {unlanded_q, newest_q, oldest_q} <= '0;
    end
  end

  // The bus has one ID, so it answers in order.
  logic tag_valid, receipt_valid, answers_read, answers_confirm, write_failed_q;
  logic [31:0] read_tag;
  receipt_t receipt;

  omni_fifo #(
      .payload_t(logic [31:0]),
      .Depth    (Reads)
  ) u_tags (
      .clk_i,
      .rst_ni,
      .valid_i(asked),
      .ready_o(tag_room),
      .data_i (tag_q),
      .valid_o(tag_valid),
      .ready_i(answers_read),
      .data_o (read_tag),
      .count_o()
  );

  omni_fifo #(
      .payload_t(receipt_t),
      .Depth    (2 * Writes)
  ) u_receipts (
      .clk_i,
      .rst_ni,
      .valid_i(begins_write || confirms),
      .ready_o(receipt_room),
      .data_i ({op_q == MemoryConfirm, tag_q}),
      .valid_o(receipt_valid),
      .ready_i(landed || answers_confirm),
      .data_o (receipt),
      .count_o()
  );

  assign writes.bready = receipt_valid && !receipt.confirms;
  assign landed = writes.bvalid && writes.bready;
  assign answers_confirm = receipt_valid && receipt.confirms && !response_valid_o;
  assign reads.rready = tag_valid && !response_valid_o && !answers_confirm;
  assign answers_read = reads.rvalid && reads.rready;

  always_ff @(posedge clk_i) begin
    if (response_ready_i) response_valid_o <= 1'b0;
    if (landed && writes.bresp != '0) write_failed_q <= 1'b1;
    if (answers_confirm) write_failed_q <= 1'b0;
    if (answers_read || answers_confirm) begin
      response_valid_o <= 1'b1;
      response_o <= '{
          data: answers_confirm ? '0 : reads.rdata,
          tag: answers_confirm ? receipt.tag : read_tag,
          failed: 8'(answers_confirm ? write_failed_q : reads.rresp != '0),
          default: '0
      };
    end
    if (!rst_ni) {response_valid_o, write_failed_q} <= '0;
  end

  assign busy_o = request_valid_i || held_q || tag_valid || receipt_valid ||
      (response_valid_o && response_ready_i);

  logic unused;
  assign unused = ^{request_i.padding_85, request_i.op[7:2], reads.rlast};

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (takes) op_is_known : assert (request_i.op <= 8'(MemoryConfirm));
      if (begins_write) write_has_a_free_slot : assert (!unlanded_q[newest_q]);
      if (landed) acknowledges_a_write_in_flight : assert (unlanded_q[oldest_q]);
      if (answers_read) read_is_one_beat : assert (reads.rlast);
    end
  end
`endif

endmodule
