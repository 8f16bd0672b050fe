// Answers one message: the lists, four entries a beat, or else one empty beat; and then the status.
// While a beat waits, out_tvalid_o must pause the lists.
module knn_reply
  import knn_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic        valid_i,
    output logic        ready_o,
    input  logic [63:0] status_i,
    input  logic        with_lists_i,
    input  place_t      last_place_i,  // this and last_query_i hold until ready_o returns
    input  query_t      last_query_i,

    output logic        read_o,
    output query_t      read_query_o,
    output place_t      read_place_o,
    input  logic        was_read_i,
    output query_t      entry_query_o,  // whose entry comes next
    input  logic [63:0] entry_key_i,
    input  row_t        entry_row_i,

    output logic         out_tvalid_o,
    input  logic         out_tready_i,
    output logic [511:0] out_tdata_o,
    output logic [ 63:0] out_tkeep_o,
    output logic         out_tlast_o,
    output logic         status_tvalid_o,
    input  logic         status_tready_i,
    output logic [ 63:0] status_tdata_o
);

  localparam int Slots = 4;

  place_t entry_place_q;
  logic [1:0] slot_q;
  logic [Slots-1:0] kept_q;
  logic accept, store, last_entry;

  assign accept = valid_i && ready_o;
  assign store = was_read_i && !out_tvalid_o;
  assign last_entry = entry_place_q == last_place_i && entry_query_o == last_query_i;

  always_ff @(posedge clk_i) begin
    if (accept) begin
      read_o <= with_lists_i;
      {read_query_o, read_place_o} <= '0;
    end else if (read_o && !out_tvalid_o) begin
      read_place_o <= read_place_o + 1'b1;
      if (read_place_o == last_place_i) begin
        read_o <= read_query_o != last_query_i;
        read_query_o <= read_query_o + 1'b1;
        read_place_o <= '0;
      end
    end
    if (!rst_ni) read_o <= 1'b0;
  end

  always_ff @(posedge clk_i) begin
    if (accept) begin
      ready_o <= 1'b0;
      status_tdata_o <= status_i;
      out_tvalid_o <= !with_lists_i;
      out_tlast_o <= 1'b1;
      {entry_query_o, entry_place_q, slot_q, kept_q} <= '0;
    end
    if (store) begin
      out_tvalid_o <= &slot_q || last_entry;
      out_tlast_o <= last_entry;
      slot_q <= slot_q + 1'b1;
      kept_q <= {kept_q[Slots-2:0], 1'b1};
      entry_place_q <= entry_place_q + 1'b1;
      if (entry_place_q == last_place_i) begin
        entry_query_o <= entry_query_o + 1'b1;
        entry_place_q <= '0;
      end
    end
    if (out_tvalid_o && out_tready_i) begin
      out_tvalid_o <= 1'b0;
      status_tvalid_o <= out_tlast_o;
      kept_q <= '0;
    end
    if (status_tvalid_o && status_tready_i) {status_tvalid_o, ready_o} <= 2'b01;
    if (!rst_ni) {out_tvalid_o, status_tvalid_o, ready_o} <= 3'b001;
  end

  for (genvar i = 0; i < Slots; i++) begin : g_slot
    assign out_tkeep_o[16*i+:16] = {16{kept_q[i]}};
    always_ff @(posedge clk_i) begin
      if (store && slot_q == i) begin
        out_tdata_o[128*i+:128] <= {32'(entry_query_o), entry_row_i, entry_key_i};
      end
    end
  end

endmodule
