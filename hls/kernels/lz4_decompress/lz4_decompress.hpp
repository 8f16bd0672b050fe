// Decodes one LZ4 block a message, as driver/abi/lz4.hpp describes. It reads a malformed block to
// its end, and writes nothing past the limit.
#pragma once

#include <cstdint>

#include "driver/abi/lz4.hpp"
#include "hls/common/kernel.hpp"

namespace omniflash {
namespace kernels {

class Lz4Decompress {
 public:
  void run(KernelPorts& ports);

 private:
  // A copy moves this many bytes at a step, and a later copy overwrites what it moved too many.
  static constexpr unsigned kLanes = 16;

  // A ring, with room for what a match can reach and for what is yet to be sent. Its first
  // bytes are repeated in a margin past its end, so that no copy is split.
  static constexpr std::uint32_t kHistoryBytes = 2 * kLz4BlockBytes;

  bool parse_block(KernelPorts& ports);
  bool at_end(BeatStream& in);
  bool read_byte(BeatStream& in, std::uint32_t& value);
  bool read_length(BeatStream& in, std::uint32_t& length);
  bool copy_literals(KernelPorts& ports, std::uint32_t length);
  void copy_match(BeatStream& out, std::uint32_t offset, std::uint32_t length);
  void wrap_history();
  void send_whole_beats(BeatStream& out);
  void skip_output(std::uint32_t length);
  void send(BeatStream& out, unsigned bytes, bool last);

  std::uint8_t beat_[kBeatBytes + kLanes] = {};
  unsigned beat_bytes_ = 0;
  unsigned beat_position_ = 0;
  bool beat_is_last_ = false;

  std::uint8_t history_[kHistoryBytes + kLanes] = {};
  std::uint32_t limit_ = 0;
  std::uint32_t decoded_ = 0;  // counts on past the limit, where nothing is stored
  std::uint32_t sent_ = 0;
};

}  // namespace kernels
}  // namespace omniflash
