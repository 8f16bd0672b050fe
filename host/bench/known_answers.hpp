// The checks of `selftest` that send commands. Each throws an Error that says what was wrong.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "driver/device.hpp"

namespace omniflash::known_answers {

using Data = std::vector<std::byte>;

Data noise(std::size_t bytes, unsigned seed);
void expect_same(std::span<const std::byte> found, std::span<const std::byte> wanted,
                 std::string_view what);

void copy(Device& device);
void crc32c(Device& device);
void rain(Device& device);
void lz4_compress(Device& device);
void lz4_decompress(Device& device);
void xxh32(Device& device);
void grep(Device& device);
void knn_u8(Device& device);
void knn_f32(Device& device);
void knn_screen(Device& device);
// Writes more than `buffer_pages`, so that some of what it reads back comes from NAND.
void flash(Device& device, std::uint64_t buffer_pages);

}  // namespace omniflash::known_answers
