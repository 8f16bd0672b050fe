#include "host/kernels/lz4_frame_writer.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "host/kernels/lz4_frame_format.hpp"

namespace omniflash::lz4 {
namespace {

void append_little_endian(std::vector<std::byte>& frame, std::uint64_t value, unsigned bytes) {
  for (unsigned i = 0; i < bytes; ++i) frame.push_back(static_cast<std::byte>(value >> (8 * i)));
}

}  // namespace

void append_frame_header(std::vector<std::byte>& frame, const FrameOptions& options) {
  unsigned flags = format::kVersionOne | format::kIndependentBlocks;
  if (options.content_bytes) flags |= format::kContentSize;
  if (options.content_checksum) flags |= format::kContentChecksum;
  if (options.block_checksums) flags |= format::kBlockChecksums;

  append_little_endian(frame, format::kFrameMagic, 4);
  const std::size_t descriptor = frame.size();
  append_little_endian(frame, flags, 1);
  append_little_endian(frame, format::kSmallestSizeCode << format::kSizeCodeShift, 1);
  if (options.content_bytes) append_little_endian(frame, *options.content_bytes, 8);
  append_little_endian(frame, format::descriptor_checksum(Bytes(frame).subspan(descriptor)), 1);
}

void append_block_size(std::vector<std::byte>& frame, std::size_t payload_bytes, bool stored) {
  if (payload_bytes > kLz4BlockBytes) throw std::logic_error("an LZ4 block is over 64 KiB");
  append_little_endian(frame, payload_bytes | (stored ? format::kStoredBlock : 0), 4);
}

void append_block_checksum(std::vector<std::byte>& frame, Bytes payload) {
  append_little_endian(frame, checksum(payload), 4);
}

void append_block(std::vector<std::byte>& frame, Bytes payload, bool stored, bool checksum) {
  if (payload.empty()) return;  // its size word would read as the end mark
  append_block_size(frame, payload.size(), stored);
  frame.insert(frame.end(), payload.begin(), payload.end());
  if (checksum) append_block_checksum(frame, payload);
}

void append_content(std::vector<std::byte>& frame, Bytes content, bool checksums) {
  // With room for the worst case, liblz4 runs a loop that has no checks on its output.
  constexpr std::size_t kRoom = lz4_compress_bound(kLz4BlockBytes);
  const auto scratch = std::make_unique_for_overwrite<std::byte[]>(kRoom);
  while (!content.empty()) {
    const Bytes piece = content.first(std::min<std::size_t>(content.size(), kLz4BlockBytes));
    const std::size_t size = compress_block(piece, {scratch.get(), kRoom});
    const bool stored = should_store(piece.size(), size);
    append_block(frame, stored ? piece : Bytes(scratch.get(), size), stored, checksums);
    content = content.subspan(piece.size());
  }
}

void append_frame_end(std::vector<std::byte>& frame,
                      std::optional<std::uint32_t> content_checksum) {
  append_little_endian(frame, 0, 4);
  if (content_checksum) append_little_endian(frame, *content_checksum, 4);
}

}  // namespace omniflash::lz4
