#include "hls/kernels/crc32c/crc32c.hpp"

namespace omniflash {
namespace kernels {
namespace {

constexpr unsigned kSliceBytes = 16;

struct Tables {
  // What a byte adds to the remainder once this many more bytes have followed it.
  std::uint32_t after[kSliceBytes][256];
};

constexpr Tables make_tables() {
  Tables tables{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (unsigned followers = 0; followers < kSliceBytes; ++followers) {
      for (unsigned bit = 0; bit < 8; ++bit) remainder = crc32c_times_x(remainder);
      tables.after[followers][byte] = remainder;
    }
  }
  return tables;
}

constexpr Tables kTables = make_tables();

// Only a slice's first four bytes meet the old remainder, so the other look-ups never wait for it.
std::uint32_t fold_slice(std::uint32_t remainder, const std::uint8_t* bytes) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable = kTables.after type = complete dim = 1
  std::uint32_t next = 0;
#pragma GCC unroll 16
  for (unsigned followers = 0; followers < kSliceBytes; ++followers) {
#pragma HLS UNROLL
    const unsigned index = kSliceBytes - 1 - followers;
    const std::uint32_t carried = index < kCrc32cBytes ? (remainder >> (8 * index)) & 0xFF : 0;
    next ^= kTables.after[followers][bytes[index] ^ carried];
  }
  return next;
}

std::uint32_t fold_beat(std::uint32_t remainder, const Beat& beat) {
#pragma HLS INLINE
  const unsigned bytes = kept_bytes(beat.keep);
  unsigned done = 0;
  for (; done + kSliceBytes <= bytes; done += kSliceBytes) {
#pragma HLS LOOP_TRIPCOUNT max = 4
#pragma HLS PIPELINE II = 2
    remainder = fold_slice(remainder, beat.data + done);
  }
  for (; done < bytes; ++done) {
#pragma HLS LOOP_TRIPCOUNT max = 15
#pragma HLS PIPELINE II = 2
    remainder = (remainder >> 8) ^ kTables.after[0][(remainder ^ beat.data[done]) & 0xFF];
  }
  return remainder;
}

}  // namespace

void Crc32c::run(KernelPorts& ports) {
  std::uint32_t remainder = ~ports.params.read().word[0];
  for (bool last = false; !last;) {
    const Beat beat = ports.in.read();
    remainder = fold_beat(remainder, beat);
    last = beat.last;
  }

  const std::uint32_t crc = ~remainder;
  Beat result{{}, keep_first(kCrc32cBytes), true};
  for (unsigned index = 0; index < kCrc32cBytes; ++index) {
#pragma HLS UNROLL
    result.data[index] = static_cast<std::uint8_t>(crc >> (8 * index));
  }
  ports.out.write(result);
  ports.status.write({KernelCode::kOk, crc});
}

}  // namespace kernels
}  // namespace omniflash
