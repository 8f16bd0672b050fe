// Works out what a command to NAND without dies moves in card memory, and when it ends.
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

  // The rule of is_slow_page in driver/abi/ports.hpp.
  function automatic logic is_slow(page_t page_in_block);
    if (page_in_block >> 4 == '0 && page_in_block[3:0] <= 4'd10) begin
      return page_in_block[3:0] inside {4'd7, 4'd10};
    end
    return page_in_block[1] != page_in_block[0];
  endfunction

  state_e state_q;
  command_t command_q;
  page_t in_block_q;
  page_number_t source_number_q, target_number_q;
  logic source_slow_q, target_slow_q;
  cell_t source_q, target_q;
  duration_t sense_q, duration_q;
  flash_op_kind_e kind;

  assign kind = command_q.label.kind;
  assign command_ready_o = state_q == Accept;
  assign move_valid_o = state_q == Offer;
  assign busy_o = state_q != Accept;

  always_ff @(posedge clk_i) begin
    unique case (state_q)
      Accept:
      if (command_valid_i) begin
        command_q <= command_i;
        if (command_i.label.kind != FlashCopyback) command_q.target_page <= command_i.page;
        in_block_q <= ~({$bits(page_t) {1'b1}} << layout_i.block_bits);
        state_q <= Number;
      end

      Number: begin
        automatic page_t target = command_q.target_page & ~(kind == FlashErase ? in_block_q : '0);
        source_number_q <= command_q.first_page + page_number_t'(command_q.page);
        target_number_q <= command_q.first_page + page_number_t'(target);
        source_slow_q <= is_slow(command_q.page & in_block_q);
        target_slow_q <= is_slow(command_q.target_page & in_block_q);
        state_q <= Offset;
      end

      Offset: begin
        automatic duration_t read = source_slow_q ? timing_i.slow_read : timing_i.read;
        automatic duration_t write = target_slow_q ? timing_i.slow_write : timing_i.write;
        source_q <= cell_of(layout_i, source_number_q);
        target_q <= cell_of(layout_i, target_number_q);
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
          move_o.from_page <= page_address(source_q);
          move_o.from_spare <= spare_address(layout_i, source_q);
          move_o.drain.to_page <= page_address(target_q);
          move_o.drain.to_spare <= spare_address(layout_i, target_q);
        end
        state_q <= Offer;
      end

      default: if (move_ready_i) state_q <= Accept;
    endcase
    if (!rst_ni) state_q <= Accept;
  end

endmodule
