#include "host/kernels/lz4_frame_decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace omniflash::lz4 {
namespace {

// The bytes that a match can reach.
Bytes reachable(Bytes history) {
  return history.last(std::min<std::size_t>(history.size(), kLz4BlockBytes));
}

void extend_history(std::vector<std::byte>& history, Bytes content) {
  const Bytes fresh = reachable(content);
  // Trimming only at twice the reach keeps a run of tiny blocks cheap.
  if (history.size() + fresh.size() > 2 * std::size_t{kLz4BlockBytes}) {
    const auto kept = static_cast<std::ptrdiff_t>(kLz4BlockBytes - fresh.size());
    history.erase(history.begin(), history.end() - kept);
  }
  history.insert(history.end(), fresh.begin(), fresh.end());
}

// A block that decodes once it has 64 KiB of anything before it is sound but for its reach.
bool reaches_before_start(Bytes payload, MutableBytes content) {
  const std::vector<std::byte> anything(kLz4BlockBytes);
  return decompress_block(payload, content, anything).has_value();
}

}  // namespace

void check_block(const Frame& frame, const Block& block, Bytes payload) {
  if (block.checksum && *block.checksum != checksum(payload)) {
    reject(frame, block.offset, "the block is corrupt: it does not match its checksum");
  }
}

std::size_t decode_block(const Frame& frame, const Block& block, Bytes payload,
                         MutableBytes content, Bytes history) {
  check_block(frame, block, payload);
  if (block.stored) {
    std::ranges::copy(payload, content.begin());
    return payload.size();
  }
  content = content.first(frame.max_block_bytes);
  if (const auto size = decompress_block(payload, content, reachable(history))) return *size;
  if (reaches_before_start(payload, content)) {
    reject(frame, block.offset,
           "a match reaches before the start of the data: the block is corrupt, or was compressed "
           "with a dictionary (lz4 -D)");
  }
  reject(frame, block.offset,
         fmt::format("the block is corrupt: it is not LZ4 data of at most {} bytes",
                     frame.max_block_bytes));
}

void ContentCheck::add(Bytes content) {
  bytes_ += content.size();
  if (frame_.has_content_checksum) checksum_.add(content);
}

void ContentCheck::finish(const FrameEnd& end) const {
  if (frame_.content_bytes && *frame_.content_bytes != bytes_) {
    reject(frame_, end.offset,
           fmt::format("the frame is corrupt: it holds {} bytes, and its header says {}", bytes_,
                       *frame_.content_bytes));
  }
  if (end.content_checksum && *end.content_checksum != checksum_.value()) {
    reject(frame_, end.offset, "the frame is corrupt: its content does not match its checksum");
  }
}

void decode_frame(FrameReader& reader, const Frame& frame, const ReadAt& read, const Write& write,
                  Bytes dictionary) {
  const auto buffer = std::make_unique_for_overwrite<std::byte[]>(frame.max_block_bytes);
  const MutableBytes room(buffer.get(), frame.max_block_bytes);
  std::vector<std::byte> payloads;
  std::vector<std::byte> history;
  extend_history(history, dictionary);
  ContentCheck check(frame);

  while (const std::optional<Block> block = reader.next_block()) {
    if (payloads.size() < block->bytes) payloads.resize(block->bytes);
    const MutableBytes payload(payloads.data(), block->bytes);
    if (!payload.empty()) read(block->offset, payload);
    const Bytes content = room.first(decode_block(frame, *block, payload, room, history));
    if (frame.linked) extend_history(history, content);
    check.add(content);
    write(content);
  }
  check.finish(reader.frame_end());
}

void decode_file(std::string file, std::uint64_t file_bytes, const ReadAt& read, const Write& write,
                 Bytes dictionary) {
  FrameReader reader(std::move(file), file_bytes, read);
  while (const std::optional<Frame> frame = reader.next_frame()) {
    decode_frame(reader, *frame, read, write, dictionary);
  }
}

}  // namespace omniflash::lz4
