#include "hls/kernels/lz4_compress/lz4_compress.hpp"

namespace omniflash {
namespace kernels {
namespace {

constexpr unsigned kMaxBytes = 65536;

struct Writer {
  BeatStream& out;
  Beat beat;
  unsigned total;

  void put(unsigned byte) {
    if (total != 0 && total % kBeatBytes == 0) out.write(beat);
    beat.data[total++ % kBeatBytes] = static_cast<std::uint8_t>(byte);
  }

  void put_length(unsigned length) {
    if (length < 15) return;
    for (length -= 15; length >= 255; length -= 255) put(255);
    put(length);
  }

  void put_literals(const std::uint8_t* bytes, unsigned count, unsigned match_code) {
    put((count < 15 ? count : 15) << 4 | (match_code < 15 ? match_code : 15));
    put_length(count);
    for (unsigned i = 0; i < count; ++i) put(bytes[i]);
  }
};

unsigned hash(const std::uint8_t* bytes) {
  const std::uint32_t word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | unsigned{bytes[3]} << 24;
  return word * 2654435761U >> 19;
}

}  // namespace

void Lz4Compress::run(KernelPorts& ports) {
  ports.params.read();
  unsigned size = 0;
  bool too_long = false;
  for (bool last = false; !last;) {
    const Beat beat = ports.in.read();
    const unsigned count = kept_bytes(beat.keep);
    last = beat.last;
    too_long = too_long || size + count > kMaxBytes;
    for (unsigned i = 0; i < count && !too_long; ++i) message_[size++] = beat.data[i];
  }
  for (std::uint16_t& entry : table_) entry = 0;

  Writer writer{ports.out, Beat{{}, keep_first(kBeatBytes), false}, 0};
  unsigned anchor = 0;
  for (unsigned at = 1; at + 12 <= size;) {
    std::uint16_t& entry = table_[hash(message_ + at)];
    const unsigned from = entry;
    entry = static_cast<std::uint16_t>(at);
    unsigned length = 0;
    while (at + length + 5 < size && message_[from + length] == message_[at + length]) ++length;
    if (length < 4) {
      ++at;
      continue;
    }
    writer.put_literals(message_ + anchor, at - anchor, length - 4);
    writer.put(at - from);
    writer.put((at - from) >> 8);
    writer.put_length(length - 4);
    anchor = at += length;
  }
  writer.put_literals(message_ + anchor, size - anchor, 0);
  writer.beat.keep = keep_first((writer.total - 1) % kBeatBytes + 1);
  writer.beat.last = true;
  ports.out.write(writer.beat);
  ports.status.write(
      KernelStatus{too_long ? KernelCode::kBadParams : KernelCode::kOk, writer.total});
}

}  // namespace kernels
}  // namespace omniflash
