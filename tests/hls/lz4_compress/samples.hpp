// Seeded messages that reach the corners of the LZ4 compressor, for the HLS kernel and its twin.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "tests/support/data.hpp"

namespace omniflash::test::lz4c {

using Data = std::vector<std::byte>;

inline Data joined(Data front, const Data& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

// Appends `length` bytes that repeat those `offset` before them.
inline void repeat(Data& data, std::size_t offset, std::size_t length) {
  for (std::size_t i = 0; i < length; ++i) data.push_back(std::byte{data[data.size() - offset]});
}

inline Data periodic(std::size_t size, std::size_t period) {
  Data data = random_bytes(std::min(size, period), period);
  repeat(data, period, size - data.size());
  return data;
}

// Random bytes from an alphabet so small that every window has several overlapping matches.
inline Data few_symbols(std::size_t size, unsigned symbols, std::uint64_t seed) {
  Data data = random_bytes(size, seed);
  for (std::byte& byte : data) byte = std::byte(std::to_integer<unsigned>(byte) % symbols);
  return data;
}

// Runs of up to `most_literals` random bytes, between repeats of up to `longest_match`.
inline Data patchwork(std::size_t size, std::size_t most_literals, std::size_t longest_match,
                      std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Data data{std::byte(random())};
  while (data.size() < size) {
    for (auto left = random() % (most_literals + 1); left != 0; --left) {
      data.push_back(std::byte(random()));
    }
    const std::size_t reach = std::min(data.size(), std::size_t{2} << random() % 16);
    const std::size_t offset = 1 + random() % reach;
    repeat(data, offset, 1 + random() % longest_match);
  }
  data.resize(size);
  return data;
}

// Every size up to 80, and those around a page and the limit: as zeros, noise and a mixture.
inline std::vector<Data> edge_sizes() {
  std::vector<std::size_t> sizes{127, 128, 129, 4095, 4096, 4097, 65472, 65535, 65536};
  for (std::size_t size = 0; size <= 80; ++size) sizes.push_back(size);
  std::vector<Data> messages;
  for (const std::size_t size : sizes) {
    messages.emplace_back(size);
    messages.push_back(random_bytes(size, size));
    messages.push_back(few_symbols(size, 2, size));
  }
  return messages;
}

// Literal runs and matches of every length around those where LZ4 needs another length byte.
inline std::vector<Data> edge_lengths() {
  std::vector<Data> messages;
  for (const std::size_t centre : {15, 32, 64, 270, 525}) {
    for (std::size_t length = centre - 6; length <= centre + 6; ++length) {
      Data data = random_bytes(length, length);
      repeat(data, length, length);
      messages.push_back(joined(data, random_bytes(length, length + 1000)));
    }
  }
  return messages;
}

// A seeded draw from all of the kinds above.
inline Data any_message(std::size_t most_bytes, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::size_t size = random() % (most_bytes + 1);
  const std::size_t knob = random() % 64;
  switch (random() % 5) {
    case 0:
      return periodic(size, 1 + knob);
    case 1:
      return few_symbols(size, 2 + knob % 5, seed);
    case 2:
      return patchwork(size, knob % 4, 16, seed);
    case 3:
      return patchwork(size, knob, 120, seed);
    default:
      return patchwork(size, 12 * knob, 700, seed);
  }
}

}  // namespace omniflash::test::lz4c
