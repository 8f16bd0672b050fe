#include "host/kernels/lz4_frame_reader.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "driver/base/error.hpp"
#include "host/kernels/lz4_frame_format.hpp"

namespace omniflash::lz4 {
namespace {

std::uint64_t little_endian(Bytes bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value |= std::to_integer<std::uint64_t>(bytes[i]) << (8 * i);
  }
  return value;
}

// What people most often mistake for an LZ4 frame, by its first four bytes.
struct ForeignFormat {
  std::uint32_t mask;
  std::uint32_t magic;
  std::string_view name;
};
constexpr std::array<ForeignFormat, 7> kForeignFormats{{
    {0x0000FFFF, 0x00008B1F, "gzip"},
    {0xFFFFFFFF, 0xFD2FB528, "Zstandard"},
    {0xFFFFFFFF, 0x587A37FD, "xz"},
    {0x00FFFFFF, 0x00685A42, "bzip2"},
    {0xFFFFFFFF, 0x04034B50, "zip"},
    {0xFFFFFFFF, 0x4C7A6F6D, "Mozilla's mozLz4"},
    {0xFFFFFFFF, 0x42345A4C, "lz4-java's LZ4Block"},
}};

}  // namespace

void reject(const Frame& frame, std::uint64_t offset, std::string_view cause) {
  throw InputError(fmt::format("{}: at byte {}: {}", frame.file, offset, cause));
}

std::string Frame::why_host_only() const {
  if (legacy) return "it is in the legacy format, with blocks of 8 MiB";
  if (linked) return "its blocks are linked, and the device needs independent ones (lz4 -BI)";
  if (dictionary_id) return "it was compressed with a dictionary";
  return {};
}

FrameReader::FrameReader(std::string file, std::uint64_t file_bytes, ReadAt read)
    : file_bytes_(file_bytes), read_(std::move(read)) {
  frame_.file = std::move(file);
}

// Steps over `bytes`, which the file must have, and returns where they start.
std::uint64_t FrameReader::skip(std::uint64_t bytes, std::string_view what) {
  const std::uint64_t left = file_bytes_ - position_;
  if (bytes > left) {
    reject(frame_, position_,
           fmt::format("the file is cut short: {} needs {} bytes, and {} are left", what, bytes,
                       left));
  }
  return std::exchange(position_, position_ + bytes);
}

void FrameReader::read(MutableBytes into, std::string_view what) {
  read_(skip(into.size(), what), into);
}

std::uint32_t FrameReader::read_word(std::string_view what) {
  std::array<std::byte, 4> word{};
  read(word, what);
  return static_cast<std::uint32_t>(little_endian(word));
}

void FrameReader::reject_magic(std::uint64_t offset, std::uint32_t magic) const {
  const char* problem = offset == 0 ? "not an LZ4 file" : "what follows the last frame is not LZ4";
  for (const ForeignFormat& foreign : kForeignFormats) {
    if ((magic & foreign.mask) == foreign.magic) {
      reject(frame_, offset, fmt::format("{}: it looks like {} data", problem, foreign.name));
    }
  }
  reject(
      frame_, offset,
      fmt::format("{}: a frame starts with 04 22 4d 18, not {:02x} {:02x} {:02x} {:02x}", problem,
                  magic & 0xFFU, magic >> 8U & 0xFFU, magic >> 16U & 0xFFU, magic >> 24U));
}

std::optional<Frame> FrameReader::next_frame() {
  while (in_frame_) next_block();
  while (position_ != file_bytes_) {
    frame_ = Frame{.file = std::move(frame_.file), .offset = position_};
    const std::uint32_t magic = read_word("an LZ4 frame's magic number");
    if ((magic & ~0xFU) == format::kSkippableMagic) {
      skip(read_word("a skippable frame's size"), "a skippable frame");
      continue;
    }
    if (magic == format::kFrameMagic) {
      read_descriptor();
    } else if (magic == format::kLegacyMagic) {
      frame_.legacy = true;
      frame_.max_block_bytes = format::kLegacyBlockBytes;
    } else {
      reject_magic(frame_.offset, magic);
    }
    in_frame_ = true;
    return frame_;
  }
  return std::nullopt;
}

