// Sizes, records and latencies of the screen. driver/abi/knn_screen.hpp defines the messages.
package knn_screen_pkg;

  localparam int MaxDimension = knn_pkg::MaxDimension;
  localparam int Queries = 32;
  localparam int Lanes = 8;
  // A group's queries share one test, which takes them in turn, so a row takes at least as long.
  localparam int GroupQueries = 4;
  localparam int Groups = Queries / GroupQueries;

  localparam int SumBits = 43;
  localparam int RootBits = 21;

  localparam int FixedLatency = 4;
  localparam int DotLatency = 6;
  localparam int TestLatency = 5;

  typedef logic [$clog2(Queries)-1:0] query_t;
  typedef logic [$clog2(MaxDimension/Lanes)-1:0] step_t;
  typedef logic [Lanes-1:0][15:0] values_t;
  typedef logic signed [SumBits-1:0] sum_t;

  typedef enum logic [2:0] {
    TypeUint8,
    TypeInt8,
    TypeFloat32,
    TypeFloat16,
    TypeBfloat16
  } type_e;

  typedef struct packed {
    logic [25:0] unknown_flags;
    logic        row_ids;
    logic        row_headers;
    logic        l2;
    logic [2:0]  element;
    logic [31:0] queries;
    logic [31:0] scale;
    logic [31:0] dimension;
  } params_t;

  // How a message's bytes divide into steps.
  typedef struct packed {
    logic       row_headers;
    query_t     last_query;
    step_t      last_step;
    step_t      last_full_step;   // the last that has values of a row; any after it are empty
    logic [5:0] step_bytes;
    logic [5:0] last_full_bytes;
  } layout_t;

  // Travels beside a piece. At most one of the first four is set.
  typedef struct packed {
    logic   bound;
    logic   vector;
    logic   header;
    logic   row;
    logic   first;  // of its row
    logic   last;   // of its row; implies row
    query_t query;
    step_t  step;
  } tag_t;

  typedef struct packed {
    logic signed [23:0] slope;
    logic signed [47:0] offset;
  } bound_t;

endpackage
