// Walks a file of LZ4 frames: standard, legacy and skippable, in any order. It reads only headers
// and trailers, and says where each block lies, so a block that the device
// decodes need never reach the host. Every fault is an InputError that names its offset.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "host/kernels/lz4.hpp"

namespace omniflash::lz4 {

// Fills `into` from the file's bytes at `offset`. It is never asked for bytes past the end.
using ReadAt = std::function<void(std::uint64_t offset, MutableBytes into)>;

struct Frame {
  std::string file;  // for messages
  std::uint64_t offset = 0;
  std::uint32_t max_block_bytes = 0;  // uncompressed
  bool legacy = false;
  bool linked = false;
  bool has_block_checksums = false;
  bool has_content_checksum = false;
  std::optional<std::uint64_t> content_bytes;
  std::optional<std::uint32_t> dictionary_id;

  // Why the device cannot take these blocks, such as "its blocks are linked"; empty if it can.
  std::string why_host_only() const;
};

struct Block {
  std::uint64_t offset = 0;  // of the payload
  std::uint32_t bytes = 0;
  bool stored = false;                    // the payload is the content
  std::optional<std::uint32_t> checksum;  // of the payload
};

struct FrameEnd {
  std::uint64_t offset = 0;
  std::optional<std::uint32_t> content_checksum;
};

class FrameReader {
 public:
  FrameReader(std::string file, std::uint64_t file_bytes, ReadAt read);

  // The next frame that holds data, or nothing at the end of the file. An empty file has none.
  std::optional<Frame> next_frame();

  // The next block of that frame, or nothing after its last. Then frame_end() is valid.
  std::optional<Block> next_block();

  const FrameEnd& frame_end() const { return end_; }

 private:
  void read_descriptor();
  std::optional<Block> next_legacy_block();
  [[noreturn]] void reject_magic(std::uint64_t offset, std::uint32_t magic) const;

  std::uint64_t skip(std::uint64_t bytes, std::string_view what);
  void read(MutableBytes into, std::string_view what);
  std::uint32_t read_word(std::string_view what);

  std::uint64_t file_bytes_;
  ReadAt read_;
  std::uint64_t position_ = 0;
  bool in_frame_ = false;
  Frame frame_;
  FrameEnd end_;
};

// Throws the InputError "FILE: at byte OFFSET: CAUSE".
[[noreturn]] void reject(const Frame& frame, std::uint64_t offset, std::string_view cause);

}  // namespace omniflash::lz4
