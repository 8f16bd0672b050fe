// Sends a known message twice through the top that the argument names. `make hls-csim` and
// `make hls-cosim` run this too, so each message fits in a BeatStream.

#include <cstring>
#include <string>

#include "driver/abi/crc32c.hpp"
#include "driver/abi/grep.hpp"
#include "driver/abi/knn_screen.hpp"
#include "driver/abi/lz4.hpp"
#include "driver/abi/rain.hpp"
#include "hls/tops/kernel_ports.hpp"
#include "tests/vitis/benches/bench.hpp"

using namespace omniflash;
using namespace omniflash::tops;

using Top = void(In<KernelParams>&, DataPort&, DataPort&, Out<KernelStatus>&);
extern "C" Top omniflash_crc32c, omniflash_rain, omniflash_lz4_compress, omniflash_lz4_decompress,
    omniflash_knn_u8, omniflash_knn_f32, omniflash_knn_screen, omniflash_grep, omniflash_xxh32;

namespace {

// Drives the pins as the RTL does, without the tops' own packing: byte 0 is bits 7:0.
std::string exchange(Top* top, KernelParams words, const std::string& input, std::uint32_t value) {
  In<KernelParams> params;
  DataPort source;
  DataPort result;
  Out<KernelStatus> status;
  Transfer<KernelParams> first{};
  for (int i = 0; i < 4; ++i) first.data.range(32 * i + 31, 32 * i) = words.word[i];
  params.write(first);
  for (std::size_t at = 0; at < input.size(); at += kBeatBytes) {
    DataTransfer beat;
    beat.data = -1;
    beat.keep = 0;
    for (unsigned i = 0; i < kBeatBytes && at + i < input.size(); ++i) {
      beat.data.range(8 * i + 7, 8 * i) = static_cast<std::uint8_t>(input[at + i]);
      beat.keep[i] = 1;
    }
    beat.strb = beat.keep;
    beat.last = at + kBeatBytes >= input.size();
    source.write(beat);
  }
  top(params, source, result, status);

  std::string output;
  for (bool last = false; !last;) {
    REQUIRE(!result.empty());
    DataTransfer beat = result.read();
    for (unsigned i = 0; i < kBeatBytes && beat.keep[i]; ++i) {
      output += static_cast<char>(beat.data.range(8 * i + 7, 8 * i).to_uint());
    }
    last = beat.last != 0;
  }
  REQUIRE(source.empty() && result.empty() && !status.empty());
  REQUIRE(status.read().data.to_uint64() == std::uint64_t{value} << 32U);
  return output;
}

// The query 10 among the rows 1, 13, 9 and 50.
template <typename Element>
void find_neighbours(Top* top, KnnType type) {
  const Element numbers[] = {10, 1, 13, 9, 50};
  const std::string input(reinterpret_cast<const char*>(numbers), sizeof numbers);
  const KernelParams params = knn_params({type, KnnMetric::kL2, 1, 2, false}, 1);
  const std::string output = exchange(top, params, input, 4);
  KnnEntry entries[2];
  REQUIRE(output.size() == sizeof entries);
  std::memcpy(entries, output.data(), sizeof entries);
  REQUIRE(entries[0].row == 2 && entries[1].row == 1);
}

void run(const std::string& name) {
  if (name == "crc32c") {
    REQUIRE(exchange(omniflash_crc32c, crc32c_params(), "123456789", 0xE3069283) ==
            "\x83\x92\x06\xE3");
  } else if (name == "rain") {
    const std::string pages = std::string(64, 'a') + std::string(64, 'b') + std::string(128, ' ');
    REQUIRE(exchange(omniflash_rain, rain_params(128, 2), pages, 0) ==
            std::string(64, 'A') + std::string(64, 'B'));
  } else if (name == "lz4_compress") {
    REQUIRE(exchange(omniflash_lz4_compress, lz4_compress_params(), "twelve bytes", 13) ==
            "\xC0twelve bytes");
  } else if (name == "lz4_decompress") {
    // One literal, a match of 15 + 100 + 4 bytes at offset 1, and five literals.
    const std::string block("\x1Fz\x01\x00\x64\x50hello", 11);
    REQUIRE(exchange(omniflash_lz4_decompress, lz4_decompress_params(), block, 125) ==
            std::string(120, 'z') + "hello");
  } else if (name == "knn_screen") {
    // The query 1 and the offset 256 pass the values from 2 up.
    std::string input(sizeof(KnnScreenBound) + kKnnScreenLeastSteps * kKnnScreenStepBytes, '\0');
    input[1] = input[sizeof(KnnScreenBound)] = 1;
    const KnnShape shape{KnnType::kUint8, KnnMetric::kInnerProduct, 1, 1, false};
    REQUIRE(exchange(omniflash_knn_screen, knn_screen_params(shape, kKnnScreenIntegerExponent, 1),
                     input + "\x03\x01\x02", 3) == "\x05");
  } else if (name == "grep") {
    // Every cell accepts anything, but for the last ones, which accept only 'x', 0x78.
    GrepTable table;
    std::memset(&table, 0xFF, sizeof table);
    for (unsigned nibble = 0; nibble < 16; ++nibble) {
      table.nibble[nibble].low[kGrepSlotCells - 1] = nibble == 8;
      table.nibble[nibble].high[kGrepSlotCells - 1] = nibble == 7;
    }
    const std::string prefix(reinterpret_cast<const char*>(&table), sizeof table);
    REQUIRE(exchange(omniflash_grep, grep_params(0, 1), prefix + "a\nbx\nc\nd", 3) == "a\nbx\nd");
  } else if (name == "xxh32") {
    // Zeros leave accumulators of zero as they are.
    const std::string input = std::string(16, '\0') + "tail";
    REQUIRE(exchange(omniflash_xxh32, {}, input, 20) == input);
  } else if (name == "knn_u8") {
    find_neighbours<std::uint8_t>(omniflash_knn_u8, KnnType::kUint8);
  } else {
    REQUIRE(name == "knn_f32");
    find_neighbours<float>(omniflash_knn_f32, KnnType::kFloat32);
  }
}

}  // namespace

int main(int count, char** arguments) {
  REQUIRE(count == 2);
  run(arguments[1]);
  run(arguments[1]);
}
