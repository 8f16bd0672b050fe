#include "host/bench/known_answers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>
#include <string>

#include "driver/abi/crc32c.hpp"
#include "driver/abi/knn_screen.hpp"
#include "driver/abi/rain.hpp"
#include "host/kernels/crc32c.hpp"
#include "host/kernels/grep/search.hpp"
#include "host/kernels/lz4.hpp"

namespace omniflash::known_answers {
namespace {

using Bytes = std::span<const std::byte>;
using namespace std::string_view_literals;

Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

struct Answer {
  Data output;
  std::uint32_t value;
};

Answer run(Device& device, KernelId kernel, const KernelParams& params, Bytes message) {
  const CardBuffer input = device.memory().allocate(message.size());
  const CardBuffer output = device.memory().allocate(lz4_compress_bound(kLz4BlockBytes));
  std::ranges::copy(message, input.bytes().begin());
  input.to_device(0, input.size());
  const Segment segment{SegmentKind::kInput, static_cast<std::uint32_t>(input.size()),
                        input.address()};
  const ResultRecord record =
      device.run({kernel, params, {&segment, 1}, {output.address(), output.size()}}).record;
  const auto written =
      output.bytes().first(std::min<std::size_t>(record.output_bytes, output.size()));
  output.from_device(0, written.size());
  return {{written.begin(), written.end()}, record.kernel.value};
}

void expect_crc(Device& device, Bytes message, std::uint32_t wanted) {
  const std::uint32_t found = run(device, KernelId::kCrc32c, crc32c_params(), message).value;
  if (found == wanted) return;
  throw Error(
      fmt::format("the CRC of {} bytes is {:08x}, not {:08x}", message.size(), found, wanted));
}

Data compressible() {
  Data data = noise(kLz4BlockBytes, 4);
  for (std::size_t at = 5000; at < data.size(); ++at) {
    if (at % 300 != 0) data[at] = data[at - 4999];
  }
  return data;
}

// Every element of row r is 37 r mod 101, and of the query 50. Rows 15, 45, 86, 75 and 56 have 50,
// 49, 51, 48 and 52, and a tie goes to the lower row.
template <typename Element>
void expect_neighbours(Device& device, KnnType type) {
  constexpr std::uint32_t kDimension = 24;
  constexpr std::uint32_t kNearest[] = {15, 45, 86, 56, 75};
  std::vector<Element> message(kDimension, 50);
  for (unsigned row = 0; row < 101; ++row) {
    message.insert(message.end(), kDimension, static_cast<Element>(37 * row % 101));
  }
  const KnnShape shape{type, KnnMetric::kL2, kDimension, std::size(kNearest), false};
  const Data output =
      run(device, knn_kernel(type), knn_params(shape, 1), std::as_bytes(std::span(message))).output;
  if (output.size() != shape.k * sizeof(KnnEntry)) {
    throw Error(fmt::format("{} neighbours took {} bytes", shape.k, output.size()));
  }
  for (std::size_t rank = 0; rank < shape.k; ++rank) {
    KnnEntry entry;
    std::memcpy(&entry, &output[rank * sizeof entry], sizeof entry);
    if (entry.row == kNearest[rank]) continue;
    throw Error(fmt::format("neighbour {} is row {}, not {}", rank, entry.row, kNearest[rank]));
  }
}

}  // namespace

Data noise(std::size_t bytes, unsigned seed) {
  std::mt19937 random(seed);
  Data data(bytes);
  for (std::byte& byte : data) byte = static_cast<std::byte>(random());
  return data;
}

void expect_same(Bytes found, Bytes wanted, std::string_view what) {
  if (found.size() != wanted.size()) {
    throw Error(fmt::format("{} has {} bytes, not {}", what, found.size(), wanted.size()));
  }
  const auto [got, expected] = std::ranges::mismatch(found, wanted);
  if (got == found.end()) return;
  throw Error(fmt::format("byte {} of {} is {:#04x}, not {:#04x}", got - found.begin(), what,
                          static_cast<unsigned>(*got), static_cast<unsigned>(*expected)));
}

void copy(Device& device) {
  const Data data = noise(10'001, 1);
  expect_same(run(device, KernelId::kCopy, {}, data).output, data, "the copy");
}

// The standard check value, one of RFC 3720's, and ISA-L's answer.
void crc32c(Device& device) {
  expect_crc(device, bytes_of("123456789"), 0xE3069283);
  expect_crc(device, Data(32), 0x8A9136AA);
  const Data data = noise(100'003, 2);
  expect_crc(device, data, omniflash::crc32c(data));
}

void rain(Device& device) {
  constexpr std::uint32_t kPages = 7;
  const Data pages = noise(std::size_t{kPages} * kPageBytes, 3);
  Data parity(kPageBytes);
  for (std::size_t at = 0; at < pages.size(); ++at) parity[at % kPageBytes] ^= pages[at];
  expect_same(run(device, KernelId::kRain, rain_params(kPageBytes, kPages), pages).output, parity,
              "the parity");
}

void lz4_compress(Device& device) {
  const Data content = compressible();
  const Data block = run(device, KernelId::kLz4Compress, lz4_compress_params(), content).output;
  Data restored(content.size());
  const std::optional<std::size_t> bytes = lz4::decompress_block(block, restored);
  if (!bytes) throw Error("liblz4 refuses the block");
  expect_same(std::span(restored).first(*bytes), content, "what liblz4 makes of the block");
  if (block.size() > content.size() / 2) throw Error("the kernel found too few matches");
}

void lz4_decompress(Device& device) {
  const auto expect = [&](Bytes block, Bytes content) {
    expect_same(run(device, KernelId::kLz4Decompress, lz4_decompress_params(), block).output,
                content, "the content");
  };
  // Three literals, nine bytes from three back, and five literals.
  expect(bytes_of("\x35xyz\x03\x00\x50hello"sv), bytes_of("xyzxyzxyzxyzhello"));
  const Data content = compressible();
  Data block(lz4_compress_bound(kLz4BlockBytes));
  block.resize(lz4::compress_block(content, block));
  expect(block, content);
}

void xxh32(Device& device) {
  const Data content = noise(70'001, 9);
  lz4::Checksum sum;
  const auto params = std::bit_cast<KernelParams>(sum.accumulators());
  if (!sum.resume(run(device, KernelId::kXxh32, params, content).output, content.size()) ||
      sum.value() != lz4::checksum(content)) {
    throw Error("the checksum differs from libxxhash's");
  }
}

void grep(Device& device) {
  const std::string strings = "a long string, in three slots\n77";
  const grep::Search search(grep::parse({&strings, 1}, grep::Syntax::kFixed, false), false, 0);
  std::string message(reinterpret_cast<const char*>(&search.filter().table), sizeof(GrepTable));
  std::string wanted;
  for (unsigned number = 0; number < 3000; ++number) {
    const std::string line = fmt::format("{} is a long string, in {} slots\n", number,
                                         number % 9 == 0 ? "three" : "two");
    message += line;
    if (number % 9 == 0 || line.find("77") != std::string::npos) wanted += line;
  }
  expect_same(run(device, KernelId::kGrep, search.params(), bytes_of(message)).output,
              bytes_of(wanted), "the selected lines");
}

void knn_u8(Device& device) { expect_neighbours<std::uint8_t>(device, KnnType::kUint8); }

void knn_f32(Device& device) { expect_neighbours<float>(device, KnnType::kFloat32); }

// Every element of row r is r, and of the one query 1. So with X = 128 r, D = 4096 r.
void knn_screen(Device& device) {
  constexpr KnnShape kShape{KnnType::kUint8, KnnMetric::kInnerProduct, 32, 1, false};
  const KnnScreenBound from_row_10{std::int64_t{4096} * 10, 0, 0};
  const std::vector<std::int16_t> query(kShape.dimension, 1);
  Data message;
  for (const Bytes piece :
       {Bytes(std::as_bytes(std::span(&from_row_10, 1))), std::as_bytes(std::span(query))}) {
    message.insert(message.end(), piece.begin(), piece.end());
  }
  for (unsigned row = 0; row < 20; ++row) {
    message.insert(message.end(), kShape.dimension, static_cast<std::byte>(row));
  }
  const KernelParams params = knn_screen_params(kShape, kKnnScreenIntegerExponent, 1);
  expect_same(run(device, KernelId::kKnnScreen, params, message).output, bytes_of("\x00\xFC\x0F"sv),
              "the rows that pass");
}

void flash(Device& device, std::uint64_t buffer_pages) {
  const std::uint64_t pages = std::min(buffer_pages + 64, device.identity().capacity_pages);
  Data wanted = noise(pages * kPageBytes, 5);
  device.write(0, wanted);
  device.flush();
  const PageRange trimmed{1, 2};
  device.trim({&trimmed, 1});
  std::fill_n(&wanted[kPageBytes], trimmed.pages * kPageBytes, std::byte{0});
  Data found(wanted.size());
  device.read(0, found);
  expect_same(found, wanted, "the drive");
}

}  // namespace omniflash::known_answers
