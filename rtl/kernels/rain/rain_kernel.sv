// The RAIN kernel, laid out as driver/abi/rain.hpp says. Folds the pages of one stripe into their
// XOR. Takes a beat every clock, with no gap between stripes, and emits the result while the last
// page streams in. No combinational path from an input to an output.
module rain_kernel (
    input  logic         clk_i,
    input  logic         rst_ni,
    input  logic         param_tvalid_i,
    output logic         param_tready_o,
    input  logic [127:0] param_tdata_i,
    input  logic         in_tvalid_i,
    output logic         in_tready_o,
    input  logic [511:0] in_tdata_i,
    input  logic [ 63:0] in_tkeep_i,
    input  logic         in_tlast_i,
    output logic         out_tvalid_o,
    input  logic         out_tready_i,
    output logic [511:0] out_tdata_o,
    output logic [ 63:0] out_tkeep_o,
    output logic         out_tlast_o,
    output logic         status_tvalid_o,
    input  logic         status_tready_i,
    output logic [ 63:0] status_tdata_o
);

  localparam int MaxRows = 64;  // beats in a page
  localparam int MaxPages = 32;

  typedef enum logic [1:0] {
    Ok           = 2'd0,
    BadParams    = 2'd1,
    CorruptInput = 2'd2
  } code_e;

  typedef struct packed {
    logic       legal;
    logic [5:0] last_row;
    logic [4:0] last_page;
  } stripe_t;

  typedef struct packed {
    logic [511:0] data;
    logic full, empty, last;
  } in_beat_t;

  typedef struct packed {
    logic [511:0] data;
    logic full, last;
    code_e code;
  } out_beat_t;

  // Whether a word is 1 to `most`, a power of two, without a 32-bit comparison.
  function automatic logic in_range(logic [31:0] word, int most);
    return word == 32'(most) || (word != '0 && (word & ~32'(most - 1)) == '0);
  endfunction

  logic [31:0] page_bytes, pages;
  logic [63:0] unused_params;
  logic [61:0] unused_keep;
  assign {unused_params, pages, page_bytes} = param_tdata_i;
  assign unused_keep = in_tkeep_i[62:1];

  stripe_t decoded, stripe;
  in_beat_t beat;
  out_beat_t folded, result;
  logic stripe_valid, beat_valid, result_room, result_valid, status_room, take;

  assign decoded = '{
          legal: page_bytes[5:0] == '0 && in_range(page_bytes >> 6, MaxRows) &&
              in_range(pages, MaxPages),
          last_row: page_bytes[11:6] - 1'b1,
          last_page: pages[4:0] - 1'b1
      };

  omni_slice #(
      .payload_t(stripe_t)
  ) u_params (
      .clk_i,
      .rst_ni,
      .valid_i(param_tvalid_i),
      .ready_o(param_tready_o),
      .data_i (decoded),
      .valid_o(stripe_valid),
      .ready_i(take && beat.last),
      .data_o (stripe)
  );

  // The skid buffer sits ahead of the XOR, where its multiplexer shares the XOR's LUT.
  omni_skid #(
      .payload_t(in_beat_t)
  ) u_input (
      .clk_i,
      .rst_ni,
      .valid_i(in_tvalid_i),
      .ready_o(in_tready_o),
      .data_i ({in_tdata_i, in_tkeep_i[63], !in_tkeep_i[0], in_tlast_i}),
      .valid_o(beat_valid),
      .ready_i(stripe_valid && result_room),
      .data_o (beat)
  );

  (* ram_style = "distributed" *) logic [511:0] sum_q[MaxRows];
  logic [5:0] row_q;
  logic [4:0] page_q;
  logic first_page_q, complete_q, excess_q;
  logic folds, ends_page, emits, complete, excess;

  assign take = beat_valid && stripe_valid && result_room;
  assign folds = stripe.legal && !complete_q && beat.full;
  assign ends_page = folds && row_q == stripe.last_row;
  assign emits = folds && page_q == stripe.last_page;
  assign complete = complete_q || (emits && ends_page);
  assign excess = excess_q || (!folds && !beat.empty);

  assign folded = '{
          data: first_page_q ? beat.data : beat.data ^ sum_q[row_q],
          full: emits,
          last: beat.last,
          code: !stripe.legal ? BadParams : complete && !excess ? Ok : CorruptInput
      };

  // A beat that does not fold may spoil the sum, since nothing after it folds either.
  always_ff @(posedge clk_i) begin
    if (take) sum_q[row_q] <= folded.data;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || (take && beat.last)) begin
      row_q <= '0;
      page_q <= '0;
      first_page_q <= 1'b1;
      complete_q <= 1'b0;
      excess_q <= 1'b0;
    end else if (take) begin
      row_q <= ends_page ? '0 : row_q + 1'b1;
      if (ends_page) begin
        page_q <= page_q + 1'b1;
        first_page_q <= 1'b0;
      end
      complete_q <= complete;
      excess_q <= excess;
    end
  end

  omni_stage #(
      .payload_t(out_beat_t)
  ) u_result (
      .clk_i,
      .rst_ni,
      .valid_i(beat_valid && stripe_valid && (emits || beat.last)),
      .ready_o(result_room),
      .data_i (folded),
      .valid_o(result_valid),
      .ready_i(out_tready_i && status_room),
      .data_o (result)
  );

  // Only a beat that leaves can use up the room, so an offered beat is never withdrawn.
  assign out_tvalid_o = result_valid && status_room;
  assign out_tdata_o = result.data;
  assign out_tkeep_o = {64{result.full}};
  assign out_tlast_o = result.last;

  assign status_tdata_o[63:2] = '0;

  omni_slice #(
      .payload_t(logic [1:0])
  ) u_status (
      .clk_i,
      .rst_ni,
      .valid_i(result_valid && result.last && out_tready_i),
      .ready_o(status_room),
      .data_i (result.code),
      .valid_o(status_tvalid_o),
      .ready_i(status_tready_i),
      .data_o (status_tdata_o[1:0])
  );

endmodule
