// Joins a compute kernel's streams to AXI4-Stream ports with the pins of its RTL twin.
#pragma once

#include "hls/common/kernel.hpp"
#include "hls/tops/wire.hpp"

namespace omniflash {
namespace tops {

using DataTransfer = ap_axiu<8 * kBeatBytes, 0, 0, 0>;
using DataPort = hls::stream<DataTransfer>;

inline Beat unpack_beat(DataTransfer transfer) {
#pragma HLS INLINE
  Beat beat;
  for (unsigned byte = 0; byte < kBeatBytes; ++byte) {
#pragma HLS UNROLL
    beat.data[byte] = transfer.data.range(8 * byte + 7, 8 * byte).to_uint();
  }
  beat.keep = transfer.keep.to_uint64();
  beat.last = transfer.last != 0;
  return beat;
}

inline DataTransfer pack_beat(const Beat& beat) {
#pragma HLS INLINE
  DataTransfer transfer;
  transfer.data = 0;
  for (unsigned byte = 0; byte < kBeatBytes; ++byte) {
#pragma HLS UNROLL
    transfer.data.range(8 * byte + 7, 8 * byte) = beat.data[byte];
  }
  transfer.keep = static_cast<unsigned long long>(beat.keep);
  transfer.strb = transfer.keep;
  transfer.last = beat.last;
  return transfer;
}

inline void feed(In<KernelParams>& params, DataPort& source, Stream<KernelParams, 2>& to_params,
                 BeatStream& to_kernel) {
  to_params.write(unpack<KernelParams>(params.read(), params));
  bool last = false;
  while (!last) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT avg = 1024
    const Beat beat = unpack_beat(source.read());
    to_kernel.write(beat);
    last = beat.last;
  }
}

inline void drain(BeatStream& from_kernel, Stream<KernelStatus, 2>& from_status, DataPort& result,
                  Out<KernelStatus>& status) {
  bool last = false;
  while (!last) {
#pragma HLS PIPELINE II = 1
#pragma HLS LOOP_TRIPCOUNT avg = 1024
    const Beat beat = from_kernel.read();
    result.write(pack_beat(beat));
    last = beat.last;
  }
  write_record<KernelStatus>(status, from_status.read());
}

// The three stages run at once in hardware. C simulation runs them in turn, so there a message and
// its output must each fit in a BeatStream.
template <typename Kernel>
void serve(Kernel& kernel, In<KernelParams>& params, DataPort& source, DataPort& result,
           Out<KernelStatus>& status) {
#pragma HLS DATAFLOW
  KernelPorts ports;
  feed(params, source, ports.params, ports.in);
  kernel.run(ports);
  drain(ports.out, ports.status, result, status);
}

}  // namespace tops
}  // namespace omniflash
