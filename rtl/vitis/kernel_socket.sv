// Takes the place of rtl/shell/kernel_socket.sv with KERNELS=hls: each kernel is the module that
// Vitis makes from its top in hls/tops/kernels.cpp.

`define HLS_PINS \
    .ap_clk(clk_i), .ap_rst_n(rst_ni), \
    .params_TVALID(param_tvalid_i), .params_TREADY(param_tready_o), .params_TDATA(param_tdata_i), \
    .params_TKEEP(16'hFFFF), .params_TSTRB(16'hFFFF), .params_TLAST(1'b1), \
    .source_TVALID(in_tvalid_i), .source_TREADY(in_tready_o), .source_TDATA(in_tdata_i), \
    .source_TKEEP(in_tkeep_i), .source_TSTRB(in_tkeep_i), .source_TLAST(in_tlast_i), \
    .result_TVALID(out_tvalid_o), .result_TREADY(out_tready_i), .result_TDATA(out_tdata_o), \
    .result_TKEEP(out_tkeep_o), .result_TSTRB(), .result_TLAST(out_tlast_o), \
    .status_TVALID(status_tvalid_o), .status_TREADY(status_tready_i), \
    .status_TDATA(status_tdata_o), .status_TKEEP(), .status_TSTRB(), .status_TLAST()

module kernel_socket
  import abi_pkg::*;
#(
    parameter int Id = KernelCrc32c
) (
    input logic clk_i,
    input logic rst_ni,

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

    output logic        status_tvalid_o,
    input  logic        status_tready_i,
    output logic [63:0] status_tdata_o
);

  case (Id)
    KernelRain: begin : gen_rain
      hls_rain u_kernel (`HLS_PINS);
    end
    KernelCrc32c: begin : gen_crc32c
      hls_crc32c u_kernel (`HLS_PINS);
    end
    KernelLz4Compress: begin : gen_lz4_compress
      hls_lz4_compress u_kernel (`HLS_PINS);
    end
    KernelLz4Decompress: begin : gen_lz4_decompress
      hls_lz4_decompress u_kernel (`HLS_PINS);
    end
    KernelKnnInt: begin : gen_knn_u8
      hls_knn_u8 u_kernel (`HLS_PINS);
    end
    KernelKnnFloat: begin : gen_knn_f32
      hls_knn_f32 u_kernel (`HLS_PINS);
    end
    KernelKnnScreen: begin : gen_knn_screen
      hls_knn_screen u_kernel (`HLS_PINS);
    end
    KernelGrep: begin : gen_grep
      hls_grep u_kernel (`HLS_PINS);
    end
    KernelXxh32: begin : gen_xxh32
      hls_xxh32 u_kernel (`HLS_PINS);
    end
    default:
    begin : gen_other
      if (Id >= KernelFirstUser) begin : gen_user
        user_socket #(.Id(Id)) u_kernel (.*);
      end else begin : gen_unknown
        $error("kernel_socket has no branch for kernel %0d", Id);
      end
    end
  endcase

endmodule
