// The screen's arithmetic: pieces in, and a verdict on each row out. It never stalls, and takes a
// step every enabled clock.
module knn_screen_path
  import knn_screen_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,
    input logic en_i,

    // Steady from begin_i until the last verdict.
    input logic         begin_i,
    input type_e        type_i,
    input logic  [ 7:0] scale_i,
    input logic  [12:0] dimension_i,
    input logic         l2_i,
    input logic         check_headers_i,

    /* verilator lint_off UNUSEDSIGNAL */
    input logic [255:0] piece_i,  // a float32 is cut to 15 bits
    /* verilator lint_on UNUSEDSIGNAL */
    input tag_t         tag_i,

    output logic judged_o,
    output logic passes_o
);

  // Clocks after a row's last piece.
  localparam int Multiplied = FixedLatency + 1;
  localparam int Summed = Multiplied + DotLatency;
  localparam int Rooted = Summed + 1 + RootBits;
  localparam int Judged = Rooted + TestLatency + GroupQueries;

  // Loading.
  logic [Queries-1:0] load_bound_q, load_vector_q;
  step_t load_step_q;
  values_t loaded_q;

  always_ff @(posedge clk_i) begin
    load_bound_q <= Queries'(tag_i.bound) << tag_i.query;
    load_vector_q <= Queries'(tag_i.vector) << tag_i.query;
    load_step_q <= tag_i.step;
    if (tag_i.bound || tag_i.vector) loaded_q <= piece_i[$bits(values_t)-1:0];
  end

  // The row in fixed point, and its norm.
  values_t row, row_q;
  logic [Lanes-1:0] wild;
  logic idle, goes_on, add, restart, summed, before_root;
  step_t step;
  sum_t norm;

  for (genvar i = 0; i < Lanes; i++) begin : g_lane
    knn_screen_fixed u_fixed (
        .*,
        .byte_i  (piece_i[8*i+:8]),
        .half_i  (piece_i[16*i+:16]),
        .single_i(piece_i[32*i+9+:23]),
        .value_o (row[i]),
        .wild_o  (wild[i])
    );
  end

  knn_delay #(.Width($bits(step_t)), .Depth(FixedLatency - 1))
      u_step (.*, .data_i(tag_i.step), .data_o(step));
  knn_delay #(.Width(2), .Depth(Summed - 2))
      u_add (.*, .data_i({!tag_i.row, !tag_i.first}), .data_o({idle, goes_on}));
  knn_valid_delay #(.Depth(Summed)) u_summed (.*, .valid_i(tag_i.last), .valid_o(summed));
  knn_valid_delay #(.Depth(RootBits)) u_rooted (.*, .valid_i(summed), .valid_o(before_root));
  knn_valid_delay #(.Depth(Judged - Rooted + 1))
      u_judged (.*, .valid_i(before_root), .valid_o(judged_o));

  knn_screen_dot u_norm (
      .*,
      .a_i(row_q),
      .b_i(row_q),
      .add_i(add),
      .restart_i(restart),
      .dot_o(norm)
  );

  // The norm is held for as long as the groups take over their slots, and so is its root.
  logic [2*RootBits-1:0] norm_q;
  logic [SumBits-3:0] half_norm, half_norm_q;
  logic [RootBits-1:0] root;
  logic [$clog2(GroupQueries)-1:0] slot_q;
  logic unused_sign;

  assign unused_sign = norm[SumBits-1];

  knn_screen_root u_root (
      .*,
      .square_i(norm_q),
      .root_o  (root)
  );

  knn_delay #(.Width(SumBits - 2), .Depth(RootBits))
      u_half (.*, .data_i(norm_q[2*RootBits-1:1]), .data_o(half_norm));

  logic [Groups-1:0] group_passes;

  for (genvar i = 0; i < Groups; i++) begin : g_group
    knn_screen_group u_group (
        .*,
        .clear_i(begin_i),
        .load_bound_i(load_bound_q[GroupQueries*i+:GroupQueries]),
        .load_vector_i(load_vector_q[GroupQueries*i+:GroupQueries]),
        .load_step_i(load_step_q),
        .loaded_i(loaded_q),
        .step_i(step),
        .row_i(row),
        .add_i(add),
        .restart_i(restart),
        .summed_i(summed),
        .slot_i(slot_q),
        .root_i(root),
        .half_norm_i(half_norm_q),
        .passes_o(group_passes[i])
    );
  end

  // A row passes whatever its bounds if it has a wild value or a bad header.
  logic bad_header_q, is_row, is_first, bad_header, wild_q, was_wild;
  logic [GroupQueries-1:0] slots_q;

  knn_delay #(.Width(3), .Depth(FixedLatency))
      u_flags (.*, .data_i({tag_i.row, tag_i.first, bad_header_q}), .data_o({is_row, is_first, bad_header}));
  knn_delay #(.Depth(Judged - Multiplied)) u_wild (.*, .data_i(wild_q), .data_o(was_wild));

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      row_q <= row;
      // A shift-register LUT is too slow to feed an adder, so these end in registers of their own.
      {add, restart} <= ~{idle, goes_on};
      half_norm_q <= l2_i ? half_norm : '0;
      if (summed) norm_q <= norm[2*RootBits-1:0];
      slot_q  <= before_root ? '0 : slot_q + 1'b1;
      slots_q <= {slots_q[GroupQueries-2:0], group_passes != '0};
      if (!check_headers_i) bad_header_q <= 1'b0;
      else if (tag_i.header) bad_header_q <= piece_i[31:0] != 32'(dimension_i);
      if (is_row) wild_q <= wild != '0 || (is_first ? bad_header : wild_q);
    end
  end

  assign passes_o = slots_q != '0 || was_wild;

endmodule
