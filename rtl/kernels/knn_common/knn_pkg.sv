// Sizes and records that the KNN kernels share. driver/abi/knn.hpp defines the messages.
package knn_pkg;

  localparam int MaxDimension = 4096;
  localparam int MaxK = 128;
  localparam int MaxQueries = 8;

  typedef logic [$clog2(MaxQueries)-1:0] query_t;
  typedef logic [$clog2(MaxK)-1:0] place_t;
  typedef logic [31:0] row_t;

  typedef enum logic [1:0] {
    MetricL2,
    MetricInnerProduct,
    MetricCosine,
    MetricReserved
  } metric_e;

  typedef struct packed {
    logic [25:0] unknown_flags;
    logic        suspend;
    logic        resume;
    logic        row_headers;
    logic        is_signed;
    metric_e     metric;
    logic [31:0] queries;
    logic [31:0] k;
    logic [31:0] dimension;
  } params_t;

  // How a scan's bytes divide into rows, and its rows into pieces of a beat.
  typedef struct packed {
    logic [12:0] dimension;
    logic        row_headers;
    logic [7:0]  last_beat;
    logic [6:0]  last_beat_bytes;
    query_t      last_query;
  } layout_t;

  // Travels beside a piece of a row.
  typedef struct packed {
    logic       valid;
    logic       last;   // of its row; implies valid
    logic [7:0] beat;
    query_t     query;
  } tag_t;

  // `keep` is a run of ones, so exactly one position is where it ends.
  function automatic logic [6:0] kept_bytes(logic [63:0] keep);
    logic [63:0] ends;
    logic [ 6:0] count;
    ends  = keep & ~(keep >> 1);
    count = '0;
    for (int i = 0; i < 64; i++) count |= {7{ends[i]}} & 7'(i + 1);
    return count;
  endfunction

endpackage
