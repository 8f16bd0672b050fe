// Cuts each command into steps of at most 16 bytes, a step every clock, and adds an empty one to
// end a block.
//
// A long match at a short offset would have every step wait for the one before. But its bytes
// repeat, so once it has made 48 of them, it goes on at a multiple of the offset that is 48 or
// more.
module lz4d_stepper
  import lz4d_pkg::*;
(
    input  logic     clk_i,
    input  logic     rst_ni,
    input  logic     valid_i,
    output logic     ready_o,
    input  command_t command_i,
    output logic     valid_o,
    input  logic     ready_i,
    output step_t    step_o
);

  // Three whole steps: a step at this offset needs none of those still in the copier.
  localparam int FarOffset = 3 * Lanes;

  typedef logic [63:0][6:0] offset_table_t;

  function automatic offset_table_t far_multiples();
    offset_table_t multiples = '0;
    for (int offset = 1; offset < 64; offset++) begin
      multiples[offset] = 7'((FarOffset + offset - 1) / offset * offset);
    end
    return multiples;
  endfunction

  localparam offset_table_t FarMultiple = far_multiples();

  logic more_q, ends_block_q;
  length_t later_bytes_q;
  logic [1:0] whole_steps_q;  // of this match before step_o: one bit each, up to two
  logic whole_step;

  assign ready_o = ready_i && !more_q;
  assign whole_step = step_o.literals == '0 && step_o.bytes == count_t'(Lanes);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_o <= 1'b0;
      more_q  <= 1'b0;
    end else if (ready_i) begin
      valid_o <= more_q || valid_i;
      more_q  <= more_q ? later_bytes_q > length_t'(Lanes) : valid_i && command_i.has_later_steps;
    end
  end

  always_ff @(posedge clk_i) begin
    if (ready_i && more_q) begin
      step_o.literals <= '0;
      step_o.bytes <= later_bytes_q >= length_t'(Lanes) ? count_t'(Lanes) : count_t'(later_bytes_q);
      step_o.last <= ends_block_q;
      later_bytes_q <= later_bytes_q - length_t'(Lanes);
    end else if (ready_i && valid_i) begin
      step_o.lanes <= command_i.piece.lanes;
      step_o.literal_lane <= command_i.piece.literal_lane;
      step_o.literals <= command_i.piece.literals;
      step_o.bytes <= command_i.first_bytes;
      step_o.last <= 1'b0;
      step_o.code <= command_i.code;
      later_bytes_q <= command_i.later_bytes;
      ends_block_q <= command_i.piece.last;
    end

    if (ready_i && (more_q || valid_i)) begin
      if (!more_q && !command_i.piece.extends_match) begin
        step_o.offset <= command_i.piece.offset;
        whole_steps_q <= '0;
      end else if (whole_step) begin
        whole_steps_q <= {whole_steps_q[0], 1'b1};
        if (whole_steps_q[1] && step_o.offset[15:6] == '0) begin
          step_o.offset <= address_t'(FarMultiple[step_o.offset[5:0]]);
        end
      end
    end
  end

endmodule
