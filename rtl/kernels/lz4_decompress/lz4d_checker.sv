// Lets a sequence through only if it reads nothing before the block's start and writes nothing past
// its limit, so that the stages after it need no checks. From the first fault on, it passes only
// the block's last command, empty and with the verdict. Three clocks, with no stalls.
module lz4d_checker
  import lz4d_pkg::*;
(
    input  logic      clk_i,
    input  logic      rst_ni,
    input  logic      valid_i,
    input  sequence_t sequence_i,
    output logic      valid_o,
    output command_t  command_o
);

  // A block with a match ends in 5 literals, and its last match starts 12 bytes before the end.
  localparam length_t LastLiterals = 5;
  localparam length_t LastMatchMargin = 12;

  // The top bit sticks, above every limit and offset.
  typedef logic [23:0] position_t;

  function automatic position_t advanced(position_t position, length_t bytes);
    return (position_t'(position[22:0]) + position_t'(bytes)) | {position[23], 23'b0};
  endfunction

  typedef struct packed {
    piece_t  piece;
    length_t bytes;
    logic    has_match;
    logic    malformed;
    limit_t  limit;
  } sized_t;

  // Clock 1: the size, and the rules for a block's end.
  logic sized_valid_q;
  sized_t sized_q;
  count_t literals_owed_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      sized_q <= '{
          piece: sequence_i.piece,
          bytes: sequence_i.match + length_t'(sequence_i.piece.literals),
          has_match: sequence_i.match != '0,
          malformed: sequence_i.malformed ||
          (sequence_i.piece.last && sequence_i.piece.literals < literals_owed_q),
          limit: sequence_i.limit
      };
    end
  end

  // Literals with no match beside them are at least 13, and so pay all that is owed.
  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      literals_owed_q <= '0;
    end else if (valid_i && (sequence_i.piece.last || !sequence_i.piece.extends_match)) begin
      if (sequence_i.match >= LastMatchMargin - LastLiterals) begin
        literals_owed_q <= count_t'(LastLiterals);
      end else if (sequence_i.match != '0) begin
        literals_owed_q <= count_t'(LastMatchMargin) - count_t'(sequence_i.match[2:0]);
      end else if (sequence_i.piece.last || sequence_i.piece.literals != '0) begin
        literals_owed_q <= '0;
      end
    end
  end

  // Clock 2: the place in the output.
  logic placed_valid_q;
  sized_t placed_q;
  position_t position_q, match_start_q, finish_q;

  always_ff @(posedge clk_i) begin
    if (sized_valid_q) begin
      placed_q <= sized_q;
      match_start_q <= advanced(position_q, length_t'(sized_q.piece.literals));
      finish_q <= advanced(position_q, sized_q.bytes);
    end
    if (!rst_ni || (sized_valid_q && sized_q.piece.last)) position_q <= '0;
    else if (sized_valid_q) position_q <= advanced(position_q, sized_q.bytes);
  end

  // Clock 3: the verdict.
  logic corrupt_q, too_large_q, corrupt, too_large, bad_offset;
  code_e code;

  assign bad_offset = placed_q.piece.offset == '0 ||
      position_t'(placed_q.piece.offset) > match_start_q;
  assign corrupt = corrupt_q || placed_q.malformed || (placed_q.has_match && bad_offset);
  assign too_large = too_large_q || finish_q > position_t'(placed_q.limit.bytes);
  assign code = placed_q.limit.illegal ? CodeBadParams :
      corrupt ? CodeCorruptInput : too_large ? CodeOutputTooLarge : CodeOk;

  always_ff @(posedge clk_i) begin
    if (placed_valid_q) begin
      automatic logic spills = placed_q.bytes > length_t'(Lanes);
      command_o <= '{
          piece: placed_q.piece,
          first_bytes: spills ? count_t'(Lanes) : count_t'(placed_q.bytes),
          later_bytes: spills ? placed_q.bytes - length_t'(Lanes) : '0,
          has_later_steps: spills || placed_q.piece.last,
          code: code
      };
      if (code != CodeOk) begin
        command_o.piece.literals <= '0;
        command_o.first_bytes <= '0;
      end
    end
    if (!rst_ni || (placed_valid_q && placed_q.piece.last)) begin
      corrupt_q   <= 1'b0;
      too_large_q <= 1'b0;
    end else if (placed_valid_q) begin
      corrupt_q   <= corrupt;
      too_large_q <= too_large;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      sized_valid_q <= 1'b0;
      placed_valid_q <= 1'b0;
      valid_o <= 1'b0;
    end else begin
      sized_valid_q <= valid_i;
      placed_valid_q <= sized_valid_q;
      valid_o <= placed_valid_q &&
          (placed_q.piece.last || (code == CodeOk && placed_q.bytes != '0));
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && valid_o && command_o.piece.last) begin
      last_command_is_one_step : assert (command_o.later_bytes == '0);
    end
  end
`endif

endmodule
