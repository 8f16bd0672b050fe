// What passes between the channel controllers and the NAND emulator. With dies, as
// driver/abi/dies.hpp describes them, a plane here is a die and a page is a 4 KiB unit.
package nand_pkg;
  import abi_pkg::*;
  import shell_pkg::*;

  // The most that a build supports. The geometry in use is set in registers.
  localparam int MaxChannels = 8;
  localparam int MaxWays = 8;  // planes on one channel
  localparam int MaxPlanes = MaxChannels * MaxWays;

  localparam int MaxSenseUnits = 16;
  localparam int MaxProgramUnits = 4 * MaxSenseUnits;

  localparam int PageBeats = PageBytes / 64;
  localparam int SpareBeats = 3;
  // In each stage of the mover: enough to hide a memory that is 256 clocks away.
  localparam int MovesInFlight = 16;

  typedef logic [$clog2(MaxChannels)-1:0] channel_t;
  typedef logic [$clog2(MaxWays)-1:0] way_t;
  typedef logic [$clog2(MaxPlanes)-1:0] plane_t;
  typedef logic [29:0] page_t;  // within a plane
  typedef logic [29:0] page_number_t;  // within the whole array
  typedef logic [$bits(plane_t):0] register_t;  // a page register: two for each plane

  // The low bits of the time in nanoseconds. Every duration is under half their range.
  typedef logic [31:0] instant_t;
  typedef logic [29:0] duration_t;

  function automatic logic is_before(instant_t a, instant_t b);
    return signed'(a - b) < 0;
  endfunction

  typedef struct packed {
    logic       on;
    logic [7:0] channels;
    logic [7:0] planes;
    page_t      plane_pages;
  } geometry_t;

  // Where the emulator keeps things in card memory, in 4 KiB pages. Pages and spares each lie in
  // the order of their page numbers.
  typedef struct packed {
    logic [31:0] data_page;
    logic [31:0] spare_page;
    logic [3:0]  block_bits;
  } layout_t;

  typedef struct packed {
    duration_t read;
    duration_t slow_read;
    duration_t write;
    duration_t slow_write;
    duration_t erase;
    duration_t transfer;
    duration_t suspend;
  } timing_t;

  typedef struct packed {
    logic        on;
    logic [1:0]  page_bits;      // a plane's page has 2 ** page_bits units
    logic [2:0]  sense_bits;     // and those of all the planes 2 ** sense_bits
    logic [2:0]  program_pages;
    logic [1:0]  registers;
    logic [15:0] block_units;
  } dies_t;

  // A program or an erase can stop only after each stretch of its work, and only so often.
  typedef struct packed {
    duration_t   stretch;  // 0 for at any time
    logic [10:0] most;
  } pausing_t;

  typedef struct packed {
    duration_t partial_read;
    duration_t resume;
    pausing_t  write;
    pausing_t  erase;
  } die_timing_t;

  // All that is remembered of an operation until it is reported.
  typedef struct packed {
    flash_op_kind_e   kind;
    logic          page_register;
    plane_t        plane;
    channel_t      channel;
    way_t          way;
    flash_status_e status;
  } label_t;

  typedef struct packed {
    label_t        label;
    logic          untimed;
    instant_t      issued_at;
    page_number_t  first_page;   // of the plane
    page_t         page;
    page_t         target_page;
    beat_address_t data;
    beat_address_t spare;
  } command_t;

  typedef struct packed {
    label_t   label;
    instant_t deadline;
  } ticket_t;

  // An operation of a die that moves no bytes, which includes any that was refused.
  typedef struct packed {
    label_t   label;
    instant_t issued_at;
    logic     partial;    // a sense of at most one unit of each plane
  } work_t;

  // Spares to be zeroed: those of a die's block, or of one sense's worth of it.
  typedef struct packed {
    label_t        label;
    beat_address_t first;
  } wipe_t;

  // A flash_done_t before it has its spare's header.
  typedef struct packed {
    flash_op_kind_e kind;
    logic           page_register;
    flash_status_e  status;
    logic [15:0]    plane;
    channel_t       channel;
  } report_t;

  // The spare of an unload, as it leaves its page register.
  typedef struct packed {
    logic          valid;
    channel_t      channel;
    spare_header_t header;
  } unloaded_t;

  // What an operation writes to card memory. An erase writes zeros over a whole block's spares.
  typedef struct packed {
    ticket_t       ticket;
    logic          writes_page;
    logic          writes_spare;
    beat_address_t to_page;
    beat_address_t to_spare;
  } drain_t;

  // The same, and what it first reads into its page register.
  typedef struct packed {
    drain_t        drain;
    logic          fills;
    beat_address_t from_page;
    beat_address_t from_spare;
  } move_t;

  // One beat of a page register.
  typedef struct packed {
    register_t  page_register;
    logic       in_spare;
    logic [5:0] beat;
  } row_t;

  /* verilator lint_off UNUSEDSIGNAL */  // each takes only a part of the label
  function automatic register_t register_of(label_t label);
    return {label.plane, label.page_register};
  endfunction

  function automatic report_t report_of(label_t label, flash_status_e status, logic [15:0] plane);
    return {label.kind, label.page_register, status, plane, label.channel};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  // A page of the array, on its way from its number to its two addresses.
  typedef struct packed {
    logic [31:0] data_page;
    logic [31:0] spare_beat;  // from the first spare
  } cell_t;

  /* verilator lint_off UNUSEDSIGNAL */  // each takes only a part of the layout or the cell
  function automatic cell_t cell_of(layout_t layout, page_number_t number);
    return {layout.data_page + 32'(number), 32'(number) + 32'({number, 1'b0})};
  endfunction

  function automatic beat_address_t page_address(cell_t found);
    return {found.data_page, 6'b0};
  endfunction

  function automatic beat_address_t spare_address(layout_t layout, cell_t found);
    return {layout.spare_page, 6'b0} + beat_address_t'(found.spare_beat);
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  function automatic logic is_unload(flash_op_kind_e kind);
    return kind inside {FlashUnload, FlashUnloadSpare};
  endfunction

  function automatic logic is_transfer(flash_op_kind_e kind);
    return kind inside {FlashUnload, FlashLoad, FlashUnloadSpare};
  endfunction

  function automatic logic can_be_suspended(flash_op_kind_e kind);
    return kind inside {FlashProgram, FlashCopyback, FlashErase};
  endfunction

  function automatic logic uses_array(flash_op_kind_e kind);
    return kind == FlashSense || can_be_suspended(kind);
  endfunction

endpackage
