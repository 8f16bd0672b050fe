// Whatever its neighbours do, a buffer gives each item once and in order, holds no more than it
// says, keeps an offer until it is taken, and neither hides an item nor refuses one with room left.
// A buffer never looks at its payload, so two bits stand for any.
module buffer_proof #(
    parameter string Cell     = "fifo",
    parameter int    Capacity = 4
) (
    input logic       clk_i,
    input logic       any_reset_i,
    input logic       valid_i,
    input logic [1:0] data_i,
    input logic       ready_i
);

  typedef logic [1:0] item_t;

  logic started_q = 1'b0;
  logic rst_ni, ready_o, valid_o;
  item_t data_o;
  assign rst_ni = started_q && !any_reset_i;

  case (Cell)
    "fifo": omni_fifo #(item_t, Capacity) u_cell (.count_o(), .*);
    "skid": omni_skid #(item_t) u_cell (.*);
    "stage": omni_stage #(item_t) u_cell (.*);
    "slice": omni_slice #(item_t) u_cell (.*);
  endcase

  // The model: a shift register with the oldest item at the bottom.
  item_t [Capacity:0] items_q, with_new;
  logic [$clog2(Capacity+2)-1:0] held_q;
  logic pushes, pops, refused_q;
  item_t offered_q;

  assign pushes = valid_i && ready_o;
  assign pops   = valid_o && ready_i;

  always_comb begin
    with_new = items_q;
    with_new[held_q] = data_i;
  end

  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    items_q <= pops ? with_new >> $bits(item_t) : with_new;
    held_q <= rst_ni ? held_q + pushes - pops : '0;
    refused_q <= rst_ni && valid_o && !ready_i;
    offered_q <= data_o;
  end

  always_comb begin
    if (started_q) begin
      invents_nothing : assert (!valid_o || held_q != 0 || pushes);
      keeps_the_order : assert (!valid_o || data_o == with_new[0]);
      holds_its_capacity : assert (held_q <= Capacity);
      keeps_its_offer : assert (!refused_q || (valid_o && data_o == offered_q));
      hides_nothing : assert (held_q == 0 || valid_o);
      takes_while_it_has_room : assert (held_q == Capacity || ready_o);
    end
  end

endmodule
