// Selects the lines of one message, as driver/abi/grep.hpp describes. It takes a byte a clock.
#pragma once

#include <cstdint>

#include "driver/abi/grep.hpp"
#include "hls/common/kernel.hpp"

namespace omniflash {
namespace kernels {

class Grep {
 public:
  void run(KernelPorts& ports);

 private:
  // 16 bits for each of a slot's cells, from the first: a bit for each slot.
  struct Cells {
    std::uint64_t front;
    std::uint64_t back;
  };

  // The longest line, and the beat in which it ends.
  static constexpr std::uint32_t kHistoryBytes = 2 * kGrepLongestLine;

  bool load_table(BeatStream& in, bool& last);
  void end_line(BeatStream& out, std::uint32_t end, bool found);
  void send_line(BeatStream& out, std::uint32_t end);
  void send_byte(BeatStream& out, std::uint8_t byte);

  Cells accepting_[256] = {};
  std::uint8_t history_[kHistoryBytes] = {};
  std::uint32_t flags_ = 0;
  std::uint32_t line_start_ = 0;
  std::uint32_t counted_ = 0;
  bool too_long_ = false;
  Beat sending_ = {};
  unsigned sending_bytes_ = 0;
};

}  // namespace kernels
}  // namespace omniflash
