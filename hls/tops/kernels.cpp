// The compute kernels as free-running Vitis kernels, one message to a call. With KERNELS=hls they
// take their twins' places in the shell: see rtl/vitis/kernel_socket.sv. A kernel is static because
// it may keep state from one message to the next.

#include "hls/kernels/crc32c/crc32c.hpp"
#include "hls/kernels/grep/grep.hpp"
#include "hls/kernels/knn/knn.hpp"
#include "hls/kernels/knn/screen.hpp"
#include "hls/kernels/lz4_compress/lz4_compress.hpp"
#include "hls/kernels/lz4_decompress/lz4_decompress.hpp"
#include "hls/kernels/rain/rain.hpp"
#include "hls/kernels/xxh32/xxh32.hpp"
#include "hls/tops/kernel_ports.hpp"

using namespace omniflash;
using namespace omniflash::tops;

extern "C" void omniflash_crc32c(In<KernelParams>& params, DataPort& source, DataPort& result,
                                 Out<KernelStatus>& status) {
#pragma HLS INTERFACE axis port = params
#pragma HLS INTERFACE axis port = source
#pragma HLS INTERFACE axis port = result
#pragma HLS INTERFACE axis port = status
#pragma HLS INTERFACE ap_ctrl_none port = return
  static kernels::Crc32c kernel;
  serve(kernel, params, source, result, status);
}

extern "C" void omniflash_rain(In<KernelParams>& params, DataPort& source, DataPort& result,
                               Out<KernelStatus>& status) {
#pragma HLS INTERFACE axis port = params
#pragma HLS INTERFACE axis port = source
#pragma HLS INTERFACE axis port = result
#pragma HLS INTERFACE axis port = status
#pragma HLS INTERFACE ap_ctrl_none port = return
  static kernels::Rain kernel;
  serve(kernel, params, source, result, status);
}

extern "C" void omniflash_lz4_compress(In<KernelParams>& params, DataPort& source, DataPort& result,
                                       Out<KernelStatus>& status) {
#pragma HLS INTERFACE axis port = params
#pragma HLS INTERFACE axis port = source
#pragma HLS INTERFACE axis port = result
#pragma HLS INTERFACE axis port = status
#pragma HLS INTERFACE ap_ctrl_none port = return
  static kernels::Lz4Compress kernel;
  serve(kernel, params, source, result, status);
}

extern "C" void omniflash_lz4_decompress(In<KernelParams>& params, DataPort& source,
                                         DataPort& result, Out<KernelStatus>& status) {
#pragma HLS INTERFACE axis port = params
#pragma HLS INTERFACE axis port = source
#pragma HLS INTERFACE axis port = result
#pragma HLS INTERFACE axis port = status
#pragma HLS INTERFACE ap_ctrl_none port = return
  static kernels::Lz4Decompress kernel;
  serve(kernel, params, source, result, status);
}

extern "C" void omniflash_knn_u8(In<KernelParams>& params, DataPort& source, DataPort& result,
                                 Out<KernelStatus>& status) {
#pragma HLS INTERFACE axis port = params
#pragma HLS INTERFACE axis port = source
#pragma HLS INTERFACE axis port = result
#pragma HLS INTERFACE axis port = status
#pragma HLS INTERFACE ap_ctrl_none port = return
  static kernels::KnnInt kernel;
  serve(kernel, params, source, result, status);
}

extern "C" void omniflash_knn_f32(In<KernelParams>& params, DataPort& source, DataPort& result,
                                  Out<KernelStatus>& status) {
#pragma HLS INTERFACE axis port = params
#pragma HLS INTERFACE axis port = source
#pragma HLS INTERFACE axis port = result
#pragma HLS INTERFACE axis port = status
#pragma HLS INTERFACE ap_ctrl_none port = return
  static kernels::KnnFloat kernel;
  serve(kernel, params, source, result, status);
}

extern "C" void omniflash_knn_screen(In<KernelParams>& params, DataPort& source, DataPort& result,
                                     Out<KernelStatus>& status) {
#pragma HLS INTERFACE axis port = params
#pragma HLS INTERFACE axis port = source
#pragma HLS INTERFACE axis port = result
#pragma HLS INTERFACE axis port = status
#pragma HLS INTERFACE ap_ctrl_none port = return
  static kernels::KnnScreen kernel;
  serve(kernel, params, source, result, status);
}

extern "C" void omniflash_grep(In<KernelParams>& params, DataPort& source, DataPort& result,
                               Out<KernelStatus>& status) {
#pragma HLS INTERFACE axis port = params
#pragma HLS INTERFACE axis port = source
#pragma HLS INTERFACE axis port = result
#pragma HLS INTERFACE axis port = status
#pragma HLS INTERFACE ap_ctrl_none port = return
  static kernels::Grep kernel;
  serve(kernel, params, source, result, status);
}

extern "C" void omniflash_xxh32(In<KernelParams>& params, DataPort& source, DataPort& result,
                                Out<KernelStatus>& status) {
#pragma HLS INTERFACE axis port = params
#pragma HLS INTERFACE axis port = source
#pragma HLS INTERFACE axis port = result
#pragma HLS INTERFACE axis port = status
#pragma HLS INTERFACE ap_ctrl_none port = return
  static kernels::Xxh32 kernel;
  serve(kernel, params, source, result, status);
}
