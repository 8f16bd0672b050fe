// The records of driver/abi/ports.hpp. Each has the bytes of its C++ struct, padding included, with
// the first byte in bits 7:0, so a stream's tdata is that struct's memory.
package abi_pkg;

  localparam int QueuePairs = 4;
  localparam int CommandSlots = 64;

  typedef logic [511:0] beat_t;
  typedef logic [$clog2(QueuePairs)-1:0] pair_t;
  typedef logic [15:0] ring_index_t;

  // A byte address on the bus: a 32-bit page number and an offset.
  typedef logic [43:0] address_t;

  // No card has 4 TiB, so anything above that becomes an address which the bus refuses.
  function automatic address_t to_address(logic [63:0] card_address);
    return {|card_address[63:42], 1'b0, card_address[41:0]};
  endfunction

  function automatic logic [63:0] keep_first(logic [6:0] bytes);
    return ~({64{1'b1}} << bytes);
  endfunction

  typedef struct packed {
    logic [55:0] padding;
    logic [7:0]  pair;
    logic [63:0] fetched_at;
    beat_t       command;
  } fetched_command_t;

  typedef struct packed {
    logic [23:0] padding;
    logic [7:0]  pair;
    logic [15:0] status;
    logic [15:0] id;
    logic [31:0] result;
  } finished_command_t;

  typedef struct packed {
    logic [14:0] status;
    logic        phase;
    logic [15:0] id;
    logic [15:0] pair;
    ring_index_t submission_head;
    logic [31:0] reserved;
    logic [31:0] result;
  } completion_t;

  typedef enum int {
    KernelCopy = 0,
    KernelRain = 1,
    KernelCrc32c = 2,
    KernelLz4Compress = 3,
    KernelLz4Decompress = 4,
    KernelKnnInt = 5,
    KernelKnnFloat = 6
  } kernel_id_e;

  typedef enum logic [31:0] {
    CodeOk = 0,
    CodeBadParams = 1,
    CodeCorruptInput = 2,
    CodeOutputTooLarge = 3,
    CodeNoSuchKernel = 4,
    CodeBusError = 5
  } kernel_code_e;

  typedef struct packed {
    logic [31:0] value;
    logic [31:0] code;
  } kernel_status_t;

  typedef struct packed {
    logic [22:0]  padding;
    logic         more;
    logic [7:0]   kernel;
    logic [31:0]  tag;
    logic [127:0] params;
    logic [31:0]  target_capacity;
    logic [31:0]  source_bytes;
    logic [63:0]  target;
    logic [63:0]  source;
  } job_t;

  typedef struct packed {
    logic [31:0]    execute_ns;
    logic [31:0]    output_bytes;
    kernel_status_t status;
    logic [31:0]    tag;
  } job_done_t;

  typedef enum logic [3:0] {
    FlashSense,
    FlashUnload,
    FlashLoad,
    FlashProgram,
    FlashCopyback,
    FlashErase,
    FlashSuspend,
    FlashResume,
    FlashUnloadSpare
  } flash_kind_e;

  typedef enum logic [1:0] {
    FlashOk,
    FlashBadCrc,
    FlashFailed,
    FlashTooLate
  } flash_status_e;

  typedef struct packed {
    logic [63:0] spare;
    logic [63:0] data;
    logic [31:0] target_page;
    logic [31:0] page;
    logic [15:0] plane_padding;
    logic [15:0] plane;
    logic [14:0] untimed_padding;
    logic        untimed;
    logic [6:0]  register_padding;
    logic        page_register;
    logic [3:0]  kind_padding;
    flash_kind_e kind;
  } flash_op_t;

  typedef struct packed {
    logic [15:0] plane;
    logic [7:0]  padding;
    logic [7:0]  status;
    logic [7:0]  page_register;
    logic [7:0]  kind;
  } flash_done_t;

  function automatic flash_done_t report_of(flash_kind_e kind, logic page_register,
                                            flash_status_e status, logic [15:0] plane);
    return {plane, 8'b0, 8'(status), 8'(page_register), 8'(kind)};
  endfunction

endpackage
