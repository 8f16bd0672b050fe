// Decodes and checks the blocks that a FrameReader finds. Every fault is an InputError that names
// its offset.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "host/kernels/lz4_frame_reader.hpp"

namespace omniflash::lz4 {

// Checks a payload against its block checksum, if it has one.
void check_block(const Frame& frame, const Block& block, Bytes payload);

// Checks and decodes one block on the host, and returns its length. `content` has room for
// frame.max_block_bytes. Without `history` it suits any block of an unlinked frame, on any thread.
std::size_t decode_block(const Frame& frame, const Block& block, Bytes payload,
                         MutableBytes content, Bytes history = {});

// Checks a frame's content, given in order, against the size and checksum that the frame declares.
class ContentCheck {
 public:
  explicit ContentCheck(Frame frame) : frame_(std::move(frame)) {}
  void add(Bytes content);
  // For content that the card adds to checksum(), or in a frame that has none.
  void add_unseen(std::uint64_t bytes) { bytes_ += bytes; }
  Checksum& checksum() { return checksum_; }
  void finish(const FrameEnd& end) const;

 private:
  Frame frame_;
  std::uint64_t bytes_ = 0;
  Checksum checksum_;
};

// Takes content in order. The bytes last until it returns.
using Write = std::function<void(Bytes content)>;

// Decodes on the host, with every check, the frame that `reader` has just found, of whatever kind.
// It holds one block in memory at a time. `dictionary` is the file given to `lz4 -D`, if any.
void decode_frame(FrameReader& reader, const Frame& frame, const ReadAt& read, const Write& write,
                  Bytes dictionary = {});

// The same for every frame of a file.
void decode_file(std::string file, std::uint64_t file_bytes, const ReadAt& read, const Write& write,
                 Bytes dictionary = {});

}  // namespace omniflash::lz4
