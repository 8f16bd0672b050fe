// The pieces of a standard LZ4 frame of independent blocks of at most 64 KiB, so that each block
// can be compressed anywhere: a header, the blocks in order, and an end.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/kernels/lz4.hpp"

namespace omniflash::lz4 {

struct FrameOptions {
  std::optional<std::uint64_t> content_bytes;
  bool content_checksum = false;
  bool block_checksums = false;  // each block must then be followed by its checksum
};

void append_frame_header(std::vector<std::byte>& frame, const FrameOptions& options = {});

// Whether a block is better stored as it is. `compressed_bytes` is 0 if the block did not fit.
constexpr bool should_store(std::size_t content_bytes, std::size_t compressed_bytes) {
  return compressed_bytes == 0 || compressed_bytes >= content_bytes;
}

// The word that comes before a block's payload.
void append_block_size(std::vector<std::byte>& frame, std::size_t payload_bytes, bool stored);

// The word that comes after it, if the header promised block checksums.
void append_block_checksum(std::vector<std::byte>& frame, Bytes payload);

// Appends `payload` between those words: a compressed block, or if `stored` the content itself.
void append_block(std::vector<std::byte>& frame, Bytes payload, bool stored, bool checksum);

// Compresses `content`, of any length, on the host, and stores the blocks that do not shrink.
void append_content(std::vector<std::byte>& frame, Bytes content, bool checksums = false);

// Takes the Checksum of all the content exactly if the header promised one.
void append_frame_end(std::vector<std::byte>& frame,
                      std::optional<std::uint32_t> content_checksum = std::nullopt);

}  // namespace omniflash::lz4
