// The shell's own types, beside the records of abi_pkg.
package shell_pkg;

  typedef logic [511:0] beat_t;
  typedef logic [$clog2(abi_pkg::QueuePairs)-1:0] pair_t;
  typedef logic [15:0] ring_index_t;

  // A byte address on the bus: a 32-bit page number and an offset.
  typedef logic [43:0] address_t;
  typedef logic [43:6] beat_address_t;

  // What the channels of an AXI4 port carry.
  typedef struct packed {
    address_t   address;
    logic [7:0] length;
  } burst_place_t;

  typedef struct packed {
    logic  failed;
    logic  last;
    beat_t data;
  } read_beat_t;

  typedef struct packed {
    logic        last;
    logic [63:0] strobes;
    beat_t       data;
  } write_beat_t;

  // No card has 4 TiB, so anything above that becomes an address which the bus refuses.
  function automatic address_t to_address(logic [63:0] card_address);
    return {|card_address[63:42], 1'b0, card_address[41:0]};
  endfunction

  function automatic beat_address_t to_beat(logic [63:0] card_address);
    return beat_address_t'(to_address(card_address) >> 6);
  endfunction

  function automatic logic [63:0] keep_first(logic [6:0] bytes);
    return ~({64{1'b1}} << bytes);
  endfunction

endpackage
