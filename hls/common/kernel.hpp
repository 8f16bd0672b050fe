// The one interface that all kernels share. A kernel is a struct whose `void run(KernelPorts&)`
// handles one message: it reads one KernelParams and the input beats up to `last`, writes output
// beats up to `last`, and then writes one KernelStatus. It does all of that even after an error,
// so that the next message works.
#pragma once

#include <cstdint>

#include "driver/abi/kernel.hpp"
#include "driver/abi/units.hpp"
#include "hls/common/stream.hpp"

namespace omniflash {

// Every beat of a message is full but the last, which keeps its first 0 to 64 bytes. Bytes that
// are not kept may hold anything.
struct Beat {
  std::uint8_t data[kBeatBytes];
  std::uint64_t keep;
  bool last;
};

constexpr std::uint64_t keep_first(unsigned bytes) {
  return bytes >= kBeatBytes ? ~std::uint64_t{0} : (std::uint64_t{1} << bytes) - 1;
}

constexpr unsigned kept_bytes(std::uint64_t keep) {
  return keep == ~std::uint64_t{0} ? kBeatBytes : static_cast<unsigned>(__builtin_ctzll(~keep));
}

using BeatStream = Stream<Beat, 16>;

struct KernelPorts {
  Stream<KernelParams, 2> params;
  BeatStream in;
  BeatStream out;
  Stream<KernelStatus, 2> status;
};

}  // namespace omniflash
