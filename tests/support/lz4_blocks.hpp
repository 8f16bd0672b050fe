// LZ4 blocks for the decompressor's tests: built sequence by sequence, made by liblz4, and damaged
// at random.
#pragma once

#include <lz4.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "driver/abi/lz4.hpp"

namespace omniflash::test {

using Buffer = std::vector<std::byte>;

inline Buffer liblz4_block(std::span<const std::byte> content) {
  Buffer block(lz4_compress_bound(content.size()));
  block.resize(LZ4_compress_default(reinterpret_cast<const char*>(content.data()),
                                    reinterpret_cast<char*>(block.data()), content.size(),
                                    block.size()));
  return block;
}

// Writes whatever sequences it is told to, legal or not, with seeded literals.
class BlockBuilder {
 public:
  explicit BlockBuilder(std::uint64_t seed = 1) : random_(seed) {}

  BlockBuilder& add(std::size_t literals, std::size_t offset, std::size_t match) {
    start(literals, std::min<std::size_t>(match - kLz4MinMatch, 15));
    put(offset);
    put(offset >> 8U);
    put_length(match - kLz4MinMatch);
    content_bytes_ += match;
    return *this;
  }

  // No match follows the last literals, so their token's low nibble means nothing.
  Buffer finish(std::size_t literals, std::size_t unused_nibble = 0) {
    start(literals, unused_nibble);
    return block_;
  }

  std::size_t content_bytes() const { return content_bytes_; }

 private:
  void put(std::size_t byte) { block_.push_back(static_cast<std::byte>(byte)); }

  void put_length(std::size_t length) {
    if (length < 15) return;
    for (length -= 15; length >= 255; length -= 255) put(255);
    put(length);
  }

  void start(std::size_t literals, std::size_t nibble) {
    put(std::min<std::size_t>(literals, 15) << 4U | nibble);
    put_length(literals);
    // 255 is common, since a parser might mistake it for a length byte.
    for (std::size_t i = 0; i < literals; ++i) put(random_() % 8 == 0 ? 255 : random_() >> 8U);
    content_bytes_ += literals;
  }

  std::minstd_rand random_;
  Buffer block_;
  std::size_t content_bytes_ = 0;
};

struct Lz4Case {
  std::string name;
  Buffer block;
  std::uint32_t limit = kLz4BlockBytes;
};

// Case number `seed`. About a third are sound.
class RandomLz4Case {
 public:
  static Lz4Case make(std::uint64_t seed) { return RandomLz4Case(seed).build(seed); }

 private:
  explicit RandomLz4Case(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::size_t one_of(std::initializer_list<std::size_t> values) {
    return values.begin()[below(values.size())];
  }

  // Mostly short, and often beside a point where the encoding or the lanes change.
  std::size_t length() {
    if (below(16) == 0) return one_of({14, 30, 46, 62, 269, 524}) + below(4);
    return below(one_of({1, 4, 4, 17, 17, 80}));
  }

  Buffer built_block(std::size_t& bytes) {
    BlockBuilder builder(random_());
    while (builder.content_bytes() < bytes) {
      const std::size_t literals = std::max<std::size_t>(length(), builder.content_bytes() == 0);
      const std::size_t reach = std::min<std::size_t>(builder.content_bytes() + literals, 65535);
      const std::size_t offset = 1 + below(std::min(reach, one_of({4, 16, 64, 64, 65535})));
      builder.add(literals, below(16) == 0 ? reach : offset, kLz4MinMatch + length());
    }
    Buffer block = builder.finish(one_of({3, 5, 8, 8}) + length(), below(16));
    bytes = builder.content_bytes();
    return block;
  }

  Buffer compressed_block(std::size_t bytes) {
    const std::size_t alphabet = one_of({1, 2, 4, 16, 256});
    Buffer content(bytes);
    for (std::byte& byte : content) byte = static_cast<std::byte>(below(alphabet));
    return liblz4_block(content);
  }

  void damage(Buffer& block) {
    const auto junk = static_cast<std::byte>(one_of({0, 0x0F, 0xF0, 0xFF, below(256)}));
    if (block.empty()) return block.push_back(junk);
    // Half of the damage falls near the end, where the format has the most rules.
    const std::size_t from_end = below(std::min(block.size(), one_of({24, block.size()})));
    const auto place = block.end() - 1 - static_cast<std::ptrdiff_t>(from_end);
    switch (below(6)) {
      case 0:
        *place ^= static_cast<std::byte>(1U << below(8));
        break;
      case 1:
        std::fill_n(place, std::min(from_end + 1, 1 + below(3)), junk);
        break;
      case 2:
        block.erase(place, block.end());
        break;
      case 3:
        block.erase(place);
        break;
      case 4:
        block.insert(place, 1 + length(), junk);
        break;
      default:
        block.insert(block.end(), 1 + below(3), junk);
        break;
    }
  }

  Lz4Case build(std::uint64_t seed) {
    std::size_t bytes = below(100) == 0 ? 65536 - below(200) : below(one_of({20, 200, 2000}));
    Lz4Case result{"seed " + std::to_string(seed)};
    result.block = below(3) == 0 ? compressed_block(bytes) : built_block(bytes);
    for (std::size_t faults = one_of({0, 0, 1, 1, 1, 3}); faults != 0; --faults)
      damage(result.block);
    const std::size_t limit =
        one_of({65536, 65536, 65536, bytes, bytes, bytes - 1, below(bytes + 1)});
    result.limit = std::min<std::size_t>(limit, kLz4BlockBytes);
    return result;
  }

  std::mt19937_64 random_;
};

}  // namespace omniflash::test
