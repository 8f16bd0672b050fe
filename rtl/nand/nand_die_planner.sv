// Follows each die's read registers and program buffer, and works out what its commands move.
//
// Neither holds bytes, for which a chip has no room. A sense only notes its page, and an unload
// copies one unit of that page from the array. A load copies its unit to where it will be
// programmed. So only transfers move pages, and every other command goes straight to its deadline.
//
// A command that the die could not take is passed on as failed, and changes nothing, except that
// any program empties the buffer.
module nand_die_planner
  import abi_pkg::*;
  import shell_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic      on_i,           // once it is set, every die starts empty
    input page_t     die_units_i,
    input layout_t   layout_i,
    /* verilator lint_off UNUSEDSIGNAL */  // the router checks the register's number
    input dies_t     dies_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input duration_t transfer_i,

    input  logic     command_valid_i,
    output logic     command_ready_o,
    input  command_t command_i,

    // The eraser's slices become moves while no command waits.
    input  logic  slice_valid_i,
    output logic  slice_ready_o,
    input  wipe_t slice_i,

    output logic  move_valid_o,
    input  logic  move_ready_i,
    output move_t move_o,

    output logic  work_valid_o,
    input  logic  work_ready_i,
    output work_t work_o,

    output logic  erase_valid_o,  // for one clock
    output wipe_t erase_o,

    output logic busy_o
);

  typedef logic [MaxSenseUnits-1:0] units_t;
  typedef logic [$clog2(MaxProgramUnits):0] count_t;
  typedef logic [$bits(page_t)+2:0] wide_page_t;
  typedef logic [$bits(wide_page_t)+$clog2(MaxSenseUnits)-1:0] wide_unit_t;

  typedef enum logic [3:0] {
    Clear,
    Accept,
    Recall,
    Scale,
    Offset,
    Number,
    Commit,
    Locate,
    OfferMove,
    OfferWork
  } state_e;

  typedef struct packed {
    page_t  page;
    units_t units;  // sensed, and not yet unloaded
  } sensed_t;

  typedef struct packed {
    page_t  target;
    count_t loaded;
  } buffer_t;

  function automatic logic is_partial(units_t units, logic [1:0] page_bits);
    logic two_in_a_pair = 1'b0, two_in_a_four = 1'b0;
    for (int first = 0; first < MaxSenseUnits; first += 4) begin
      two_in_a_pair |= &units[first+:2] || &units[first+2+:2];
      two_in_a_four |= !(units[first+:4] inside {4'h0, 4'h1, 4'h2, 4'h4, 4'h8});
    end
    return page_bits == 2'd0 || !(page_bits == 2'd1 ? two_in_a_pair : two_in_a_four);
  endfunction

  // By 1 to 4.
  function automatic wide_page_t times(wide_page_t value, logic [2:0] factor);
    return (factor[2] ? value << 2 : factor[1] ? value << 1 : '0) + (factor[0] ? value : '0);
  endfunction

  logic [$bits(sensed_t)-1:0] registers_q[2**$bits(register_t)];
  logic [$bits(buffer_t)-1:0] buffers_q[MaxPlanes];

  state_e state_q;
  /* verilator lint_off UNUSEDSIGNAL */  // no operation of a die is untimed
  command_t command_q;
  /* verilator lint_on UNUSEDSIGNAL */
  flash_op_kind_e kind;
  register_t register_q;
  plane_t die;
  sensed_t sensed_q;
  buffer_t buffer_q;
  count_t program_units_q;
  units_t page_units_q, unit_bit_q;
  wide_page_t target_page_q;
  wide_unit_t unit_q;
  page_t last_unit_q;
  page_number_t number_q;
  cell_t cell_q;
  logic follows_rules, allowed_q, stores_sensed_q, stores_buffer_q;

  assign kind = command_q.label.kind;
  assign die = register_q[$bits(register_t)-1:1];
  assign command_ready_o = state_q == Accept;
  assign slice_ready_o = state_q == Accept && !command_valid_i;
  assign move_valid_o = state_q == OfferMove;
  assign work_valid_o = state_q == OfferWork;
  assign erase_o = '{label: work_o.label, first: move_o.from_spare};
  assign busy_o = on_i ? state_q != Accept : state_q != Clear || register_q != '0;

  always_comb begin
    automatic units_t wanted = units_t'(command_q.target_page);
    unique case (kind)
      FlashSense:
      follows_rules = sensed_q.units == '0 && wanted != '0 && (wanted & ~page_units_q) == '0 &&
          command_q.target_page >> MaxSenseUnits == '0;
      FlashUnload: follows_rules = (sensed_q.units & unit_bit_q) != '0;
      FlashLoad:
      follows_rules = command_q.page == page_t'(buffer_q.loaded) &&
          buffer_q.loaded != program_units_q &&
          (buffer_q.loaded == '0 || command_q.target_page == buffer_q.target);
      FlashProgram:
      follows_rules = buffer_q.loaded == program_units_q && command_q.page == buffer_q.target;
      default: follows_rules = 1'b1;
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (state_q == Clear || stores_sensed_q) registers_q[register_q] <= sensed_q;
    if (state_q == Clear || stores_buffer_q) buffers_q[die] <= buffer_q;
  end

  always_ff @(posedge clk_i) begin
    {erase_valid_o, stores_sensed_q, stores_buffer_q} <= '0;

    unique case (state_q)
      Clear: begin
        register_q <= register_q + 1'b1;
        program_units_q <= count_t'(dies_i.program_pages) << dies_i.sense_bits;
        page_units_q <= ~({MaxSenseUnits{1'b1}} << (1 << dies_i.sense_bits));
        if (register_q == '1) state_q <= Accept;
      end

      Accept: begin
        command_q <= command_i;
        register_q <= register_of(command_i.label);
        move_o.drain.ticket.label <= slice_i.label;
        move_o.drain.to_spare <= slice_i.first;
        {move_o.fills, move_o.drain.writes_page, move_o.drain.writes_spare} <= 3'b001;
        if (command_valid_i) state_q <= Recall;
        else if (slice_valid_i) state_q <= OfferMove;
      end

      Recall: begin
        sensed_q <= registers_q[register_q];
        buffer_q <= buffers_q[die];
        unit_bit_q <= units_t'(1) << command_q.page;
        target_page_q <= times(wide_page_t'(command_q.target_page), dies_i.program_pages);
        state_q <= Scale;
      end

      Scale: begin
        unique case (kind)
          FlashSense: unit_q <= wide_unit_t'(command_q.page) << dies_i.sense_bits;
          FlashUnload: unit_q <= wide_unit_t'(sensed_q.page) << dies_i.sense_bits;
          FlashLoad: unit_q <= wide_unit_t'(target_page_q) << dies_i.sense_bits;
          FlashErase: unit_q <= wide_unit_t'(command_q.page);
          default: unit_q <= '0;
        endcase
        last_unit_q <= die_units_i - (kind == FlashErase ? page_t'(dies_i.block_units) : 1);
        allowed_q <= follows_rules;
        state_q <= Offset;
      end

      Offset: begin
        if (is_transfer(kind)) unit_q <= unit_q + wide_unit_t'(count_t'(command_q.page));
        state_q <= Number;
      end

      Number: begin
        number_q <= command_q.first_page + page_number_t'(unit_q);
        if (unit_q > wide_unit_t'(last_unit_q)) allowed_q <= 1'b0;
        state_q <= Commit;
      end

      Commit: begin
        cell_q <= cell_of(layout_i, number_q);
        if (kind == FlashSense) sensed_q <= {command_q.page, units_t'(command_q.target_page)};
        else sensed_q.units <= sensed_q.units & ~unit_bit_q;
        buffer_q <= {command_q.target_page, kind == FlashLoad ? buffer_q.loaded + 1'b1 : '0};
        stores_sensed_q <= allowed_q && kind inside {FlashSense, FlashUnload};
        stores_buffer_q <= (allowed_q && kind == FlashLoad) || kind == FlashProgram;
        state_q <= Locate;
      end

      Locate: begin
        automatic logic loads = kind == FlashLoad;
        move_o.drain.ticket <= {command_q.label, command_q.issued_at + 32'(transfer_i)};
        {move_o.fills, move_o.drain.writes_page} <= '1;
        move_o.from_page <= loads ? command_q.data : page_address(cell_q);
        move_o.from_spare <= loads ? command_q.spare : spare_address(layout_i, cell_q);
        move_o.drain.to_page <= loads ? page_address(cell_q) : command_q.data;
        move_o.drain.to_spare <= loads ? spare_address(layout_i, cell_q) : command_q.spare;
        work_o <= {
          command_q.label, command_q.issued_at, is_partial(sensed_q.units, dies_i.page_bits)
        };
        if (!allowed_q) work_o.label.status <= FlashFailed;
        erase_valid_o <= allowed_q && kind == FlashErase;
        state_q <= allowed_q && is_transfer(kind) ? OfferMove : OfferWork;
      end

      OfferMove: if (move_ready_i) state_q <= Accept;

      default: if (work_ready_i) state_q <= Accept;
    endcase

    if (!rst_ni || !on_i) begin
      state_q <= Clear;
      {register_q, sensed_q.units, buffer_q.loaded} <= '0;
    end
  end

endmodule
