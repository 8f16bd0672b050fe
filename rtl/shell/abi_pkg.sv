// Written by `make abi` from the headers of driver/abi, which explain each field.
// A record has the bytes of its C++ struct, with the first in bits 7:0.
package abi_pkg;

  localparam int QueuePairs = 4;
  localparam int CommandSlots = 64;
  localparam int PageBytes = 4096;
  localparam int LaneJobs = 4;
  localparam int ComputeLanes = 4;

  typedef enum int {
    KernelCopy = 0,
    KernelRain = 1,
    KernelCrc32c = 2,
    KernelLz4Compress = 3,
    KernelLz4Decompress = 4,
    KernelKnnInt = 5,
    KernelKnnFloat = 6,
    KernelGrep = 7,
    KernelKnnScreen = 8,
    KernelXxh32 = 9,
    KernelFirstUser = 16,
    KernelLastUser = 31
  } kernel_id_e;

  typedef enum logic [2:0] {
    CodeOk = 0,
    CodeBadParams = 1,
    CodeCorruptInput = 2,
    CodeOutputTooLarge = 3,
    CodeNoSuchKernel = 4,
    CodeBusError = 5,
    CodeMismatch = 6
  } kernel_code_e;

  typedef enum logic [3:0] {
    FlashSense = 0,
    FlashUnload = 1,
    FlashLoad = 2,
    FlashProgram = 3,
    FlashCopyback = 4,
    FlashErase = 5,
    FlashSuspend = 6,
    FlashResume = 7,
    FlashUnloadSpare = 8
  } flash_op_kind_e;

  typedef enum logic [1:0] {
    FlashOk = 0,
    FlashBadCrc = 1,
    FlashFailed = 2,
    FlashTooLate = 3
  } flash_status_e;

  typedef enum logic [1:0] {
    MemoryRead = 0,
    MemoryWrite = 1,
    MemoryFence = 2,
    MemoryConfirm = 3
  } memory_op_e;

  typedef struct packed {
    logic [55:0] padding_73;
    logic [7:0] pair;
    logic [63:0] fetched_at;
    logic [511:0] command;
  } fetched_command_t;

  typedef struct packed {
    logic [23:0] padding_9;
    logic [7:0] pair;
    logic [15:0] status;
    logic [15:0] id;
    logic [31:0] result;
  } finished_command_t;

  typedef struct packed {
    logic [7:0] padding_47;
    logic [7:0] lane;
    logic [7:0] more;
    logic [7:0] kernel;
    logic [31:0] tag;
    logic [127:0] params;
    logic [31:0] target_capacity;
    logic [31:0] source_bytes;
    logic [63:0] target;
    logic [63:0] source;
  } job_t;

  typedef struct packed {
    logic [31:0] value;
    logic [31:0] code;
  } kernel_status_t;

  typedef struct packed {
    logic [31:0] execute_ns;
    logic [31:0] output_bytes;
    kernel_status_t status;
    logic [31:0] tag;
  } job_done_t;

  typedef struct packed {
    logic [63:0] spare;
    logic [63:0] data;
    logic [31:0] target_page;
    logic [31:0] page;
    logic [15:0] padding_6;
    logic [15:0] plane;
    logic [7:0] padding_3;
    logic [7:0] untimed;
    logic [7:0] page_register;
    logic [7:0] kind;
  } flash_op_t;

  typedef struct packed {
    logic [31:0] reserved;
    logic [31:0] bit_errors;
    logic [31:0] members;
    logic [31:0] logical;
    logic [63:0] sequence_number;
    logic [31:0] crc;
    logic [31:0] kind;
  } spare_header_t;

  typedef struct packed {
    spare_header_t spare;
    logic [15:0] padding_6;
    logic [15:0] plane;
    logic [7:0] padding_3;
    logic [7:0] status;
    logic [7:0] page_register;
    logic [7:0] kind;
  } flash_done_t;

  typedef struct packed {
    logic [23:0] padding_85;
    logic [7:0] op;
    logic [31:0] tag;
    logic [63:0] address;
    logic [63:0] mask;
    logic [511:0] data;
  } memory_request_t;

  typedef struct packed {
    logic [23:0] padding_69;
    logic [7:0] failed;
    logic [31:0] tag;
    logic [511:0] data;
  } memory_response_t;

  typedef struct packed {
    logic [15:0] status_and_phase;
    logic [15:0] id;
    logic [15:0] pair;
    logic [15:0] submission_head;
    logic [31:0] reserved;
    logic [31:0] result;
  } completion_t;

endpackage
