// Works out what an emulated flash command moves in card memory and when it ends. Commands wait in
// a queue with the time of their issue, so waiting here does not make them end later.
module nand_planner
  import abi_pkg::*;
  import shell_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input layout_t layout_i,
    input timing_t timing_i,

    input  logic     command_valid_i,
    output logic     command_ready_o,
    input  command_t command_i,

    output logic  move_valid_o,
    input  logic  move_ready_i,
    output move_t move_o,

    output logic busy_o
);

  typedef enum logic [2:0] {
    Accept,
    Number,
    Offset,
    Locate,
    Offer
  } state_e;

  // A page of the array, on its way from a number to two addresses.
  typedef struct packed {
    page_number_t number;
    logic         slow;
    logic [31:0]  data_page;
    logic [31:0]  spare_beat;  // from the first spare
  } cell_t;

  // The rule of is_slow_page in driver/abi/ports.hpp.
  function automatic logic is_slow(page_t page_in_block);
    if (page_in_block[23:4] == '0 && page_in_block[3:0] <= 4'd10) begin
      return page_in_block[3:0] inside {4'd7, 4'd10};
    end
    return page_in_block[1] != page_in_block[0];
  endfunction

  function automatic beat_address_t page_address(logic [31:0] page);
    return {page, 6'b0};
  endfunction

  function automatic beat_address_t spare_address(logic [31:0] spare_beat);
    return page_address(layout_i.spare_page) + beat_address_t'(spare_beat);
  endfunction

  state_e state_q;
  logic waiting;
  command_t next, command_q;
  page_t in_block_q;
  cell_t source_q, target_q;
  duration_t sense_q, duration_q;
  flash_op_kind_e kind;

  omni_fifo #(
      .payload_t(command_t),
      .Depth    (32)
  ) u_commands (
      .clk_i,
      .rst_ni,
      .valid_i(command_valid_i),
      .ready_o(command_ready_o),
      .data_i (command_i),
      .valid_o(waiting),
      .ready_i(state_q == Accept),
      .data_o (next),
      .count_o()
  );

  assign kind = command_q.label.kind;
  assign move_valid_o = state_q == Offer;
  assign busy_o = waiting || state_q != Accept;

  always_ff @(posedge clk_i) begin
    unique case (state_q)
      Accept:
      if (waiting) begin
        command_q <= next;
        if (next.label.kind != FlashCopyback) command_q.target_page <= next.page;
        in_block_q <= ~({$bits(page_t) {1'b1}} << layout_i.block_bits);
        state_q <= Number;
      end

      Number: begin
        automatic page_t target = command_q.target_page & ~(kind == FlashErase ? in_block_q : '0);
        source_q.number <= command_q.first_page + page_number_t'(command_q.page);
        target_q.number <= command_q.first_page + page_number_t'(target);
        source_q.slow <= is_slow(command_q.page & in_block_q);
        target_q.slow <= is_slow(command_q.target_page & in_block_q);
        state_q <= Offset;
      end

      Offset: begin
        automatic duration_t read = source_q.slow ? timing_i.slow_read : timing_i.read;
        automatic duration_t write = target_q.slow ? timing_i.slow_write : timing_i.write;
        source_q.data_page <= layout_i.data_page + 32'(source_q.number);
        target_q.data_page <= layout_i.data_page + 32'(target_q.number);
        source_q.spare_beat <= 32'(source_q.number) + 32'({source_q.number, 1'b0});
        target_q.spare_beat <= 32'(target_q.number) + 32'({target_q.number, 1'b0});
        // A copyback takes a sense and then a program.
        if (kind == FlashCopyback) sense_q <= read;
        else sense_q <= '0;
        unique case (kind)
          FlashSense: duration_q <= read;
          FlashProgram, FlashCopyback: duration_q <= write;
          FlashErase: duration_q <= timing_i.erase;
          FlashUnload, FlashLoad: duration_q <= timing_i.transfer;
          FlashUnloadSpare: duration_q <= timing_i.transfer >> 4;
          FlashSuspend: duration_q <= timing_i.suspend;
          default: duration_q <= '0;
        endcase
        if (command_q.untimed && uses_array(kind)) {sense_q, duration_q} <= '0;
        state_q <= Locate;
      end

      Locate: begin
        move_o.drain.ticket.label <= command_q.label;
        move_o.drain.ticket.deadline <= command_q.issued_at + 32'(sense_q) + 32'(duration_q);
        move_o.fills <= kind inside {FlashSense, FlashLoad, FlashCopyback};
        move_o.drain.writes_page <= kind inside {FlashUnload, FlashProgram, FlashCopyback};
        move_o.drain.writes_spare <= is_unload(kind) ||
            kind inside {FlashProgram, FlashCopyback, FlashErase};

        if (is_transfer(kind)) begin
          move_o.from_page <= command_q.data;
          move_o.from_spare <= command_q.spare;
          move_o.drain.to_page <= command_q.data;
          move_o.drain.to_spare <= command_q.spare;
        end else begin
          move_o.from_page <= page_address(source_q.data_page);
          move_o.from_spare <= spare_address(source_q.spare_beat);
          move_o.drain.to_page <= page_address(target_q.data_page);
          move_o.drain.to_spare <= spare_address(target_q.spare_beat);
        end
        state_q <= Offer;
      end

      default: if (move_ready_i) state_q <= Accept;
    endcase
    if (!rst_ni) state_q <= Accept;
  end

endmodule
