#include "host/bench/host_kernel_races.hpp"

#include <isa-l/crc.h>
#include <lz4.h>
#include <lz4frame.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "driver/base/error.hpp"
#include "host/kernels/crc32c.hpp"
#include "host/kernels/lz4_frame_decoder.hpp"
#include "host/kernels/lz4_frame_writer.hpp"

namespace omniflash {
namespace {

using lz4::Bytes;
using lz4::MutableBytes;

constexpr std::size_t kBlockRoom = lz4_compress_bound(kLz4BlockBytes);

std::uint32_t isal_crc(Bytes bytes, std::uint32_t previous) {
  auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
  return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~previous);
}

template <int (*Function)(const char*, char*, int, int)>
std::size_t call_liblz4(Bytes in, MutableBytes out) {
  return static_cast<std::size_t>(
      Function(reinterpret_cast<const char*>(in.data()), reinterpret_cast<char*>(out.data()),
               static_cast<int>(in.size()), static_cast<int>(out.size())));
}

std::size_t our_decompress(Bytes in, MutableBytes out) {
  return lz4::decompress_block(in, out).value();
}

}  // namespace

void HostKernelRaces::Race::check() const {
  const auto result = [this](const Job& job) {
    const Bytes bytes = meaning ? meaning(job()) : job();
    return std::vector(bytes.begin(), bytes.end());
  };
  if (result(ours) != result(reference)) {
    throw Error(name + ": the result differs from that of " + reference_name);
  }
}

template <typename Crc>
Bytes HostKernelRaces::crc_pieces(Crc crc) {
  std::uint32_t value = 0;
  for (const Bytes piece : pieces_) value = crc(piece, value);
  std::memcpy(output_.data(), &value, sizeof value);
  return Bytes(output_).first(sizeof value);
}

template <typename Code>
Bytes HostKernelRaces::code_blocks(const std::vector<Bytes>& blocks, std::size_t room, Code code) {
  std::size_t size = 0;
  for (const Bytes block : blocks) size += code(block, MutableBytes(output_).subspan(size, room));
  return Bytes(output_).first(size);
}

Bytes HostKernelRaces::write_frame() {
  written_frame_.clear();
  lz4::append_frame_header(written_frame_);
  for (const Bytes piece : pieces_) lz4::append_content(written_frame_, piece);
  lz4::append_frame_end(written_frame_);
  return written_frame_;
}

Bytes HostKernelRaces::write_frame_by_liblz4() {
  LZ4F_preferences_t preferences{};
  preferences.frameInfo.blockSizeID = LZ4F_max64KB;
  preferences.frameInfo.blockMode = LZ4F_blockIndependent;
  const std::size_t size = LZ4F_compressFrame(output_.data(), output_.size(), sample_.data(),
                                              sample_.size(), &preferences);
  if (LZ4F_isError(size) != 0) throw Error(LZ4F_getErrorName(size));
  return Bytes(output_).first(size);
}

Bytes HostKernelRaces::read_frame() {
  lz4::FrameReader reader("sample", frame_.size(), [this](std::uint64_t offset, MutableBytes into) {
    std::memcpy(into.data(), frame_.data() + offset, into.size());
  });
  const lz4::Frame frame = reader.next_frame().value();
  std::size_t size = 0;
  while (const auto block = reader.next_block()) {
    size += lz4::decode_block(frame, *block, Bytes(frame_).subspan(block->offset, block->bytes),
                              MutableBytes(output_).subspan(size));
  }
  return Bytes(output_).first(size);
}

Bytes HostKernelRaces::read_frame_by_liblz4(Bytes frame) {
  LZ4F_dctx* context = nullptr;
  LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
  const std::unique_ptr<LZ4F_dctx, LZ4F_errorCode_t (*)(LZ4F_dctx*)> owner(
      context, LZ4F_freeDecompressionContext);
  std::size_t size = output_.size();
  std::size_t taken = frame.size();
  if (context == nullptr ||
      LZ4F_decompress(context, output_.data(), &size, frame.data(), &taken, nullptr) != 0) {
    throw Error("liblz4 cannot read the frame that omniflash wrote");
  }
  return Bytes(output_).first(size);
}

HostKernelRaces::HostKernelRaces(Bytes sample) : sample_(sample.begin(), sample.end()) {
  for (Bytes rest = sample_; !rest.empty(); rest = rest.subspan(pieces_.back().size())) {
    pieces_.push_back(rest.first(std::min<std::size_t>(rest.size(), kLz4BlockBytes)));
    std::vector<std::byte>& block = block_storage_.emplace_back(kBlockRoom);
    block.resize(lz4::compress_block(pieces_.back(), block));
  }
  blocks_.assign(block_storage_.begin(), block_storage_.end());
  output_.resize((pieces_.size() + 1) * kBlockRoom);
  write_frame();
  frame_ = written_frame_;

  races_ = {
      {"CRC32C", "ISA-L crc32_iscsi", [this] { return crc_pieces(crc32c); },
       [this] { return crc_pieces(isal_crc); }},
      {"LZ4 compress", "LZ4_compress_default",
       [this] { return code_blocks(pieces_, kBlockRoom, lz4::compress_block); },
       [this] { return code_blocks(pieces_, kBlockRoom, call_liblz4<LZ4_compress_default>); }},
      {"LZ4 decompress", "LZ4_decompress_safe",
       [this] { return code_blocks(blocks_, kLz4BlockBytes, our_decompress); },
       [this] { return code_blocks(blocks_, kLz4BlockBytes, call_liblz4<LZ4_decompress_safe>); }},
      {"LZ4 write a frame", "LZ4F_compressFrame", [this] { return write_frame(); },
       [this] { return write_frame_by_liblz4(); },
       [this](Bytes frame) {
         return read_frame_by_liblz4(std::vector(frame.begin(), frame.end()));
       }},
      {"LZ4 read a frame", "LZ4F_decompress", [this] { return read_frame(); },
       [this] { return read_frame_by_liblz4(frame_); }},
  };
}

}  // namespace omniflash
