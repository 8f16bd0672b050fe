// The kernel with the given KernelId. A shipped kernel has a branch here, and a bit in the top's
// Kernels. For users' kernels, `make bitstream` writes user_socket.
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
      rain_kernel u_kernel (.*);
    end
    KernelCrc32c: begin : gen_crc32c
      crc32c_kernel u_kernel (.*);
    end
    KernelLz4Compress: begin : gen_lz4_compress
      lz4_compress_kernel u_kernel (.*);
    end
    KernelLz4Decompress: begin : gen_lz4_decompress
      lz4_decompress_kernel u_kernel (.*);
    end
    KernelKnnInt: begin : gen_knn_u8
      knn_u8_kernel u_kernel (.*);
    end
    KernelKnnFloat: begin : gen_knn_f32
      knn_f32_kernel u_kernel (.*);
    end
    KernelKnnScreen: begin : gen_knn_screen
      knn_screen_kernel u_kernel (.*);
    end
    KernelGrep: begin : gen_grep
      grep_kernel u_kernel (.*);
    end
    KernelXxh32: begin : gen_xxh32
      xxh32_kernel u_kernel (.*);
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
