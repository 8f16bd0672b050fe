// Stamps each flash operation with the time, finds its plane's channel and first page, and refuses
// one that names something the NAND does not have. It looks planes up in a table that it fills when
// the power comes on, so any number of channels works with no divider.
module nand_router
  import abi_pkg::*;
  import shell_pkg::*;
  import nand_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input instant_t  now_i,
    input geometry_t geometry_i,
    /* verilator lint_off UNUSEDSIGNAL */  // the die itself checks its addresses
    input dies_t     dies_i,
    /* verilator lint_on UNUSEDSIGNAL */

    input  logic      op_valid_i,
    output logic      op_ready_o,
    /* verilator lint_off UNUSEDSIGNAL */  // padding, and the low bits of addresses
    input  flash_op_t op_i,
    /* verilator lint_on UNUSEDSIGNAL */

    output logic     command_valid_o,
    input  logic     command_ready_i,
    output command_t command_o,

    output logic    refusal_valid_o,
    input  logic    refusal_ready_i,
    output report_t refusal_o,

    output logic busy_o
);

  typedef struct packed {
    channel_t     channel;
    way_t         way;
    page_number_t first_page;
  } place_t;

  logic [$bits(place_t)-1:0] places_q[MaxPlanes];
  logic [7:0] filled_q;
  logic filling, checking_q, in_range_q;
  place_t next_q;

  assign filling = geometry_i.on && filled_q != geometry_i.planes;

  always_ff @(posedge clk_i) begin
    if (filling) places_q[plane_t'(filled_q)] <= next_q;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || !geometry_i.on) begin
      filled_q <= '0;
      next_q   <= '0;
    end else if (filling) begin
      automatic logic wraps = 8'(next_q.channel) + 1'b1 == geometry_i.channels;
      filled_q <= filled_q + 1'b1;
      next_q.channel <= wraps ? '0 : next_q.channel + 1'b1;
      next_q.way <= next_q.way + way_t'(wraps);
      next_q.first_page <= next_q.first_page + page_number_t'(geometry_i.plane_pages);
    end
  end

  logic [15:0] plane_q;
  logic suits_dies;

  assign suits_dies = op_i.kind != 8'(FlashCopyback) && op_i.kind != 8'(FlashUnloadSpare) &&
      op_i.page_register < 8'(dies_i.registers) &&
      (op_i.page | op_i.target_page) >> $bits(page_t) == '0;

  assign op_ready_o = geometry_i.on && !filling && !checking_q && !command_valid_o &&
      !refusal_valid_o;
  assign refusal_o = report_of(command_o.label, FlashFailed, plane_q);
  assign busy_o = filled_q != (geometry_i.on ? geometry_i.planes : '0) || checking_q ||
      command_valid_o || refusal_valid_o;

  always_ff @(posedge clk_i) begin
    if (command_ready_i) command_valid_o <= 1'b0;
    if (refusal_ready_i) refusal_valid_o <= 1'b0;
    checking_q <= op_valid_i && op_ready_o;

    if (op_valid_i && op_ready_o) begin
      automatic flash_op_kind_e kind = flash_op_kind_e'(op_i.kind);
      command_o.label.kind <= kind;
      command_o.label.page_register <= op_i.page_register[0];
      command_o.label.plane <= plane_t'(op_i.plane);
      command_o.label.status <= FlashOk;
      command_o.untimed <= op_i.untimed[0];
      command_o.issued_at <= now_i;
      command_o.page <= page_t'(op_i.page);
      command_o.target_page <= page_t'(op_i.target_page);
      command_o.data <= to_beat(op_i.data);
      command_o.spare <= to_beat(op_i.spare);
      plane_q <= op_i.plane;
      in_range_q <= op_i.kind <= 8'(FlashUnloadSpare) && op_i.page_register <= 8'd1 &&
          op_i.plane < 16'(geometry_i.planes) && (!dies_i.on || suits_dies) &&
          (!uses_array(kind) || op_i.page < 32'(geometry_i.plane_pages)) &&
          (kind != FlashCopyback || op_i.target_page < 32'(geometry_i.plane_pages));
    end

    if (checking_q) begin
      {command_o.label.channel, command_o.label.way, command_o.first_page} <=
          places_q[command_o.label.plane];
      command_valid_o <= in_range_q;
      refusal_valid_o <= !in_range_q;
    end

    if (!rst_ni) {checking_q, command_valid_o, refusal_valid_o} <= '0;
  end

endmodule
