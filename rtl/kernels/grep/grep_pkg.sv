// What passes between the stages of the grep kernel. A lane is one byte of a beat.
package grep_pkg;

  localparam int Lanes = 64;
  localparam int Slots = 16;
  localparam int SlotCells = 8;

  typedef logic [Lanes-1:0] mask_t;
  typedef logic [Slots-1:0] slots_t;
  typedef slots_t [SlotCells-1:0] cells_t;
  typedef logic [25:0] beat_number_t;

  // One row of GrepTable.
  typedef struct packed {
    cells_t high;
    cells_t low;
  } row_t;

  typedef struct packed {
    logic count;
    logic number;
    logic invert;
  } flags_t;

  // Where a beat's lines end. A message's last beat is never full, and its last line ends in the
  // first lane that it does not keep.
  typedef struct packed {
    mask_t newlines;
    mask_t text_end;
    logic  last;
  } marks_t;

  // A beat in which selected lines end.
  typedef struct packed {
    beat_number_t beat;
    mask_t        ends;
    mask_t        selected;
    logic [31:0]  open_line;  // where the line starts that ends first in it
    logic [31:0]  newlines;   // before it
    logic         last;
  } event_t;

  typedef struct packed {
    logic [14:0] start;     // in the history
    logic [31:0] bytes;
    logic [31:0] number;
    logic [8:0]  end_beat;  // in the history
    logic        last;
  } line_t;

  // The lanes above the lowest that is set.
  function automatic mask_t above_lowest(mask_t mask);
    mask_t seen = mask << 1;
    for (int reach = 1; reach < Lanes; reach *= 2) seen |= seen << reach;
    return seen;
  endfunction

  function automatic mask_t only_highest(mask_t mask);
    mask_t seen = mask >> 1;
    for (int reach = 1; reach < Lanes; reach *= 2) seen |= seen >> reach;
    return mask & ~seen;
  endfunction

  function automatic logic [5:0] lane_of(mask_t one_hot);
    return {
      |(one_hot & {1{32'hffff_ffff, 32'h0}}),
      |(one_hot & {2{32'hffff_0000}}),
      |(one_hot & {4{16'hff00}}),
      |(one_hot & {8{8'hf0}}),
      |(one_hot & {16{4'hc}}),
      |(one_hot & {32{2'b10}})
    };
  endfunction

  // Counting a mask's bits takes two clocks, with these between.
  typedef logic [7:0][3:0] tallies_t;

  function automatic tallies_t tally(mask_t mask);
    tallies_t tallies;
    for (int group = 0; group < 8; group++) tallies[group] = 4'($countones(mask[8*group+:8]));
    return tallies;
  endfunction

  function automatic logic [6:0] total(tallies_t tallies);
    logic [6:0] sum = '0;
    for (int group = 0; group < 8; group++) sum += 7'(tallies[group]);
    return sum;
  endfunction

endpackage
