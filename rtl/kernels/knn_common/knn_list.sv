// A sorted list of the best k for each of Queries queries, in LUT RAM, eight entries a word. An
// insertion rewrites a word every clock, so it takes ceil(entries / 8) clocks, and at least three.
// A candidate goes behind equal keys. pause_i freezes everything.
(* keep_hierarchy *)
module knn_list
  import knn_pkg::*;
#(
    parameter int KeyBits = 64,
    parameter int Queries = 1
) (
    input logic   clk_i,
    input logic   rst_ni,
    input logic   clear_i,
    input logic   pause_i,
    input place_t last_place_i,  // k - 1

    input  logic                      insert_i,
    output logic                      ready_o,
    input  logic signed [KeyBits-1:0] key_i,
    input  row_t                      row_i,
    input  query_t                    query_i,
    output logic                      busy_o,

    // Only while no insertion is under way. Takes one every clock, and answers four later.
    input logic   read_i,
    input query_t read_query_i,
    input place_t read_place_i,

    // The entry that was read or, after an insertion into a list that is now full, its worst.
    output logic                      was_read_o,
    output logic                      is_worst_o,
    output logic signed [KeyBits-1:0] key_o,
    output row_t                      row_o,
    output query_t                    query_o
);

  localparam int Columns = 8;
  localparam int Words = MaxK / Columns;
  localparam int AddressBits = $clog2(Queries * Words);
  localparam int QueryBits = Queries > 1 ? $clog2(Queries) : 1;
  // A word is written two clocks after it is read, so the next insertion must wait for that.
  localparam logic [3:0] LeastLastWord = 2;

  typedef struct packed {
    logic signed [KeyBits-1:0] key;
    row_t                      row;
  } entry_t;

  // What one word's trip through the pipeline is for.
  typedef struct packed {
    logic       insert;
    logic       read;
    logic       fills;   // the list is full after this insertion
    query_t     query;
    logic [3:0] word;
    logic [2:0] column;  // the entry to give out
  } trip_t;

  function automatic logic [AddressBits-1:0] address(query_t query, logic [3:0] word);
    return AddressBits'({query, word});
  endfunction

  // Fetch: walk the words that hold entries, and the place for one more.
  logic [Queries-1:0] full_q;
  place_t [Queries-1:0] last_q;  // the list's length, or k - 1 once it is full
  logic [QueryBits-1:0] list;
  trip_t fetch_q, compare_q, write_q;
  entry_t fetch_entry_q, compare_entry_q, write_entry_q;
  place_t fetch_last_q;
  logic fetch_full_q, fetch_ends_q, accept;

  assign list = Queries > 1 ? QueryBits'(query_i) : '0;
  assign ready_o = !pause_i && (!fetch_q.insert || fetch_ends_q);
  assign accept = insert_i && ready_o;

  always_ff @(posedge clk_i) begin
    if (!pause_i) begin
      fetch_q.read <= read_i;
      if (accept) begin
        fetch_q.insert <= 1'b1;
        fetch_q.fills <= last_q[list] == last_place_i;
        fetch_q.query <= query_i;
        fetch_q.word <= '0;
        fetch_q.column <= last_place_i[2:0];
        fetch_entry_q <= '{key: key_i, row: row_i};
        fetch_last_q <= last_q[list];
        fetch_full_q <= full_q[list];
        fetch_ends_q <= 1'b0;
        if (last_q[list] == last_place_i) full_q[list] <= 1'b1;
        else last_q[list] <= last_q[list] + 1'b1;
      end else if (fetch_q.insert) begin
        fetch_q.insert <= !fetch_ends_q;
        fetch_q.word <= fetch_q.word + 1'b1;
        fetch_ends_q <= fetch_q.word + 1'b1 >= fetch_last_q[6:3] &&
                        fetch_q.word + 1'b1 >= LeastLastWord;
      end else if (read_i) begin
        fetch_q.query <= read_query_i;
        {fetch_q.word, fetch_q.column} <= read_place_i;
      end
    end
    if (clear_i) {full_q, last_q} <= '0;
    if (!rst_ni) {fetch_q.insert, fetch_q.read} <= '0;
  end

  // Compare the candidate with a word's entries, then shift the worse ones along by one. An empty
  // place counts as worse. The last entry of a word moves on into the next.
  logic [Columns-1:0] displaced;
  logic [Columns-1:0] behind;  // the entry before this one is displaced too
  logic carry_displaced_q;
  entry_t carry_q;
  entry_t [Columns-1:0] picks;

  assign behind = {displaced[Columns-2:0], carry_displaced_q && write_q.word != '0};

  for (genvar c = 0; c < Columns; c++) begin : g_column
    (* ram_style = "distributed" *) logic [$bits(entry_t)-1:0] entries[Queries*Words];
    entry_t compare_old_q, write_old_q, previous;
    logic compare_empty_q, write_empty_q, better_q;

    if (c == 0) begin : g_first
      assign previous = carry_q;
    end else begin : g_later
      assign previous = g_column[c-1].write_old_q;
    end
    assign displaced[c] = write_q.insert && (better_q || write_empty_q);
    assign picks[c] = !displaced[c] ? write_old_q : behind[c] ? previous : write_entry_q;

    always_ff @(posedge clk_i) begin
      if (!pause_i && busy_o) begin
        if (write_q.insert) entries[address(write_q.query, write_q.word)] <= picks[c];
        better_q <= compare_entry_q.key < compare_old_q.key;
        write_empty_q <= compare_empty_q;
        write_old_q <= compare_old_q;
        compare_old_q <= entries[address(fetch_q.query, fetch_q.word)];
        compare_empty_q <= {fetch_q.word, 3'(c), 1'b1} > {fetch_last_q, fetch_full_q};
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!pause_i && busy_o) begin
      was_read_o <= write_q.read;
      is_worst_o <= write_q.insert && write_q.fills && write_q.word == last_place_i[6:3];
      {key_o, row_o} <= picks[write_q.column];
      query_o <= write_q.query;
      carry_q <= g_column[Columns-1].write_old_q;
      carry_displaced_q <= displaced[Columns-1];
      write_q <= compare_q;
      write_entry_q <= compare_entry_q;
      compare_q <= fetch_q;
      compare_entry_q <= fetch_entry_q;
    end
    if (!rst_ni) begin
      {compare_q.insert, compare_q.read, write_q.insert, write_q.read} <= '0;
      {was_read_o, is_worst_o} <= '0;
    end
  end

  assign busy_o = fetch_q.insert || fetch_q.read || compare_q.insert || compare_q.read ||
                  write_q.insert || write_q.read || was_read_o || is_worst_o;

endmodule