void FrameReader::read_descriptor() {
  const std::uint64_t offset = position_;
  std::array<std::byte, 15> buffer{};
  const MutableBytes bytes(buffer);
  read(bytes.first(2), "the frame header");
  const auto flags = std::to_integer<unsigned>(bytes[0]);
  const auto sizes = std::to_integer<unsigned>(bytes[1]);
  if ((flags & format::kVersionMask) != format::kVersionOne) {
    reject(frame_, offset, fmt::format("the frame has version {}, and only 1 exists", flags >> 6U));
  }

  const std::size_t size_bytes = (flags & format::kContentSize) != 0 ? 8 : 0;
  const std::size_t id_bytes = (flags & format::kDictionaryId) != 0 ? 4 : 0;
  const std::size_t length = 2 + size_bytes + id_bytes;
  read(bytes.subspan(2, size_bytes + id_bytes + 1), "the rest of the frame header");
  if (std::byte{format::descriptor_checksum(bytes.first(length))} != bytes[length]) {
    reject(frame_, offset, "the frame header is corrupt: it does not match its checksum");
  }
  if ((flags & format::kReservedFlag) != 0 || (sizes & ~format::kSizeCodeMask) != 0) {
    reject(frame_, offset, "the frame header sets a reserved bit");
  }
  const unsigned size_code = sizes >> format::kSizeCodeShift;
  if (size_code < format::kSmallestSizeCode) {
    reject(frame_, offset + 1, fmt::format("the block size code is {}, not 4 to 7", size_code));
  }

  frame_.max_block_bytes = kLz4BlockBytes << (2 * (size_code - format::kSmallestSizeCode));
  frame_.linked = (flags & format::kIndependentBlocks) == 0;
  frame_.has_block_checksums = (flags & format::kBlockChecksums) != 0;
  frame_.has_content_checksum = (flags & format::kContentChecksum) != 0;
  // As in liblz4, a size of 0 stands for an unknown one.
  if (const std::uint64_t size = little_endian(bytes.subspan(2, size_bytes)); size != 0) {
    frame_.content_bytes = size;
  }
  if (id_bytes != 0) frame_.dictionary_id = little_endian(bytes.subspan(2 + size_bytes, id_bytes));
}

std::optional<Block> FrameReader::next_block() {
  if (!in_frame_) return std::nullopt;
  if (frame_.legacy) return next_legacy_block();

  const std::uint64_t offset = position_;
  const std::uint32_t word = read_word("the next block's size or the end mark");
  if (word == 0) {
    end_ = {.offset = offset};
    if (frame_.has_content_checksum) end_.content_checksum = read_word("the content checksum");
    in_frame_ = false;
    return std::nullopt;
  }
  Block block{.bytes = word & ~format::kStoredBlock, .stored = (word & format::kStoredBlock) != 0};
  if (block.bytes > frame_.max_block_bytes) {
    reject(frame_, offset,
           fmt::format("the block size is corrupt: {} bytes, in a frame that allows {}",
                       block.bytes, frame_.max_block_bytes));
  }
  block.offset = skip(block.bytes, "the block");
  if (frame_.has_block_checksums) block.checksum = read_word("the block checksum");
  return block;
}

// A legacy frame has no end mark. It ends with the file, or at a word too large to be a block's
// size, which is the next frame's magic number.
std::optional<Block> FrameReader::next_legacy_block() {
  const std::uint64_t offset = position_;
  if (offset != file_bytes_) {
    const std::uint32_t bytes = read_word("the next block's size");
    if (bytes <= lz4_compress_bound(format::kLegacyBlockBytes)) {
      return Block{.offset = skip(bytes, "the block"), .bytes = bytes};
    }
  }
  position_ = offset;
  end_ = {.offset = offset};
  in_frame_ = false;
  return std::nullopt;
}

}  // namespace omniflash::lz4
